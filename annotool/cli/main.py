"""The command group. Command modules import their heavy parts only when they run."""

import errno
import os
import sys
from typing import Any

import click

from annotool import __version__
from annotool.cli.author import author
from annotool.cli.check import check
from annotool.cli.discover import discover
from annotool.cli.evaluate import evaluate
from annotool.cli.export import export
from annotool.cli.import_tags import import_tags
from annotool.cli.index import index
from annotool.cli.merge import merge
from annotool.cli.relink import relink
from annotool.cli.report import report
from annotool.cli.restore import restore
from annotool.cli.shortcut import shortcut
from annotool.cli.status import status
from annotool.cli.suggest import suggest
from annotool.cli.taught import save_taught, use_taught
from annotool.cli.window import window
from annotool.errors import AnnotoolError

_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


class _Commands(click.Group):
    """Opens the window when no command is named, and turns failures into one sentence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "--help", "-h", "--version"):
            # After a mistyped command, its arguments would draw the complaint instead.
            is_unknown = args and not args[0].startswith("-") and not os.path.lexists(args[0])
            args = ["window", *(args[:1] if is_unknown else args)]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except AnnotoolError as error:
            failure = str(error)
        except OSError as error:
            if error.errno in _CLOSED_PIPE and not error.filename:
                # The reader has had enough. What is left must not fail again as Python ends.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                raise click.exceptions.Exit(1) from None
            failure = f"{error.filename or 'The command failed'}: {error.strerror or error}."
        click.echo(failure, err=True)
        raise click.exceptions.Exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="annotool")
def commands() -> None:
    """Tag a photo collection by hand, with suggestions learned from every decision.

    Without a command, `annotool [FOLDER] [--features PATH]...` opens the window.
    """


for _command in (
    window,
    index,
    discover,
    suggest,
    import_tags,
    export,
    report,
    check,
    evaluate,
    status,
    merge,
    save_taught,
    use_taught,
    relink,
    restore,
    author,
    shortcut,
):
    commands.add_command(_command)
