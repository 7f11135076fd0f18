"""`annotool report`."""

from pathlib import Path

import click

from annotool.cli.console import destination, opened
from annotool.cli.options import folder_argument, library_option, output_option


@click.command(short_help="Write an HTML report on how complete each tag is.")
@folder_argument
@output_option
@library_option
def report(folder: Path, output_file: Path | None, library: Path | None) -> None:
    """Write one HTML page with each tag's state, counts, estimated precision and recall, and
    sample pictures. Private tags are left out.
    """
    with opened(folder, library) as collection:
        collection.report(destination(output_file))
