"""The controls by which the curator says how a table is to be read."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QMenu, QPushButton, QWidget

from annotool.errors import AnnotoolError
from annotool.exchange.decision_lines import BACKUP_SUFFIXES
from annotool.exchange.limits import MAX_TABLE_BYTES
from annotool.exchange.table_columns import TableLayout
from annotool.exchange.table_reader import read_headings
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import row
from annotool.gui.widgets.fields import Choice, named
from annotool.gui.widgets.text import Label, menu_text
from annotool.spreadsheets import WORKBOOK_SUFFIXES, open_workbook

_AUTOMATIC = "Automatic"
_SEPARATORS = {
    None: _AUTOMATIC,
    ",": "Comma:  beach, sea",
    ";": "Semicolon:  Smith, John; Places|Rome",
    "|": "Bar:  beach|sea",
    " ": "Space:  beach sea",
    "": "None: a cell is one tag",
}


class TableChoices(QWidget):
    """It shows itself once the file has turned out to be a table."""

    changed = Signal()

    def __init__(self, collection: LiveCollection, path: Path) -> None:
        super().__init__()
        self._collection, self._path = collection, path
        self.sheet: Choice[str | None] = Choice("Sheet", {None: _AUTOMATIC})
        self.file: Choice[str | None] = Choice("File column", {None: _AUTOMATIC})
        self.folder: Choice[str | None] = Choice("Folder column", {None: "None"})
        self.tags = QMenu(self)
        self._tags_button = named(QPushButton(_AUTOMATIC, autoDefault=False), "Tag columns")
        self._tags_button.setStyleSheet("text-align: left; padding-left: 8px")
        self._tags_button.setMenu(self.tags)
        self.separator: Choice[str | None] = Choice("Separator", _SEPARATORS)
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Sheet", self.sheet)
        files = row(self.file, Label("after the folder in"), self.folder)
        files.setStretch(0, 1)
        files.setStretch(2, 1)
        form.addRow("File column", files)
        form.addRow("&Tag columns", self._tags_button)
        form.addRow("Se&parator", self.separator)
        for choice in (self.file, self.folder, self.separator):
            choice.activated.connect(self._tell)
        self.tags.triggered.connect(self._tell)
        self.sheet.activated.connect(self._change_sheet)
        self.hide()
        self._read_headings()

    @property
    def table_layout(self) -> TableLayout:
        files = (self.folder.value, self.file.value) if self.file.value else ()
        tags = (action.data() for action in self.tags.actions() if action.isChecked())
        return TableLayout(
            tuple(filter(None, files)), tuple(tags), self.separator.value, self.sheet.value
        )

    def _tell(self) -> None:
        self.folder.setEnabled(self.file.value is not None)
        self._tags_button.setText(menu_text(", ".join(self.table_layout.tag_columns)) or _AUTOMATIC)
        self.changed.emit()

    def _change_sheet(self) -> None:
        self._offer_columns([])
        self._tell()
        self._read_headings()

    def _read_headings(self) -> None:
        path, sheet = self._path, self.sheet.value
        self._collection.compute(self, lambda _: _outline(path, sheet), self._offer)

    def _offer(self, outline: tuple[list[str], list[str]]) -> None:
        (sheets, headings), sheet = outline, self.sheet.value
        self.sheet.offer({None: _AUTOMATIC} | {name: name for name in sheets})
        self.sheet.set_value(sheet)
        self._form.setRowVisible(self.sheet, len(sheets) > 1)
        self._offer_columns(headings)
        self.setVisible(len(sheets) > 1 or len(headings) > 1)

    def _offer_columns(self, headings: list[str]) -> None:
        columns: dict[str | None, str] = {heading: heading[:40] for heading in headings}
        self.file.offer({None: _AUTOMATIC} | columns)
        self.folder.offer({None: "None"} | columns)
        self.folder.setEnabled(False)
        self.tags.clear()
        for heading in dict.fromkeys(headings):
            action = self.tags.addAction(menu_text(heading[:60]))
            action.setCheckable(True)
            action.setData(heading)


def _outline(path: Path, sheet: str | None) -> tuple[list[str], list[str]]:
    """Return the sheets and the columns. The preview says why a file has none."""
    sheets: list[str] = []
    with suppress(AnnotoolError):
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            with open_workbook(path, MAX_TABLE_BYTES) as book:
                sheets = list(book)
        if path.suffix.lower() not in BACKUP_SUFFIXES:
            return sheets, read_headings(path, sheet)
    return sheets, []
