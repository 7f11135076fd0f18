"""A sentence, above lines that can be read and copied."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from annotool.gui.widgets.controls import column
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.lines import Lines
from annotool.gui.widgets.text import Label


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, summary: str, lines: Iterable[str]) -> None:
        self.summary = Label(summary, wrap=True)
        self.details = Lines("Details")
        self.details.show_lines(lines)
        super().__init__(
            parent, title, column(self.summary, self.details), accept="Close", cancel=False
        )
        self.resize(680, 380)
