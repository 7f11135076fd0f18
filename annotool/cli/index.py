"""`annotool index`."""

from pathlib import Path

import click

from annotool.cli.console import opened, progress_bars, say
from annotool.cli.options import PATH, features_option, folder_argument, library_option
from annotool.errors import AnnotoolError


@click.command(short_help="Scan a folder, and compute its features.")
@folder_argument
@features_option
@click.option(
    "--encoder",
    type=click.Choice(["none", "fast", "best"]),
    help="Learned features to compute; remembered. `fast` and `best` download a model once.",
)
@click.option(
    "--encoder-folder", type=PATH, metavar="DIR", help="Load the encoder's models from DIR."
)
@click.option("--forget-features", type=PATH, multiple=True, help="Stop using a --features PATH.")
@click.option("--view-off", multiple=True, metavar="NAME", help="Keep a view from the models.")
@click.option("--view-on", multiple=True, metavar="NAME", help="Switch a view on again.")
@library_option
def index(
    folder: Path,
    features: tuple[Path, ...],
    encoder: str | None,
    encoder_folder: Path | None,
    forget_features: tuple[Path, ...],
    view_off: tuple[str, ...],
    view_on: tuple[str, ...],
    library: Path | None,
) -> None:
    """Scan FOLDER, read its keywords, and compute the thumbnails and features that are missing."""
    from annotool.workspace.indexing import stages

    if encoder_folder and encoder in (None, "none"):
        raise click.UsageError("--encoder-folder needs --encoder fast or --encoder best.")
    # A mistyped folder should not be left with a catalog.
    if stages.is_photoless(folder, library):
        raise AnnotoolError(stages.no_photos(folder))
    with opened(folder, library, create=True) as workspace:
        if encoder:
            workspace.views.encoding.choose(encoder, encoder_folder)
        for path in forget_features:
            workspace.views.files.remove(path)
        for name in view_on:
            workspace.views.switch(name, on=True)
        with progress_bars() as report:
            outcome = stages.index_in_stages(workspace, report, features)
        say(outcome.news)
        # Only now, as the view may have come with this run.
        for name in view_off:
            workspace.views.switch(name, on=False)
        if features or forget_features or view_off or view_on:
            off = workspace.views.switched_off()
            names = [name + " (off)" * (name in off) for name in workspace.views.all_names()]
            say([f"Views: {'; '.join(names)}."])
    if outcome.problems:
        raise AnnotoolError("\n".join(outcome.problems))
