"""Text files, and reading delimited text as spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from annotool.atomic import replacing
from annotool.errors import AnnotoolError

# Commas come last because they also occur inside cells, as decimal marks and in names.
SEPARATORS = "\t;,"
LEADING_LINES = 50
_SEPARATOR_HINT = re.compile(r'"?sep=([^"\r\n])"?[\s,;]*', re.IGNORECASE)


class Row(NamedTuple):
    """Trimmed cells, with the number of the line on which they end."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """An open table. `rows` is read as it goes, and includes any title and header."""

    separator: str
    rows: Iterator[Row]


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
def create_text(path: Path) -> Iterator[TextIO]:
    """Yield a UTF-8 file to write, which appears only if the block succeeds."""
    try:
        with (
            replacing(path) as draft,
            draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
        ):
            yield file
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be written: {error.strerror}.") from error


@contextmanager
def open_table(
    path: Path, max_bytes: int, is_header: Callable[[list[str]], bool] | None = None
) -> Iterator[Table]:
    """Open a table separated by tabs, semicolons or commas, leaving out its empty rows.

    The separator is the one that a first line `sep=;` names, else the one under which a leading
    row passes `is_header`, else the one that gives most leading rows the same width.
    """
    with open_text(path, max_bytes) as file:
        leading = list(islice(file, LEADING_LINES))
        if leading and (hint := _SEPARATOR_HINT.fullmatch(leading[0])):
            separator, leading[0] = hint[1], "\n"
        else:
            separator = max(SEPARATORS, key=lambda mark: _fit(leading, mark, is_header))
        yield Table(separator, _rows(path, chain(leading, file), separator))


def _fit(
    lines: list[str], separator: str, is_header: Callable[[list[str]], bool] | None
) -> tuple[int, int]:
    """Return the width of the header under a separator, and how many rows share a width."""
    header_width = 0
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if not header_width and is_header and is_header([cell.strip() for cell in cells]):
                header_width = len(cells)
            if len(cells) > 1:
                widths[len(cells)] += 1
    return header_width, max(widths.values(), default=0)


def _rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    # Without `strict`, one unclosed quote would swallow the rest of the file as a single cell.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last_line = 0
    try:
        for untrimmed in reader:
            last_line = reader.line_num
            if any(cells := list(map(str.strip, untrimmed))):
                yield Row(last_line, cells)
    except csv.Error as error:
        raise AnnotoolError(
            f"{path}, line {last_line + 1}: a quotation mark is out of place or a cell is too long "
            f"({error})."
        ) from error
