"""Connecting the tree of tags, the filter bar and the review pages to the window."""

from PySide6.QtCore import Qt

from annotool.catalog.vocabulary import TagId
from annotool.gui.actions import Command
from annotool.gui.browsing import Picked
from annotool.gui.finding.bar import FilterBar
from annotool.gui.review.by_tag import ReviewByTag
from annotool.gui.review.check import CheckMyTags
from annotool.gui.vocabulary.panel import VocabularyPanel
from annotool.gui.window.main_window import MainWindow


def add_workbench(window: MainWindow) -> None:
    on, collection, browsing = window.commands.on, window.collection, window.browsing
    tags = VocabularyPanel(collection, browsing)
    bar = FilterBar(collection, browsing)
    by_tag = ReviewByTag(collection, browsing)
    check = CheckMyTags(collection)
    window.docks.add_side("Tags", tags, Qt.DockWidgetArea.LeftDockWidgetArea)
    window.add_bar(bar)
    for page, command in ((by_tag, Command.REVIEW_TAG), (check, Command.CHECK)):
        window.add_page(page, command)
        page.left.connect(window.show_photos)

    def review(tag: TagId | None, picked: Picked | None = None) -> None:
        window.show_page(by_tag)
        by_tag.review(tag, picked)

    def accept_above() -> None:
        review(browsing.tag)
        by_tag.accept_above_threshold()

    def start_check() -> None:
        window.show_page(check)
        check.start()

    def find() -> None:
        window.show_photos()
        bar.focus_search()

    def open_filters() -> None:
        window.show_photos()
        bar.toggle_form()

    tags.review_requested.connect(review)
    bar.review_requested.connect(review)
    bar.finished.connect(window.focus_page)
    on(Command.REVIEW_TAG, lambda: review(browsing.tag))
    on(Command.ACCEPT_ABOVE, accept_above)
    on(Command.CHECK, start_check)
    on(Command.FIND, find)
    on(Command.FILTERS, open_filters)
    on(Command.SHOW_ALL, bar.clear)
    on(Command.MORE_LIKE, bar.more_like_this)
    on(Command.NEW_TAG, tags.new_tag)
