"""`annotool import`."""

from pathlib import Path

import click

from annotool.cli.console import opened
from annotool.cli.options import PATH, folder_argument, library_option


@click.command("import", short_help="Take tags from a table, a keyword list or a backup.")
@folder_argument
@click.argument("file", type=PATH, required=False)
@click.option("--complete", is_flag=True, help="Mark the listed photos done for FILE's tags.")
@click.option("--overwrite", is_flag=True, help="Let FILE reverse your own decisions.")
@click.option("--dry-run", is_flag=True, help="Change nothing; list all that would be reported.")
@click.option("--folder-names", is_flag=True, help="Instead of FILE, take subfolders as tags.")
@click.option(
    "--file-column",
    "file_columns",
    multiple=True,
    metavar="NAME",
    help="The column that names the photos, by heading or number; repeat it for a split path.",
)
@click.option(
    "--tag-column",
    "tag_columns",
    multiple=True,
    metavar="NAME",
    help="A column of tags, or a 0/1 column for one tag; may be repeated.",
)
@click.option(
    "--separator",
    metavar="TEXT",
    help='What stands between the tags in a cell, such as "," or "|"; none if a cell is one tag.',
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
@library_option
def import_tags(
    folder: Path,
    file: Path | None,
    complete: bool,
    overwrite: bool,
    dry_run: bool,
    folder_names: bool,
    file_columns: tuple[str, ...],
    tag_columns: tuple[str, ...],
    separator: str | None,
    sheet: str | None,
    library: Path | None,
) -> None:
    """Take tags from a table (.csv, .xlsx), a keyword list (.txt), SKOS or a backup (.jsonl)."""
    if (file is None) != folder_names:
        raise click.UsageError("Give either FILE or --folder-names.")
    with opened(folder, library) as collection:
        collection.import_tags(
            file,
            complete=complete,
            overwrite=overwrite,
            dry_run=dry_run,
            folder_names=folder_names,
            file_columns=file_columns,
            tag_columns=tag_columns,
            separator="" if separator == "none" else separator,
            sheet=sheet,
        )
