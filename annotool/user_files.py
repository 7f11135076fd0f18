"""Reading and writing the files that the user names, with a plain sentence for any failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from annotool.atomic import replacing
from annotool.errors import AnnotoolError


@contextmanager
def open_text(path: Path, max_bytes: int) -> Iterator[TextIO]:
    """Open UTF-8 text. A failure to read it, also within the block, is an `AnnotoolError`."""
    try:
        if path.stat().st_size > max_bytes:
            raise AnnotoolError(f"{path} is larger than the limit of {max_bytes >> 20:,} MB.")
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise AnnotoolError(
            f"{path} is not UTF-8 text: save it again as UTF-8 (in a spreadsheet, as CSV UTF-8)."
        ) from error
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """Yield where to write a file, which appears at `path` only if the block succeeds."""
    try:
        with replacing(path) as draft:
            yield draft
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be written: {error.strerror}.") from error


@contextmanager
def create_text(path: Path) -> Iterator[TextIO]:
    """Yield a UTF-8 file to write, as `creating` does."""
    with (
        creating(path) as draft,
        draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        yield file
