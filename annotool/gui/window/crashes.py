"""An unexpected error goes to a log file, and the curator is told where that is."""

import logging
import sys
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from annotool.errors import AnnotoolError
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.workspace.location import data_folder

_MOST_LOG_BYTES = 1_000_000

_log = logging.getLogger("annotool")


def log_file() -> Path:
    return data_folder() / "annotool.log"


def report_crashes() -> None:
    with suppress(OSError):  # Without a handler, the log goes to standard error.
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            log_file(), "a", _MOST_LOG_BYTES, 1, "utf-8", delay=True, errors="backslashreplace"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(threadName)s %(message)s"))
        _log.addHandler(handler)
    reported: set[str] = set()

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        # An error in painting or on a timer comes back many times a second.
        if (place := "".join(traceback.format_tb(trace))) not in reported:
            reported.add(place)
            _log.error("Unexpected error.", exc_info=error)
            sys.__excepthook__(kind, error, trace)
            QTimer.singleShot(0, lambda: _tell(error))

    sys.excepthook = report


def _tell(error: BaseException) -> None:
    cause = str(error) if isinstance(error, AnnotoolError) else "Something unexpected went wrong."
    text = (
        f"{cause} Every decision that the window shows is saved, and you can carry on. "
        f"The details are in {log_file()}."
    )
    windows = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    if parent := QApplication.activeWindow() or next(iter(windows), None):
        ReportDialog(
            parent, "Error", text, "".join(traceback.format_exception(error)).splitlines()
        ).show()
