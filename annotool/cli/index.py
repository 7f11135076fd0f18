"""`annotool index`."""

from pathlib import Path

import click

from annotool.cli.console import opened, progress_bars, say
from annotool.cli.options import features_option, folder_argument, library_option
from annotool.errors import AnnotoolError


@click.command()
@folder_argument
@features_option
@click.option(
    "--encoder",
    type=click.Choice(["none", "fast", "best"]),
    help="Learned features to compute; remembered. `fast` and `best` download a model once.",
)
@library_option
def index(
    folder: Path, features: tuple[Path, ...], encoder: str | None, library: Path | None
) -> None:
    """Scan FOLDER, read its keywords, and compute the thumbnails and features that are missing."""
    from annotool.media.scan import scan
    from annotool.workspace import indexing
    from annotool.workspace.location import locate

    # A mistyped folder should not be left with a catalog.
    if not locate(folder, library).catalog.exists() and not scan(folder).stamps:
        raise AnnotoolError(indexing.no_photos(folder))
    with opened(folder, library, create=True) as workspace:
        if encoder:
            workspace.views.encoding.choose(encoder)
        with progress_bars() as report:
            outcome = indexing.index_in_stages(workspace, report, features)
        say(outcome.notes)
    if outcome.problems:
        raise AnnotoolError("\n".join(outcome.problems))
