"""`annotool check`."""

from pathlib import Path

import click

from annotool.cli.console import destination, opened
from annotool.cli.options import folder_argument, library_option, output_option, tag_option


@click.command(short_help="List the decisions that the model doubts.")
@folder_argument
@tag_option
@output_option
@library_option
def check(
    folder: Path, tags: tuple[str, ...], output_file: Path | None, library: Path | None
) -> None:
    """Write the decisions that the model doubts as CSV: file,tag,verdict,confidence.

    The most doubtful come first. The confidence is that of a yes, predicted without the photo's
    own tags.
    """
    with opened(folder, library) as collection:
        collection.check(destination(output_file), tags=tags)
