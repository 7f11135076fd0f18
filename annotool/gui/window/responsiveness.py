"""Keeping Python's own machinery out of the window's way."""

import gc
import sys
import threading

from PySide6.QtCore import QObject, QTimer

_SECONDS_BETWEEN_THREAD_SWITCHES = 0.0005
_MILLISECONDS_BETWEEN_COLLECTIONS = 250


def keep_responsive(parent: QObject) -> None:
    """Hand the interpreter over promptly, and collect cycles on the GUI thread only.

    Left alone, the collector runs on whichever thread allocates, and may destroy a widget there.
    """
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)
    gc.disable()
    modules = 0

    def collect() -> None:
        nonlocal modules
        if modules != len(sys.modules):
            # What imports make lives for ever, and walking it would hold the window for 100 ms.
            modules = len(sys.modules)
            gc.freeze()
        due = [count > most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[2] else 1 if due[1] else 0)

    timer = QTimer(parent, interval=_MILLISECONDS_BETWEEN_COLLECTIONS)
    timer.timeout.connect(collect)
    timer.start()


def our_threads() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name.startswith("annotool")]


def collect_everything(after: list[threading.Thread]) -> None:
    """Free a closed collection, which may have been frozen along with the imports.

    after: threads that may still hold it. It would be frozen again, and stay.
    """
    if any(thread.is_alive() for thread in after):
        QTimer.singleShot(_MILLISECONDS_BETWEEN_COLLECTIONS, lambda: collect_everything(after))
        return
    gc.unfreeze()
    gc.collect()
    gc.freeze()
