"""`annotool save-taught` and `annotool use-taught`."""

from pathlib import Path

import click

from annotool.cli.console import destination, opened
from annotool.cli.options import PATH, folder_argument, library_option, output_option

_tag_option = click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Only this tag; may be repeated."
)


@click.command("save-taught", short_help="Save what tags have learned, for another collection.")
@folder_argument
@_tag_option
@output_option
@library_option
def save_taught(
    folder: Path, tags: tuple[str, ...], output_file: Path | None, library: Path | None
) -> None:
    """Write FOLDER's tags, with their settings and what they have learned, to one file.

    It holds no pictures, paths or private tags.
    """
    with opened(folder, library) as collection:
        collection.save_taught(destination(output_file), tags=tags)


@click.command("use-taught", short_help="Take tags with what they learned in another collection.")
@folder_argument
@click.argument("source", type=PATH)
@_tag_option
@library_option
def use_taught(folder: Path, source: Path, tags: tuple[str, ...], library: Path | None) -> None:
    """Give FOLDER the tags in SOURCE: a file from save-taught, or another collection's folder.

    They are suggested at once, and FOLDER's own decisions take over as they arrive.
    """
    with opened(folder, library) as collection:
        collection.use_taught(source, tags=tags)
