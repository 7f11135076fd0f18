"""`annotool relink`."""

from pathlib import Path

import click

from annotool.cli.console import opened, show
from annotool.cli.options import folder_argument, library_option


@click.command(short_help="Say which files show the pictures of missing photos.")
@folder_argument
@click.option(
    "--same", multiple=True, metavar="FILE", help="Move the missing photo's tags to FILE."
)
@click.option("--different", multiple=True, metavar="FILE", help="FILE is another picture.")
@click.option("--all-same", is_flag=True, help="Say yes to all the questions.")
@library_option
def relink(
    folder: Path,
    same: tuple[str, ...],
    different: tuple[str, ...],
    all_same: bool,
    library: Path | None,
) -> None:
    """List the files that `index` could not tell from a missing photo, or answer for them."""
    with opened(folder, library) as collection:
        questions = collection.relink(same, different)
        if all_same:
            questions = collection.relink([question.file for question in questions])
        show(questions)
