"""`annotool discover`."""

from pathlib import Path

import click

from annotool.cli.console import destination, opened
from annotool.cli.options import folder_argument, library_option, output_option


@click.command(short_help="Propose tags for what is in the photos.")
@folder_argument
@output_option
@library_option
def discover(folder: Path, output_file: Path | None, library: Path | None) -> None:
    """Write the themes that have no tag yet as CSV: tag,file.

    The most useful come first, each with its photos, the most typical first. With `--encoder best`
    they are named from your imported keyword list, or else from everyday subjects.
    """
    with opened(folder, library) as collection:
        collection.discover(destination(output_file))
