"""`annotool merge`."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from annotool.cli.console import opened
from annotool.cli.options import PATH, folder_argument, library_option


@click.command(short_help="Bring in the work in another copy of the collection.")
@folder_argument
@click.argument("other", type=PATH)
@click.option("--dry-run", is_flag=True, help="Change nothing, and say what would happen.")
@library_option
def merge(folder: Path, other: Path, dry_run: bool, library: Path | None) -> None:
    """Add OTHER's decisions, boxes, done marks, vocabulary and history to FOLDER's catalog.

    OTHER is a collection's folder, a catalog file or a full backup, and is not changed. Where the
    two decided differently, the newer decision stands. The merge is one undo step.
    """
    from annotool.workspace.location import locate
    from annotool.workspace.merging.sources import find_other

    with ExitStack() as stack:
        if not locate(folder, library, widen=True).catalog.exists():
            find_other(other).read().close()  # A mistake should leave no catalog behind.
            if dry_run:
                library = Path(stack.enter_context(TemporaryDirectory()))
        with opened(folder, library, create=True, widen=True) as collection:
            collection.merge(other, dry_run=dry_run)
