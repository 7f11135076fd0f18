"""`annotool author`."""

import click

from annotool.cli.console import show


@click.command(short_help="Show or set the name that your decisions carry.")
@click.argument("name", required=False)
def author(name: str | None) -> None:
    """Record your steps from now on under NAME, in every collection. "" takes the name away."""
    from annotool.workspace.author import read_author, write_author

    show([read_author() if name is None else write_author(name)])
