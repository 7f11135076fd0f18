"""Reading delimited text as spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from annotool.errors import AnnotoolError
from annotool.user_files import open_text

# Commas come last because they also occur inside cells, as decimal marks and in names.
_SEPARATORS = "\t;,"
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
    has_header: bool = False


@contextmanager
def open_table(
    path: Path,
    max_bytes: int,
    is_header: Callable[[list[str]], bool] | None = None,
    *,
    spaces: bool = False,
) -> Iterator[Table]:
    """Open a table separated by tabs, semicolons or commas, leaving out its empty rows.

    The separator is the one that a first line `sep=;` names, else the one under which a leading
    row passes `is_header`, else the one that gives most leading rows the same width. With `spaces`,
    a table in which most rows have none of them is split at white space.
    """
    with open_text(path, max_bytes) as file:
        leading = list(islice(file, LEADING_LINES))
        filled = [line.strip() for line in leading if line.strip()]
        if spaces and 2 * sum(bool(set(line) & set(_SEPARATORS)) for line in filled) <= len(filled):
            numbered = enumerate(chain(leading, file), 1)
            yield Table(" ", (Row(at, cells) for at, line in numbered if (cells := line.split())))
            return
        if leading and (hint := _SEPARATOR_HINT.fullmatch(leading[0])):
            separator, leading[0] = hint[1], "\n"
        else:
            separator = max(_SEPARATORS, key=lambda mark: _fit(leading, mark, is_header))
        has_header = _fit(leading, separator, is_header)[0] > 0
        yield Table(separator, _rows(path, chain(leading, file), separator), has_header)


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
