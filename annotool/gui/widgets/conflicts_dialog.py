"""Showing the decisions that a change to the vocabulary would overrule."""

from collections.abc import Callable

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from annotool.catalog.ledger import Ledger
from annotool.errors import AnnotoolError
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.grid import Cell, ThumbnailGrid
from annotool.gui.widgets.text import CENTRE, Label, isolated, paint_text
from annotool.gui.widgets.theme import theme
from annotool.terms import Verdict
from annotool.workspace.wording import counted


class _ConflictGrid(ThumbnailGrid):
    def __init__(self, collection: LiveCollection, conflicts: Ledger) -> None:
        super().__init__(collection, "Photos with conflicts", cell_width=140, caption_lines=1)
        self._conflicts = conflicts
        self._vocabulary = collection.labels.vocabulary
        self.setMinimumSize(600, 290)
        self.set_photos(conflicts.photos)

    def paint_cells(self, painter: QPainter, cells: list[Cell]) -> None:
        for cell in cells:
            verdict = Verdict(self._conflicts.values[cell.position]).name.lower()
            name = isolated(self._vocabulary[int(self._conflicts.tags[cell.position])].name)
            paint_text(painter, cell.caption, f"{verdict} to {name}", theme().colours.text, CENTRE)


class ConflictsDialog(Dialog):
    def __init__(self, parent: QWidget, collection: LiveCollection, conflicts: Ledger) -> None:
        self.summary = Label(
            f"This change overrules {counted(len(conflicts), 'decision')}, shown below, because "
            "newer ones on the same photos say the opposite. Undo takes it all back.",
            wrap=True,
        )
        content = column(self.summary, _ConflictGrid(collection, conflicts))
        super().__init__(parent, "Conflicting decisions", content, accept="Go ahead")


def after_conflicts(
    parent: QWidget,
    collection: LiveCollection,
    find: Callable[[], Ledger],
    change: Callable[[], None],
    note: str = "",
) -> None:
    """Make a change at once or, if it overrules decisions, when the curator has seen them."""

    def save() -> None:
        collection.write(change, then=(lambda _: collection.noted.emit(note)) if note else None)

    try:
        conflicts = find()
    except AnnotoolError as error:
        collection.failed.emit(str(error))
        return
    if not conflicts:
        save()
        return
    dialog = ConflictsDialog(parent, collection, conflicts)
    dialog.accepted.connect(save)
    dialog.open()
