"""`annotool export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotool.cli.console import opened, output, progress_bars, say
from annotool.cli.options import folder_argument, library_option, output_option

if TYPE_CHECKING:
    from annotool.workspace.workspace import Workspace

_ONE_FILE = ("csv", "pairs", "keywords", "jsonl")
_WITH_THE_PHOTOS = ("xmp", "embedded")


@click.command(short_help="Write tags to a table, a backup, sidecars or the photos.")
@folder_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(_ONE_FILE + _WITH_THE_PHOTOS, case_sensitive=False),
    help="file,tags (the default); file,tag,verdict; a Lightroom keyword list; a full backup; "
    "sidecars; or keywords in the photos themselves, through ExifTool.",
)
@output_option
@click.option("--dry-run", is_flag=True, help="For xmp and embedded: list the changes only.")
@click.option("--yes", is_flag=True, help="For embedded: do not ask before changing photos.")
@library_option
def export(
    folder: Path,
    form: str | None,
    output_file: Path | None,
    dry_run: bool,
    yes: bool,
    library: Path | None,
) -> None:
    """Write FOLDER's tags to a table, a keyword list, a backup, sidecars or the photos."""
    if form in _WITH_THE_PHOTOS and output_file:
        raise click.UsageError(f"--format {form} writes beside or into the photos, not to -o.")
    if form not in _WITH_THE_PHOTOS and dry_run:
        raise click.UsageError("--dry-run goes with --format xmp or embedded.")
    if form is None:
        form = "jsonl" if output_file and output_file.suffix.lower() == ".jsonl" else "csv"
    from annotool.workspace.transfer import exporting

    with opened(folder, library) as workspace:
        if form in _WITH_THE_PHOTOS:
            _write_keywords(workspace, form == "embedded", dry_run, yes)
        else:
            with output(output_file) as out:
                exporting.export(workspace, out, exporting.Format(form))


def _write_keywords(workspace: "Workspace", embed: bool, dry_run: bool, yes: bool) -> None:
    from annotool.workspace.transfer import sidecars

    with progress_bars() as report:
        plan = sidecars.plan_writing(workspace, None, report, embed=embed)
    say(plan.notes)
    if dry_run or embed:
        with output(None) as out:
            out.writelines(f"{sidecars.describe(workspace, change)}\n" for change in plan.changes)
            out.flush()
    say([plan.summary()])
    if plan.is_first and plan.changes and not embed:
        say([sidecars.LIGHTROOM_CAVEAT])
    if dry_run or not (plan.changes or plan.problems):
        say(plan.problems)
        return
    if embed and plan.changes and not yes:
        click.confirm("Change these files (--yes does so unasked)?", abort=True, err=True)
    with progress_bars() as report:
        outcome = sidecars.write_keywords(workspace, plan, report)
    say(outcome.messages())
    if outcome.problems:
        sys.exit(1)
