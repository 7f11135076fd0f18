"""`annotool [FOLDER]`."""

from collections.abc import Callable
from pathlib import Path

import click

from annotool.cli.options import PATH, features_option, library_option
from annotool.errors import AnnotoolError


@click.command(hidden=True)
@click.argument("folder", type=PATH, required=False)
@features_option
@library_option
@click.pass_obj
def window(
    open_window: Callable[[Path | None, list[Path], Path | None], None],
    folder: Path | None,
    features: tuple[Path, ...],
    library: Path | None,
) -> None:
    """Open the window on FOLDER, or on the welcome screen."""
    if folder is None and (features or library):
        raise click.UsageError("--features and --library need a FOLDER.")
    if folder is not None and not folder.exists():
        raise AnnotoolError(f"{folder} is neither a folder nor a command; see `annotool --help`.")
    open_window(folder, list(features), library)
