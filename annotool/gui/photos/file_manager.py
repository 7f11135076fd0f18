"""Showing a file in the system's file manager."""

import sys
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from annotool.errors import AnnotoolError


def show_in_file_manager(path: Path) -> None:
    """Open the file's folder, with the file selected on the systems that have one way to ask."""
    if not path.exists():
        raise AnnotoolError(f"{path} is missing.")
    if sys.platform == "darwin":
        started = QProcess.startDetached("open", ["-R", str(path)])[0]
    elif sys.platform == "win32":
        started = QProcess.startDetached("explorer.exe", ["/select,", str(path)])[0]
    else:
        started = QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent))
    if not started:
        raise AnnotoolError(f"No file manager could be started for {path}.")
