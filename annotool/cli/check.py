"""`annotool check`."""

from pathlib import Path

import click

from annotool.cli.console import catch_up, opened, output, progress_bars, say
from annotool.cli.options import folder_argument, library_option, output_option


@click.command(short_help="List the decisions that the model doubts.")
@folder_argument
@output_option
@library_option
def check(folder: Path, output_file: Path | None, library: Path | None) -> None:
    """Write the decisions that the model doubts as CSV: file,tag,verdict,confidence.

    The most doubtful come first. The confidence is that of a yes, predicted without the photo's
    own tags.
    """
    from annotool.workspace.curating.checking import doubted_decisions, write_doubts
    from annotool.workspace.learning.fitting import fit

    with (
        opened(folder, library) as workspace,
        output(output_file) as out,
        progress_bars() as report,
    ):
        catch_up(workspace, report)
        if not workspace.labels.vocabulary:
            say([f"There is nothing to check, because {folder} has no tags yet."])
        write_doubts(workspace, doubted_decisions(workspace, fit(workspace, report=report)), out)
