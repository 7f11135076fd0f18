"""Proposals to tidy the vocabulary, each with its photos."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from annotool.arrays import IntArray
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.panels.photo_rows import PhotoRow, PhotoRows
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.conflicts_dialog import after_conflicts
from annotool.gui.widgets.controls import STRETCH, button, column, row
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.workspace.curating import tidying
from annotool.workspace.curating.tidying import Relation, Tidying
from annotool.workspace.wording import counted

_PHOTOS_IN_A_ROW = 12
_MOST_ROWS = 20


def carry_out(parent: QWidget, collection: LiveCollection, change: Tidying) -> None:
    """Make a change, once the curator has seen any decisions that it overrules."""
    title, workspace = change.title(collection.labels.vocabulary), collection.workspace
    after_conflicts(
        parent,
        collection,
        partial(tidying.conflicts_of_tidying, workspace, change),
        partial(tidying.tidy, workspace, change),
        f"{title}: done. Undo takes that back.",
    )


class TidyPanel(Panel[list[Tidying]]):
    title = "Tidy"
    icon_name = "broom"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        columns: list[TableColumn[Tidying]] = [
            TableColumn("Proposal", self._title_of),
            TableColumn("Why", lambda change: change.reason),
        ]
        self.table = TableView("Proposals", columns, lambda c: (c.relation, frozenset(c.tags)))
        self.photos = PhotoRows(collection, browsing, "Photos", _PHOTOS_IN_A_ROW, 16)
        self.photos.setFixedHeight(2 * self.photos.verticalHeader().defaultSectionSize() + 16)
        self.accept = button("Do it (Enter)", self._accept, "check", primary=True)
        self.swap = button("Keep the other name", self._swap, "swap-horizontal")
        self.dismiss = button("Don’t propose this again", self._dismiss, "close")
        buttons = row(self.accept, self.swap, self.dismiss, STRETCH)
        self.parts.addLayout(column(self.table, self.photos, buttons))
        self._asked: object = None
        self.table.moved.connect(self._show_chosen)
        self.table.opened.connect(self._accept)
        collection.vocabulary_changed.connect(self._take_vocabulary)
        collection.suggestions_changed.connect(self._take_suggestions)

    def question(self) -> Advice | Work[list[Tidying]]:
        learned, workspace = self.collection.suggestions.learned, self.collection.workspace
        if learned is None:
            return self.not_learned_yet
        self._asked = learned.model.concept_graph_
        return lambda _: tidying.propose_tidying(workspace, learned)

    def present(self, answer: list[Tidying]) -> Advice | None:
        self._show(answer)
        if self.table.rows:
            return None
        return Advice(
            "Nothing to tidy",
            "As you tag, this lists tags that seem to be one, to belong inside another, or to "
            "exclude each other.",
        )

    def _show(self, changes: list[Tidying]) -> None:
        table, vocabulary = self.table, self.collection.labels.vocabulary
        place = max(table.currentIndex().row(), 0)
        table.set_rows([each for each in changes if each.is_possible(vocabulary)])
        if table.rows and not table.chosen:
            table.selectRow(min(place, len(table.rows) - 1))
        self.caption.setText(f"{counted(len(table.rows), 'proposal')} from the concept graph")
        self._show_chosen()

    def _title_of(self, change: Tidying) -> str:
        vocabulary = self.collection.labels.vocabulary
        return change.title(vocabulary) if change.is_possible(vocabulary) else ""

    def _show_chosen(self) -> None:
        for control in (self.accept, self.dismiss):
            control.setEnabled(bool(self.table.chosen))
        self.swap.setEnabled(any(each.relation is Relation.SAME for each in self.table.chosen))
        labels = self.collection.labels

        def show(change: Tidying, found: list[IntArray]) -> None:
            names = [labels.vocabulary[tag].name for tag in change.tags]
            self.photos.show_rows(
                [
                    PhotoRow(name, counted(len(photos), "photo"), photos, [""] * _PHOTOS_IN_A_ROW)
                    for name, photos in zip(names, found, strict=True)
                ]
            )

        if self.table.chosen:
            change = replace(self.table.chosen[0], tags=self.table.chosen[0].tags[:_MOST_ROWS])
            self.collection.compute(
                self.photos, lambda _: change.photos(labels), partial(show, change)
            )

    def _accept(self) -> None:
        for change in self.table.chosen:
            carry_out(self, self.collection, change)

    def _swap(self) -> None:
        chosen = self.table.chosen
        self._show([replace(c, tags=c.tags[::-1]) if c in chosen else c for c in self.table.rows])

    def _dismiss(self) -> None:
        for change in self.table.chosen:
            self._show([each for each in self.table.rows if each is not change])
            workspace = self.collection.workspace
            self.collection.write(tidying.dismiss, workspace, change, then=self._refresh_after)

    def _refresh_after(self, _: object) -> None:
        self.refresh_soon()

    def _take_vocabulary(self) -> None:
        self._show(self.table.rows)
        self.refresh_soon()

    def _take_suggestions(self) -> None:
        """Only a full fit changes the graph."""
        learned = self.collection.suggestions.learned
        if learned is None or learned.model.concept_graph_ is not self._asked:
            self.refresh_later()
