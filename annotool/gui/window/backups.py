"""Choosing a backup by its date and counts."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from annotool.catalog.backups import Backup
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import Label

_COLUMNS: list[TableColumn[Backup]] = [
    TableColumn("Taken", lambda b: f"{b.taken.day} {b.taken:%b %Y, %H:%M}", 18),
    TableColumn("Decisions", lambda b: f"{b.decisions:,}", 10, is_number=True),
    TableColumn("Done", lambda b: f"{b.done:,}", 7, is_number=True),
    TableColumn("Tags", lambda b: f"{b.tags:,}", 6, is_number=True),
    TableColumn("Photos", lambda b: f"{b.photos:,}", 8, is_number=True),
    TableColumn("Folder then", lambda b: b.folder),
]
_ADVICE = (
    "The backup takes the place of the catalog, which is kept beside it: "
    "File › Merge another copy… can add its work later."
)


class BackupsDialog(Dialog):
    """backups: the first is the one to suggest."""

    def __init__(
        self, parent: QWidget, backups: list[Backup], restore: Callable[[Backup], object]
    ) -> None:
        self.table = TableView("Backups", _COLUMNS, lambda backup: backup.path)
        advice = _ADVICE if backups else "These photos have no backup yet."
        content = column(Label(advice, "muted", wrap=True), self.table)
        super().__init__(parent, "Restore a backup", content, accept="Restore")
        self.resize(760, 400)
        self.table.set_rows(sorted(backups, key=lambda backup: backup.taken, reverse=True))
        self.table.choose({backup.path for backup in backups[:1]})
        self.table.moved.connect(self._enable)
        self._enable()
        self.accepted.connect(lambda: restore(self.table.chosen[0]))

    def _enable(self) -> None:
        self.accept_button.setEnabled(bool(self.table.chosen))
