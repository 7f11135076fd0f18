"""The version, and where the catalog and the log are."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from annotool import __version__
from annotool.gui.widgets.controls import column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.text import Label
from annotool.gui.window.crashes import log_file
from annotool.gui.window.welcome import TAGLINE, logo


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, catalog: Path) -> None:
        content = column(
            row(logo(48), Label(f"annotool {__version__}", "title")),
            Label(TAGLINE, wrap=True),
            Label(f"Catalog: {catalog}", "muted"),
            Label(f"Log: {log_file()}", "muted"),
        )
        super().__init__(parent, "About annotool", content, accept="Close", cancel=False)
