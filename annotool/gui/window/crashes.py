"""An unexpected error goes to a log file, and the curator is told where that is.

People pass logs on, and a tag may be made private later, so a log names no tag at all.
"""

import logging
import re
import sys
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from weakref import WeakSet

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from annotool.errors import AnnotoolError
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.workspace.location import data_folder
from annotool.workspace.privacy import CONCEALED, concealer
from annotool.workspace.workspace import Workspace

_MOST_LOG_BYTES = 1_000_000
_FRAME = re.compile(r'(^  File ".*", line \d+, in .*\n(?:    .*\n)*)', re.MULTILINE)

_log = logging.getLogger("annotool")
open_workspaces: WeakSet[Workspace] = WeakSet()
"""Those whose tags are kept out of the log."""


class _WithoutTags(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _without_tags(super().format(record))


def _without_tags(report: str) -> str:
    """Conceal tags, and quoted names that are no tags yet, in all but the lines of the program."""
    tags = (tag for each in list(open_workspaces) for tag in each.labels.vocabulary.values())
    conceal = concealer(name for tag in tags for name in (tag.name, *tag.synonyms))
    parts = _FRAME.split(report)
    parts[::2] = [re.sub("“.*”", CONCEALED, conceal(part)) for part in parts[::2]]
    return "".join(parts)


def log_file() -> Path:
    return data_folder() / "annotool.log"


def report_crashes() -> None:
    with suppress(OSError):  # Without a handler, the log goes to standard error.
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            log_file(), "a", _MOST_LOG_BYTES, 1, "utf-8", delay=True, errors="backslashreplace"
        )
        handler.setFormatter(_WithoutTags("%(asctime)s %(threadName)s %(message)s"))
        _log.addHandler(handler)
    reported: set[str] = set()

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        # An error in painting or on a timer comes back many times a second.
        if (place := "".join(traceback.format_tb(trace))) not in reported:
            reported.add(place)
            _log.error("Unexpected error.", exc_info=error)
            details = _without_tags("".join(traceback.format_exception(error)))
            print(details, file=sys.stderr)
            QTimer.singleShot(0, lambda: _tell(error, details))

    sys.excepthook = report


def _tell(error: BaseException, details: str) -> None:
    cause = str(error) if isinstance(error, AnnotoolError) else "Something unexpected went wrong."
    text = (
        f"{cause} Every decision that the window shows is saved, and you can carry on. "
        f"The details are in {log_file()}."
    )
    windows = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    if parent := QApplication.activeWindow() or next(iter(windows), None):
        ReportDialog(parent, "Error", text, details.splitlines()).show()
