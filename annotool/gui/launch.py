"""Starting Qt, with a plain message where the system lacks what it needs."""

import ctypes
import os
import sys
from pathlib import Path

from annotool.errors import AnnotoolError

BLAS_THREAD_TIMEOUT = "14"
"""The logarithm of a number of cycles. It is read when NumPy is imported."""

_PACKAGES = (
    "libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)
_COMMANDS_STILL_WORK = "the commands in `annotool --help` work without it"


def launch(folder: Path | None, features: list[Path], library: Path | None) -> None:
    """Open the window on a folder, or on the welcome screen, and return when it has closed."""
    if sys.platform == "linux":
        _check_display()
    # Idle OpenBLAS threads would spin for some 20 ms, on the core that the window needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", BLAS_THREAD_TIMEOUT)
    if sys.platform == "win32":
        # Its Windows thread pool hangs or crashes when the worker and a job call it at once.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        from annotool.gui.window.application import run
    except ImportError as error:
        if "cannot open shared object" not in str(error):
            raise
        raise AnnotoolError(
            f"The window needs the system library {str(error).partition(':')[0]} (on Debian and "
            f"Ubuntu: apt install {_PACKAGES}); {_COMMANDS_STILL_WORK}."
        ) from error
    run(folder, features, library)


def _check_display() -> None:
    """Qt would abort the process in these cases, with a page of advice about plugins."""
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    if chosen != "xcb" and (chosen or os.environ.get("WAYLAND_DISPLAY")):
        return
    if not os.environ.get("DISPLAY"):
        raise AnnotoolError(
            f"The window needs a display, and DISPLAY is not set; {_COMMANDS_STILL_WORK}."
        )
    try:
        ctypes.CDLL("libxcb-cursor.so.0")
    except OSError as error:
        raise AnnotoolError(
            "The window needs the system library libxcb-cursor (on Debian and Ubuntu: "
            f"apt install libxcb-cursor0); {_COMMANDS_STILL_WORK}."
        ) from error
