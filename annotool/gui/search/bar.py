"""The bar above the photos: search, filters and order."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QToolButton, QWidget

from annotool.gui.search.chips import Chips
from annotool.gui.search.conditions import SORTS, STATES
from annotool.gui.search.form import FilterForm
from annotool.gui.search.saved import SavedFilters
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button, column, icon_button, row
from annotool.gui.widgets.fields import Choice, named
from annotool.gui.widgets.tag_dialog import review_as_tag
from annotool.gui.widgets.text import Label, isolated
from annotool.gui.widgets.theme import GAP, TIGHT
from annotool.workspace.curating import searching
from annotool.workspace.curating.finding import Sort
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
        self.by_content = icon_button(
            "text-search", "Search by what photos show", self._switch_search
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
        self._summary = QWidget()
        summary = row(self.chips, self.count, self.review, self.show_all)
        summary.setStretch(0, 1)
        self._summary.setLayout(summary)
        controls = self.by_content, self.state, self.sort, self.stack, self.more, self.saved
        self.setLayout(
            column(row(self.search, *controls, gap=TIGHT), self.form, self._summary, margin=GAP)
        )
        self.form.hide()

        self._typing = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_TYPING)
        self._typing.timeout.connect(self._filter_by_name)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._search)
        self.state.activated.connect(lambda: self._browsing.refine(state=self.state.value))
        self.sort.activated.connect(self._resort)
        browsing.query_changed.connect(self._follow)
        browsing.shown_changed.connect(self._count)
        collection.vocabulary_changed.connect(self.chips.refill)
        self._reads_text = False
        self.by_content.toggled.connect(self._name_search)
        self._name_search()
        self.follow_encoder()
        self._follow()

    def follow_encoder(self) -> None:
        """Search by what photos show from the moment that an image model can."""
        reads_text = self._collection.workspace.views.encoding.choice == "best"
        if reads_text != self._reads_text and not self.search.text():
            self._reads_text = reads_text
            self.by_content.setChecked(reads_text)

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
        self.search.clear()
        self._browsing.show_all()

    def more_like_this(self) -> None:
        photos, suggestions = self._browsing.selected, self._collection.suggestions
        if len(photos):
            workspace = self._collection.workspace
            like = workspace.name(photos[0]) if len(photos) == 1 else counted(len(photos), "photo")
            self._collection.compute(
                self,
                lambda _: searching.more_like(suggestions, photos),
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

    def _name_search(self) -> None:
        by_content = self.by_content.isChecked()
        what = "Describe a photo, then press Enter" if by_content else "Find a file name"
        self.search.setPlaceholderText(f"{what} (Ctrl+F)")

    def _switch_search(self) -> None:
        self._filter_by_name()
        self.search.setFocus()

    def _filter_by_name(self) -> None:
        self._browsing.refine(name="" if self.by_content.isChecked() else self.search.text())

    def _search(self) -> None:
        self._filter_by_name()
        text, workspace = self.search.text().strip(), self._collection.workspace
        if self.by_content.isChecked() and text:
            self._collection.start_job(
                "Searching",
                lambda _: searching.matching_text(workspace, text),
                lambda found: self._browsing.show_photos(f"“{isolated(text)}”", found, text),
            )
        self.finished.emit()

    def _follow(self) -> None:
        query, picked = self._browsing.query, self._browsing.picked
        if query.name or not self.by_content.isChecked():
            self.by_content.setChecked(False)
            if query.name != self.search.text():
                self.search.setText(query.name)
        elif not (
            self.search.hasFocus() or (picked and picked.words == self.search.text().strip())
        ):
            self.search.clear()
        self.state.set_value(query.state)
        self.sort.set_value(query.sort)
        if picked is not None:
            self.sort.setCurrentIndex(-1)
        self.sort.setEnabled(picked is None)
        self.stack.setChecked(query.stacked)
        self.review.setVisible(picked is not None)
        self._summary.setVisible(picked is not None or query != query.cleared())
        self.chips.refill()
        self._count()

    def _count(self) -> None:
        self.count.setText(counted(len(self._browsing.shown), "photo"))
