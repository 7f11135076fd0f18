"""The bar above the photos: search, filters and order."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QToolButton

from annotool.gui.search.chips import Chips
from annotool.gui.search.conditions import SORTS, STATES
from annotool.gui.search.form import FilterForm
from annotool.gui.search.saved import SavedFilters
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button, column, holder, icon_button, row
from annotool.gui.widgets.fields import Choice, named
from annotool.gui.widgets.tag_dialog import review_as_tag
from annotool.gui.widgets.text import Label, isolated
from annotool.gui.widgets.theme import GAP, TIGHT
from annotool.workspace.curating import searching
from annotool.workspace.curating.finding import Sort
from annotool.workspace.curating.text_search import SearchKind, SearchResult, search
from annotool.workspace.wording import counted

_MILLISECONDS_AFTER_TYPING = 150


class FilterBar(QFrame):
    review_requested = Signal(int, object)
    """A tag, and the `Picked` photos to review for it."""
    finished = Signal()
    """The curator is done typing, and the keys should go back to the photos."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self.setProperty("role", "bar")
        self.search = named(QLineEdit(clearButtonEnabled=True), "Search")
        self.search.setPlaceholderText("Search names, captions and pictures (Ctrl+F)")
        self.by_content = icon_button(
            "image-search-outline", "Search only what the pictures show", self._search
        )
        self.state = Choice("Which photos", STATES)
        self.sort = Choice("Order", SORTS)
        self.sort.setPlaceholderText("As found")
        self.stack = icon_button(
            "layers-outline", "Stack bursts and near-duplicates", self._restack
        )
        self.more = icon_button("filter-variant", "More filters", self._show_form)
        for switch in (self.by_content, self.stack, self.more):
            switch.setCheckable(True)
        self.saved = icon_button("bookmark-outline", "Saved filters", lambda: None)
        self.saved.setMenu(SavedFilters(self, collection, browsing))
        self.saved.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.form = FilterForm(collection, browsing)
        self.chips = Chips(collection, browsing)
        self.count = Label(role="muted")
        self.review = button("Review as a tag…", self._review_as_tag)
        self.show_all = button("Show all", self.clear)
        self._summary = holder(row(self.chips, self.count, self.review, self.show_all, grow=0))
        controls = self.by_content, self.state, self.sort, self.stack, self.more, self.saved
        self.setLayout(
            column(row(self.search, *controls, gap=TIGHT), self.form, self._summary, margin=GAP)
        )
        self.form.hide()

        self._typing = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_TYPING)
        self._typing.timeout.connect(self._search_as_typed)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._search)
        self.state.activated.connect(lambda: self._browsing.refine(state=self.state.value))
        self.sort.activated.connect(self._resort)
        browsing.query_changed.connect(self._follow)
        browsing.shown_changed.connect(self._count)
        collection.vocabulary_changed.connect(self.chips.refill)
        self._searched = ""
        self.follow_encoder()
        self._follow()

    def follow_encoder(self) -> None:
        """Pictures can be searched from the moment that an image model reads text."""
        self.by_content.setVisible(self._collection.workspace.views.encoding.reads_text)

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def toggle_form(self) -> None:
        self.more.click()
        if self.more.isChecked():
            self.form.tag.setFocus()
        else:
            self.finished.emit()

    def clear(self) -> None:
        self._typing.stop()
        self._browsing.show_all()

    def more_like_this(self) -> None:
        photos, suggestions = self._browsing.selected, self._collection.suggestions
        if len(photos):
            workspace = self._collection.workspace
            like = workspace.name(photos[0]) if len(photos) == 1 else counted(len(photos), "photo")
            self._collection.compute(
                self,
                lambda _: searching.more_like(self._collection.workspace, suggestions, photos),
                lambda found: self._browsing.show_photos(f"Like {isolated(like)}", found),
            )

    def _review_as_tag(self) -> None:
        if (picked := self._browsing.picked) is not None:
            review_as_tag(self, self._collection, picked, self.review_requested.emit)

    def _show_form(self) -> None:
        self.form.setVisible(self.more.isChecked())

    def _restack(self) -> None:
        self._browsing.refine(stacked=self.stack.isChecked())

    def _resort(self) -> None:
        sort, query = self.sort.value, self._browsing.query
        if sort is not Sort.CONFIDENCE or query.suggested is not None:
            self._browsing.refine(sort=sort)
        elif self._browsing.tag is not None:
            self._browsing.refine(sort=sort, suggested=self._browsing.tag)
        else:
            self._collection.noted.emit("Choose a tag first, to sort by its confidence.")
            self._follow()

    def _search_as_typed(self) -> None:
        if self.search.text().strip() != self._searched:
            self._look_for(content=False)

    def _search(self) -> None:
        self._look_for(content=True)
        self.finished.emit()

    def _look_for(self, content: bool) -> None:
        """The pictures wait for Enter, as half a word describes nothing."""
        self._typing.stop()
        text, workspace = self.search.text().strip(), self._collection.workspace
        by = SearchKind.CONTENT if self.by_content.isChecked() else None
        earlier, self._searched = self._searched, text
        if not text and earlier:
            self._browsing.show(replace(self._browsing.query, name=""))
        elif text and (content or by is None):
            self._collection.compute(
                self,
                lambda _: search(workspace, text, by, content=content),
                partial(self._show_found, text),
            )

    def _show_found(self, text: str, found: SearchResult) -> None:
        browsing = self._browsing
        if text != self._searched:
            return
        if not len(found.photos) and self.search.hasFocus() and self.by_content.isVisible():
            self._collection.noted.emit(f"{text}: {found}. Enter searches the pictures.")
        elif 0 < found.counts.get(SearchKind.NAME, 0) == len(found.photos):
            # As a filter, it can be sorted and saved.
            browsing.show(replace(browsing.query, name=text))
        else:
            picked = Picked(f"“{isolated(text)}”: {found}", found.photos, text)
            browsing.show(replace(browsing.query, name=""), picked)

    def _follow(self) -> None:
        query, picked = self._browsing.query, self._browsing.picked
        self._searched = query.name or (picked.words if picked else "")
        if self._searched != self.search.text().strip() and not self._typing.isActive():
            self.search.setText(self._searched)
        self.state.set_value(query.state)
        self.sort.set_value(query.sort)
        if picked is not None:
            self.sort.setCurrentIndex(-1)
        self.sort.setEnabled(picked is None)
        self.stack.setChecked(query.stacked)
        self.review.setVisible(picked is not None)
        self._summary.setVisible(self._browsing.is_filtered)
        self.chips.refill()
        self._count()

    def _count(self) -> None:
        self.count.setText(counted(len(self._browsing.shown), "photo"))
