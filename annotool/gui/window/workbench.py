"""Connecting the tree of tags, the filter bar and the review pages to the window."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from annotool.catalog.vocabulary import TagId
from annotool.gui.actions import Command
from annotool.gui.browsing import Picked
from annotool.gui.finding.bar import FilterBar
from annotool.gui.vocabulary.panel import VocabularyPanel
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.next_step import NextStep
from annotool.terms import TagPath

if TYPE_CHECKING:
    from annotool.gui.review.by_tag import ReviewByTag
    from annotool.gui.review.check import CheckMyTags
    from annotool.gui.review.wall_page import WallPage


class Workbench(QObject):
    """The review pages are imported when first shown, so opening does not wait for the models."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._reviews: list[WallPage] = []
        on, collection, browsing = window.commands.on, window.collection, window.browsing
        self.tags = VocabularyPanel(collection, browsing)
        self.bar = FilterBar(collection, browsing)
        window.docks.add_side("Tags", self.tags, Qt.DockWidgetArea.LeftDockWidgetArea)
        window.add_bar(self.bar)
        self._next_step = NextStep(window, self.review)
        window.tagging.entry.entered.connect(self._next_step.after_typing)
        self.tags.typed.connect(self._after_new_tags)
        self.tags.removing.connect(self._save_crosses)
        window.upkeep.indexed.connect(self.bar.follow_encoder)
        self.tags.review_requested.connect(self.review)
        self.bar.review_requested.connect(self.review)
        self.bar.finished.connect(window.focus_page)
        on(Command.REVIEW_TAG, self._review_what_is_at_hand)
        on(Command.ACCEPT_ABOVE, self._accept_above)
        on(Command.CHECK, self._start_check)
        on(Command.FIND, self._find)
        on(Command.FILTERS, self._open_filters)
        on(Command.SHOW_ALL, self.bar.clear)
        on(Command.MORE_LIKE, self.bar.more_like_this)
        on(Command.NEW_TAG, self.tags.new_tag)
        on(Command.LARGER, partial(self._change_size, 1))
        on(Command.SMALLER, partial(self._change_size, -1))

    @cached_property
    def by_tag(self) -> "ReviewByTag":
        from annotool.gui.review.by_tag import ReviewByTag

        window = self._window
        page = ReviewByTag(window.collection, window.browsing, window.tagger.saving)
        self._add_review(page, Command.REVIEW_TAG)
        page.new_tag_requested.connect(self.tags.new_tag)
        return page

    @cached_property
    def check(self) -> "CheckMyTags":
        from annotool.gui.review.check import CheckMyTags

        page = CheckMyTags(self._window.collection, self._window.browsing)
        self._add_review(page, Command.CHECK)
        return page

    def review(self, tag: TagId | None, picked: Picked | None = None) -> None:
        self._next_step.taken()
        self._window.show_page(self.by_tag)
        self.by_tag.review(tag, picked)
        if tag is None:
            self.by_tag.go_to_next_tag()

    @property
    def _review_on_show(self) -> "WallPage | None":
        return next((page for page in self._reviews if page.isVisible()), None)

    def _add_review(self, page: "WallPage", command: Command) -> None:
        self._reviews.append(page)
        self._window.add_page(page, command)
        page.left.connect(self._window.show_photos)
        page.why_requested.connect(self._window.commands[Command.WHY].trigger)

    def _change_size(self, steps: int) -> None:
        (self._review_on_show or self._window.photos.grid).change_size(steps)

    def _save_crosses(self) -> None:
        if page := self._review_on_show:
            page.save_crosses()

    def _after_new_tags(self, paths: list[TagPath]) -> None:
        if self._review_on_show:
            self.review(self._window.collection.labels.vocabulary.find(paths[0]))
        else:
            self._next_step.after_typing(paths)

    def _review_what_is_at_hand(self) -> None:
        if self.bar.isVisible() and self.bar.shows_search:
            self._window.commands[Command.REVIEW_TAG].setChecked(False)
            self.bar.review_as_tag()
        else:
            self.review(self._window.browsing.tag)

    def _accept_above(self) -> None:
        if not self.by_tag.isVisible():
            self.review(self._window.browsing.tag)
        self.by_tag.accept_above_threshold()

    def _start_check(self) -> None:
        self._window.show_page(self.check)
        self.check.start()

    def _find(self) -> None:
        self._window.show_photos()
        self.bar.focus_search()

    def _open_filters(self) -> None:
        self._window.show_photos()
        self.bar.toggle_form()
