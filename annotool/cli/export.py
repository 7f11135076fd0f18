"""`annotool export`."""

import sys
from pathlib import Path

import click

from annotool.cli.console import destination, opened, show
from annotool.cli.options import folder_argument, library_option, output_option

_ONE_FILE = ("csv", "xlsx", "pairs", "decisions", "keywords", "jsonl")
_WITH_THE_PHOTOS = ("xmp", "embedded")


@click.command(short_help="Write tags to a table, a backup, sidecars or the photos.")
@folder_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(_ONE_FILE + _WITH_THE_PHOTOS, case_sensitive=False),
    help="file,tags (the default); the same as a workbook, as is any table whose -o ends in "
    ".xlsx; file,tag,verdict,source; the same with date, confidence and "
    "author; a Lightroom keyword list; a full backup; "
    "sidecars; or keywords in the photos themselves, through ExifTool.",
)
@output_option
@click.option("--no-guesses", is_flag=True, help="Leave out the bulk accepts that nobody checked.")
@click.option("--dry-run", is_flag=True, help="For xmp and embedded: list the changes only.")
@click.option("--yes", is_flag=True, help="For embedded: do not ask before changing photos.")
@library_option
def export(
    folder: Path,
    form: str | None,
    output_file: Path | None,
    no_guesses: bool,
    dry_run: bool,
    yes: bool,
    library: Path | None,
) -> None:
    """Write FOLDER's tags to a table, a keyword list, a backup, sidecars or the photos."""
    if form in _WITH_THE_PHOTOS and output_file:
        raise click.UsageError(f"--format {form} writes beside or into the photos, not to -o.")
    if form not in _WITH_THE_PHOTOS and dry_run:
        raise click.UsageError("--dry-run goes with --format xmp or embedded.")
    if form == "xlsx":
        if not (output_file and output_file.suffix.lower() == ".xlsx"):
            raise click.UsageError("--format xlsx needs -o with a name that ends in .xlsx.")
        form = "csv"

    def confirm(changes: list[str]) -> bool:
        if dry_run or form == "embedded":
            show(changes)
        if form == "embedded" and changes and not (yes or dry_run):
            click.confirm("Change these files (--yes does so unasked)?", abort=True, err=True)
        return not dry_run

    with opened(folder, library) as collection:
        if form not in _WITH_THE_PHOTOS:
            collection.export(destination(output_file), form, guesses=not no_guesses)
        elif outcome := collection.export_keywords(
            embed=form == "embedded", guesses=not no_guesses, confirm=confirm
        ):
            sys.exit(1 if outcome.problems else 0)
