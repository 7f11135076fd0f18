"""`annotool suggest`."""

from pathlib import Path

import click

from annotool.cli.console import destination, opened
from annotool.cli.options import folder_argument, library_option, output_option, tag_option


@click.command(short_help="List the suggested tags, with confidences.")
@folder_argument
@click.option(
    "--model",
    type=click.Choice(["ogl", "context"]),
    help="By default the one chosen in the window, or else ogl.",
)
@click.option("--all", "everything", is_flag=True, help="Write every pair that is not decided.")
@tag_option
@output_option
@library_option
def suggest(
    folder: Path,
    model: str | None,
    everything: bool,
    tags: tuple[str, ...],
    output_file: Path | None,
    library: Path | None,
) -> None:
    """Write the suggested tags as CSV: file,tag,confidence."""
    with opened(folder, library) as collection:
        collection.suggest(destination(output_file), model=model, everything=everything, tags=tags)
