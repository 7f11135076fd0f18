"""Looping over a whole collection on a thread beside the window's."""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_BURST = 128


def paced(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, handing over the GIL between short bursts.

    A plain loop holds it for 5 ms at a time, and a repaint asks for it dozens of times. On the main
    thread there is no window to make way for.
    """
    if threading.current_thread() is threading.main_thread():
        yield from items
        return
    for count, item in enumerate(items, start=1):
        yield item
        if count % _BURST == 0:
            time.sleep(1e-4)
