"""The exceptions that cross layers."""

from collections.abc import Iterator
from contextlib import contextmanager


class AnnotoolError(Exception):
    """A failure that the user can act on. Its text is one sentence with the file and the cause."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


class Unclear(AnnotoolError):
    """A file could be read in several ways. `remedy` names the options of the command."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause

    def __str__(self) -> str:
        return " ".join(self.args).strip()


@contextmanager
def os_errors_as(failure: str) -> Iterator[None]:
    """Turn an `OSError` in the block into an `AnnotoolError`: the failure, then its cause."""
    try:
        yield
    except OSError as error:
        raise AnnotoolError(f"{failure}: {error.strerror}.") from error
