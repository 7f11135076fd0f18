"""The running program."""

import logging
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from annotool import __version__
from annotool.gui.window.appearance import apply_appearance
from annotool.gui.window.crashes import report_crashes
from annotool.gui.window.responsiveness import keep_responsive, our_threads
from annotool.gui.window.welcome import ICON
from annotool.gui.window.windows import Windows


def run(folder: Path | None, features: list[Path], library: Path | None) -> None:
    application = _start_qt()
    apply_appearance()
    report_crashes()
    keep_responsive(application)
    # A handler can interrupt a transaction, so the closing is left to the event loop.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, application.closeAllWindows))
    windows = Windows()
    windows.start(folder, features, library)
    application.exec()
    if our_threads():
        # The catalog is closed. A thread that is still inside a numerical library can crash
        # while the interpreter is taken apart around it.
        logging.shutdown()
        os._exit(0)


def _start_qt() -> QApplication:
    previous = qInstallMessageHandler(_exit_plainly)
    application = QApplication(["annotool"])
    qInstallMessageHandler(previous)
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("annotool")
    application.setWindowIcon(QIcon(str(ICON)))
    return application


def _exit_plainly(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    """Qt aborts after a fatal message, so no exception could reach the command."""
    if kind == QtMsgType.QtFatalMsg:
        display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or "in use"
        print(
            f"The window cannot be opened, because the display {display} does not answer "
            "or Qt lacks a system library (QT_DEBUG_PLUGINS=1 shows which).",
            file=sys.stderr,
            flush=True,
        )
        os._exit(1)
    if "QT_DEBUG_PLUGINS" in os.environ:
        print(message, file=sys.stderr)
