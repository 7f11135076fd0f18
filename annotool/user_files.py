"""Reading and writing the files that the user names, with a plain sentence for any failure."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO, cast

from annotool.atomic import replacing
from annotool.errors import AnnotoolError, os_errors_as
from annotool.media.formats import UNNAMED_SIGNATURES, medium_of
from annotool.spreadsheets import write_workbook

NOT_UTF8 = re.compile("[\udc80-\udcff]")
"""What other bytes turn into, in text that was opened for its `file_names`."""

_OWN_PICTURE = re.compile(rb"tEXtSoftware\0(annotool|Matplotlib)")


@contextmanager
def open_text(path: Path, max_bytes: int, *, file_names: bool = False) -> Iterator[TextIO]:
    """Open UTF-8 text. A failure to read it, also within the block, is an `AnnotoolError`.

    file_names: it is our own list of files, whose names may hold any bytes and line breaks.
    """
    errors, newline = ("surrogateescape", "") if file_names else (None, None)
    try:
        if path.stat().st_size > max_bytes:
            raise AnnotoolError(f"{path} is larger than the limit of {max_bytes >> 20:,} MB.")
        with path.open(encoding="utf-8-sig", errors=errors, newline=newline) as file:
            yield file
    except UnicodeDecodeError as error:
        raise not_utf8(path) from error
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error


def not_utf8(path: Path) -> AnnotoolError:
    return AnnotoolError(
        f"{path} is not UTF-8 text: save it again as UTF-8 (in a spreadsheet, as CSV UTF-8)."
    )


@contextmanager
def creating(path: Path, *, is_text: bool = False) -> Iterator[Path]:
    """Yield where to write a file, which appears at `path` only if the block succeeds.

    It never takes the place of a photo or a catalog.
    """
    with os_errors_as(f"{path} cannot be written"):
        _check_replaceable(path, is_text)
        with replacing(path) as draft:
            yield draft


@contextmanager
def create_text(path: Path) -> Iterator[TextIO]:
    """Yield a UTF-8 file to write, as `creating` does. A CSV table named .xlsx becomes one."""
    with creating(path, is_text=True) as draft:
        if path.suffix.lower() != ".xlsx":
            with draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
                yield file
            return
        with TemporaryFile("w+", encoding="utf-8", errors="surrogateescape", newline="") as table:
            yield cast(TextIO, table)
            table.seek(0)
            write_workbook(cast(TextIO, table), draft, path)


def _check_replaceable(path: Path, is_text: bool) -> None:
    target = path.resolve()
    name, head = target.name.lower(), b""
    if target.is_file():
        with target.open("rb") as file:
            head = file.read(1024)
    is_photo = bool(head) and (medium_of(name) or head.startswith(UNNAMED_SIGNATURES))
    is_in_library = (target.parent / "catalog.sqlite").is_file()
    if is_photo and (is_text or not _OWN_PICTURE.search(head)):
        kind = "a photo"
    elif head.startswith(b"SQLite format 3"):
        kind = "a catalog or another database"
    elif is_in_library and name.startswith(("catalog.sqlite", "folder.txt")):
        kind = "part of a catalog"
    elif is_text and head and name.endswith(".xmp"):
        kind = "a photo's sidecar"
    else:
        return
    raise AnnotoolError(f"{path} is {kind}, and is never overwritten: choose another name.")
