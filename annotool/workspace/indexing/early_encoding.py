"""Encoding while a large folder is still being read, so that names and search need not wait."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from annotool.errors import Cancelled
from annotool.progress import Report
from annotool.workspace.workspace import Workspace

READING = "Reading photos"

_MANY_FILES = 1_000
_FIRST_FILES = 300


def in_reading_order(workspace: Workspace, paths: list[str]) -> list[str]:
    """Put a few files from all over the folder first, if they will be encoded at once."""
    if not _is_worthwhile(workspace, len(paths)):
        return paths
    return list(dict.fromkeys([*paths[:: len(paths) // _FIRST_FILES], *paths]))


@contextmanager
def encoding_meanwhile(workspace: Workspace, report: Report) -> Iterator[Report]:
    """Yield a report that, once many files are being read, starts encoding those that are in."""
    over = threading.Event()

    def stop_when_over(stage: str, done: int, total: int) -> None:
        if over.is_set():
            raise Cancelled

    def encode() -> None:
        # A problem ends it in silence: the encoding stage will meet it again, and tell.
        with suppress(Cancelled):
            while not (workspace.views.encode(stop_when_over) or over.wait(1)):
                pass

    thread = threading.Thread(target=encode, name="annotool-early-encoding")

    def watch(stage: str, done: int, total: int) -> None:
        is_due = stage == READING and done == _FIRST_FILES and thread.ident is None
        if is_due and _is_worthwhile(workspace, total):
            thread.start()
        report(stage, done, total)

    try:
        yield watch
    finally:
        over.set()
        if thread.ident is not None:
            thread.join()


def _is_worthwhile(workspace: Workspace, file_count: int) -> bool:
    return file_count > _MANY_FILES and workspace.views.encoding.is_at_hand
