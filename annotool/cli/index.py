"""`annotool index`."""

from pathlib import Path

import click

from annotool.cli.console import opened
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
@click.option(
    "--pending",
    type=click.Choice(["keep", "accept"]),
    help="Settle all pending changes: keep your decisions, or accept what the files say.",
)
@click.option(
    "--iptc-code-page",
    metavar="NAME",
    help="The code page of IPTC text that is not UTF-8, such as cp1251; remembered.",
)
@click.option("--fetch", is_flag=True, help="Download the photos that are only in the cloud.")
@click.option(
    "--lock-vocabulary/--unlock-vocabulary",
    "lock",
    default=None,
    help="Keep tables, files and typing from adding tags; remembered.",
)
@library_option
def index(
    folder: Path,
    features: tuple[Path, ...],
    encoder: str | None,
    encoder_folder: Path | None,
    forget_features: tuple[Path, ...],
    view_off: tuple[str, ...],
    view_on: tuple[str, ...],
    pending: str | None,
    lock: bool | None,
    iptc_code_page: str | None,
    fetch: bool,
    library: Path | None,
) -> None:
    """Scan FOLDER, read its keywords, and compute the thumbnails and features that are missing."""
    from annotool.workspace.indexing import stages

    if encoder_folder and encoder in (None, "none"):
        raise click.UsageError("--encoder-folder needs --encoder fast or --encoder best.")
    # A mistyped folder should not be left with a catalog.
    if stages.is_photoless(folder, library):
        raise AnnotoolError(stages.no_photos(folder))
    with opened(folder, library, create=True) as collection:
        if lock is not None:
            collection.lock_vocabulary(lock)
        collection.index(
            features,
            encoder,
            encoder_folder=encoder_folder,
            forget_features=forget_features,
            view_off=view_off,
            view_on=view_on,
            pending=pending,
            iptc_code_page=iptc_code_page,
            fetch=fetch,
        )
