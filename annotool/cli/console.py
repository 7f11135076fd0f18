"""What commands share while they run: the collection, messages, progress bars and output."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from annotool.errors import AnnotoolError
from annotool.progress import Report
from annotool.user_files import create_text

if TYPE_CHECKING:
    from annotool.workspace.workspace import Workspace


def say(notes: Iterable[str]) -> None:
    """Write messages to standard error."""
    for note in notes:
        click.echo(note, err=True)


@contextmanager
def opened(folder: Path, library: Path | None, *, create: bool = False) -> Iterator["Workspace"]:
    """Yield the folder's collection, and back it up afterwards if the command changed it."""
    from annotool.workspace.workspace import Workspace

    with Workspace(folder, library, create=create) as workspace:
        say(workspace.notes)
        before = workspace.labels
        yield workspace
        if workspace.labels is not before:
            try:
                workspace.back_up()
            except AnnotoolError as error:
                say([str(error)])


def catch_up(workspace: "Workspace", report: Report) -> None:
    """Compute the features that the cache lacks, and take in feature files that have changed."""
    from annotool.workspace.indexing.stages import index, needs_indexing

    say(index(workspace, report) if needs_indexing(workspace) else workspace.views.refresh(report))


@contextmanager
def progress_bars() -> Iterator[Report]:
    """Yield a `Report` that draws a bar for the current stage, if standard error is a terminal."""
    from tqdm import tqdm

    with tqdm(disable=None, leave=False, delay=0.2, unit="") as bar:
        shown = None

        def report(stage: str, done: int, total: int) -> None:
            nonlocal shown
            if shown != (stage, total):
                shown = stage, total
                bar.set_description_str(stage, refresh=False)
                bar.total = total or None
                bar.reset()
            bar.update(done - bar.n)

        yield report


@contextmanager
def output(path: Path | None) -> Iterator[TextIO]:
    """Yield standard output or a file, in UTF-8. The file appears only if all of it was written."""
    if path is None or path == Path("-"):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
        yield sys.stdout
    else:
        with create_text(path) as file:
            yield file
