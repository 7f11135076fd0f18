"""`annotool suggest`."""

from dataclasses import replace
from pathlib import Path

import click

from annotool.cli.console import catch_up, opened, output, progress_bars, say
from annotool.cli.options import folder_argument, library_option, output_option


@click.command(short_help="List the suggested tags, with confidences.")
@folder_argument
@click.option(
    "--model",
    type=click.Choice(["ogl", "context"]),
    help="By default the one chosen in the window, or else ogl.",
)
@click.option("--all", "everything", is_flag=True, help="Write every pair that is not decided.")
@output_option
@library_option
def suggest(
    folder: Path,
    model: str | None,
    everything: bool,
    output_file: Path | None,
    library: Path | None,
) -> None:
    """Write the suggested tags as CSV: file,tag,confidence."""
    from annotool.workspace.learning.fitting import fit
    from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
    from annotool.workspace.learning.suggesting import write_suggestions

    with (
        opened(folder, library) as workspace,
        output(output_file) as out,
        progress_bars() as report,
    ):
        settings = ModelSettings.load(workspace.catalog.settings)
        settings = replace(settings, kind=ModelKind(model or settings.kind))
        catch_up(workspace, report)
        if not workspace.labels.vocabulary:
            say([f"There is nothing to suggest, because {folder} has no tags yet."])
        write_suggestions(workspace, fit(workspace, settings, report), out, everything, report)
