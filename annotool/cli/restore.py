"""`annotool restore`."""

from pathlib import Path

import click

from annotool.cli.console import say
from annotool.cli.options import folder_argument, library_option


@click.command(short_help="Bring back the newest backup of the catalog.")
@folder_argument
@library_option
def restore(folder: Path, library: Path | None) -> None:
    """Put the newest backup in place of FOLDER's catalog, which is kept beside it."""
    from annotool.workspace.location import locate

    location = locate(folder, library)
    say([f"Restored {location.catalog} from {location.backups.restore()}."])
