"""`annotool restore`."""

from pathlib import Path

import click

from annotool.cli.console import say, show
from annotool.cli.options import PATH, folder_argument, library_option


@click.command(short_help="Bring back a backup of the catalog.")
@folder_argument
@click.option("--list", "only_list", is_flag=True, help="List the backups, and restore none.")
@click.option("--backup", type=PATH, metavar="NAME", help="Restore this one of the list.")
@library_option
def restore(folder: Path, only_list: bool, backup: Path | None, library: Path | None) -> None:
    """Put a backup of FOLDER's pictures in place of its catalog, which is kept beside it.

    By default that is the newest backup of the catalog that held the most work.
    """
    from annotool.workspace import restoring
    from annotool.workspace.location import locate

    location = locate(folder, library)
    if not only_list:
        say(restoring.restore(location, backup).messages())
        return
    found = restoring.find_backups(location)
    show(f"{b.path.stem}  {b}  {b.folder}" + "  (default)" * (b is found[0]) for b in found)
    say([] if found else [f"There is no backup of the photos in {location.root}."])
