"""Adding the review pages to the window."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject

from annotool.catalog.vocabulary import TagId
from annotool.gui.review.hint import ReviewHint
from annotool.gui.review.wall_page import WallPage
from annotool.gui.state.browsing import Picked
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.tag_dialog import review_as_tag
from annotool.terms import TagPath

if TYPE_CHECKING:
    from annotool.gui.review.by_tag import ReviewByTag
    from annotool.gui.review.check import CheckMyTags

AnyPage = TypeVar("AnyPage", bound=WallPage)


def install(state: WindowState, frame: Frame) -> None:
    ReviewPages(state, frame)


class ReviewPages(QObject):
    """The pages are imported when first shown, so opening does not wait for the models."""

    def __init__(self, state: WindowState, frame: Frame) -> None:
        super().__init__(frame.pages)
        self._collection, self._browsing = state.collection, state.browsing
        self._navigation = navigation = state.navigation
        self._actions, self._pages = frame.actions, frame.pages
        self._hint = ReviewHint(state.collection, state.browsing, navigation, frame.banners)
        frame.pages.add(Command.REVIEW_TAG, lambda: self.by_tag)
        frame.pages.add(Command.CHECK, lambda: self.check)
        navigation.review_requested.connect(self._review)
        navigation.tags_typed.connect(self._after_typing)
        navigation.removing_tags.connect(self._save_crosses)
        on = frame.actions.on
        on(Command.REVIEW_TAG, self._review_what_is_at_hand)
        on(Command.ACCEPT_ABOVE, self._accept_above)
        on(Command.CHECK, self._start_check)
        on(Command.LARGER, partial(self._change_size, 1))
        on(Command.SMALLER, partial(self._change_size, -1))

    @cached_property
    def by_tag(self) -> "ReviewByTag":
        from annotool.gui.review.by_tag import ReviewByTag

        page = self._connected(ReviewByTag(self._collection, self._browsing))
        page.new_tag_requested.connect(self._navigation.new_tag_requested)
        return page

    @cached_property
    def check(self) -> "CheckMyTags":
        from annotool.gui.review.check import CheckMyTags

        return self._connected(CheckMyTags(self._collection, self._browsing))

    def _connected(self, page: AnyPage) -> AnyPage:
        page.left.connect(self._navigation.back)
        page.why_requested.connect(self._actions[Command.WHY].trigger)
        return page

    def _review(self, tag: TagId | None, picked: Picked | None = None) -> None:
        self._hint.taken()
        self._navigation.go(Command.REVIEW_TAG)
        self.by_tag.review(tag, picked)
        if tag is None:
            self.by_tag.go_to_next_tag()

    def _change_size(self, steps: int) -> None:
        if isinstance(page := self._pages.currentWidget(), WallPage):
            page.change_size(steps)

    def _save_crosses(self) -> None:
        if isinstance(page := self._pages.currentWidget(), WallPage):
            page.save_crosses()

    def _after_typing(self, paths: list[TagPath]) -> None:
        if isinstance(self._pages.currentWidget(), WallPage):
            self._review(self._collection.labels.vocabulary.find(paths[0]))
        else:
            self._hint.after_typing(paths)

    def _review_what_is_at_hand(self) -> None:
        picked = self._browsing.picked
        if self._navigation.on_photos and picked is not None and picked.words:
            self._actions[Command.REVIEW_TAG].setChecked(False)
            review_as_tag(self._pages, self._collection, picked, self._review)
        else:
            self._review(self._browsing.tag)

    def _accept_above(self) -> None:
        if self._navigation.page is not Command.REVIEW_TAG:
            self._review(self._browsing.tag)
        self.by_tag.accept_above_threshold()

    def _start_check(self) -> None:
        self._navigation.go(Command.CHECK)
        self.check.start()
