"""Taking turns with other threads and processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from annotool.progress import Report


@contextmanager
def turn(lock_file: Path, waiting: str, report: Report) -> Iterator[None]:
    """Hold a lock. While another has it, report the stage `waiting`, so that Cancel works."""
    lock = FileLock(lock_file)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.1)
        except Timeout:
            report(waiting, 0, 0)
    try:
        yield
    finally:
        lock.release()
