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
@library_option
def import_tags(
    folder: Path,
    file: Path | None,
    complete: bool,
    overwrite: bool,
    dry_run: bool,
    folder_names: bool,
    library: Path | None,
) -> None:
    """Take tags from a table, a Lightroom keyword list (.txt) or a backup (.jsonl)."""
    if (file is None) != folder_names:
        raise click.UsageError("Give either FILE or --folder-names.")
    with opened(folder, library) as collection:
        collection.import_tags(
            file, complete=complete, overwrite=overwrite, dry_run=dry_run, folder_names=folder_names
        )
