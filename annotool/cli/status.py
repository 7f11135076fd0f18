"""`annotool status`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from annotool.cli.console import opened, show
from annotool.cli.options import folder_argument, library_option


@click.command(short_help="Count photos, tags and decisions.")
@folder_argument
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object.")
@library_option
def status(folder: Path, as_json: bool, library: Path | None) -> None:
    """Count FOLDER's photos, tags and decisions, and list the files that cannot be read."""
    with opened(folder, library) as collection:
        summary = collection.status()
    show([json.dumps(asdict(summary), indent=2) if as_json else summary.as_text()])
