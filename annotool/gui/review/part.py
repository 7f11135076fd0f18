"""Adding the review pages to the window."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer

from annotool.catalog.vocabulary import TagId
from annotool.gui.review.hint import ReviewHint
from annotool.gui.review.open_page import open_page
from annotool.gui.state.browsing import Picked
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.tag_dialog import review_as_tag
from annotool.terms import TagPath

if TYPE_CHECKING:
    from annotool.gui.review.by_tag import ReviewByTag
    from annotool.gui.review.check import CheckMyTags
    from annotool.gui.review.wall_page import WallPage

AnyPage = TypeVar("AnyPage", bound="WallPage")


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
        navigation.removing_tags.connect(self._save_marks)
        navigation.leaving.connect(self._suspend)
        on = frame.actions.on
        on(Command.REVIEW_TAG, self._review_what_is_at_hand)
        on(Command.ACCEPT_IN_BULK, self._accept_in_bulk)
        on(Command.CHECK, self._start_check)
        on(Command.LARGER, partial(self._change_size, 1))
        on(Command.SMALLER, partial(self._change_size, -1))
        # After the window has gone back to its last filter, which would end a review.
        QTimer.singleShot(0, self, self._resume)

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

    @property
    def _on_show(self) -> "WallPage | None":
        if self._navigation.page is Command.REVIEW_TAG:
            return self.by_tag
        return self.check if self._navigation.page is Command.CHECK else None

    def _resume(self) -> None:
        if (page := open_page(self._collection)) is not None:
            self._navigation.go(Command[page.command])
            assert self._on_show is not None
            self._on_show.resume(page)

    def _suspend(self) -> None:
        if (page := self._on_show) is not None:
            page.suspend()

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
        if (page := self._on_show) is not None:
            page.change_size(steps)

    def _save_marks(self) -> None:
        if (page := self._on_show) is not None:
            page.save_marks()

    def _after_typing(self, paths: list[TagPath]) -> None:
        if self._on_show is not None:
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

    def _accept_in_bulk(self) -> None:
        if self._navigation.page is not Command.REVIEW_TAG:
            self._review(self._browsing.tag)
        self.by_tag.accept_in_bulk()

    def _start_check(self) -> None:
        self._navigation.go(Command.CHECK)
        self.check.start()
