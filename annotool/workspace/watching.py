"""Hearing of changes to a library from the operating system, whichever process made them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from annotool.progress import Report

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_ANNOUNCEMENTS = 1.0


class _Handler(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._changed()


@contextmanager
def watching(library: Path, changed: Callable[[], None]) -> Iterator[None]:
    """Call `changed`, on another thread, after each write to the catalog and each announcement."""
    observer = Observer()
    # A transaction ends when its journal is deleted.
    kinds = [events.FileModifiedEvent, events.FileDeletedEvent]
    try:
        observer.schedule(_Handler(changed), str(library), event_filter=kinds)
        observer.start()
    except OSError as error:
        _log.warning("%s cannot be watched for other programs' changes: %s.", library, error)
    try:
        yield
    finally:
        if observer.is_alive():
            observer.stop()
            observer.join()


@contextmanager
def announcing(library: Path, report: Report) -> Iterator[Report]:
    """Yield a `Report` that also tells the watchers, now and then, that the cache has grown."""
    announced_at = time.monotonic()

    def announce() -> None:
        with suppress(OSError):
            (library / "indexing.stamp").write_text(str(time.time()), encoding="ascii")

    def report_and_announce(stage: str, done: int, total: int) -> None:
        nonlocal announced_at
        if (now := time.monotonic()) - announced_at > _SECONDS_BETWEEN_ANNOUNCEMENTS:
            announced_at = now
            announce()
        report(stage, done, total)

    try:
        yield report_and_announce
    finally:
        announce()
