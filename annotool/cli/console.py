"""What commands share while they run: the collection, messages, progress bars and output."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from annotool.progress import Report

if TYPE_CHECKING:
    from annotool.workspace.collection import Collection


def say(notes: Iterable[str]) -> None:
    """Write messages to standard error."""
    for note in notes:
        click.echo(note, err=True)


@contextmanager
def opened(
    folder: Path, library: Path | None, *, create: bool = False, widen: bool = False
) -> Iterator["Collection"]:
    """Yield the folder's collection, with its messages and progress on standard error."""
    from annotool.workspace.collection import open_collection

    with progress_bars() as report:

        def tell(message: str) -> None:
            report("", 0, 0)
            say([message])

        with open_collection(
            folder, library, create=create, widen=widen, report=report, tell=tell
        ) as collection:
            yield collection


@contextmanager
def progress_bars() -> Iterator[Report]:
    """Yield a `Report` that draws a bar for the current stage, if standard error is a terminal.

    A stage with no name clears the line for a message.
    """
    from tqdm import tqdm

    with tqdm(disable=None, leave=False, delay=0.2, unit="") as bar:
        shown = None

        def report(stage: str, done: int, total: int) -> None:
            nonlocal shown
            if shown != (stage, total):
                shown = stage, total
                bar.clear()
                if stage:
                    bar.set_description_str(stage, refresh=False)
                    bar.total = total or None
                    bar.reset()
            if stage:
                bar.update(done - bar.n)

        yield report


def destination(path: Path | None) -> Path | TextIO:
    """Return the file that `-o` names, or else standard output, in UTF-8."""
    return _standard_output() if path is None or path == Path("-") else path


def show(lines: Iterable[object]) -> None:
    """Write results to standard output."""
    out = _standard_output()
    out.writelines(f"{line}\n" for line in lines)
    out.flush()


def _standard_output() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    return sys.stdout
