"""Reading tables as spreadsheets save them: delimited text, or a sheet of a workbook."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from annotool.errors import AnnotoolError, Unclear
from annotool.spreadsheets import WORKBOOK_SUFFIXES, open_workbook
from annotool.user_files import open_text

IsHeader: TypeAlias = Callable[[list[str]], bool]

LEADING_LINES = 50
# Commas come last because they also occur inside cells, as decimal marks and in names.
_SEPARATORS = "\t;,"
_SEPARATOR_HINT = re.compile(r'"?sep=([^"\r\n])"?[\s,;]*', re.IGNORECASE)
_OWN_HEADER = re.compile(r"file,tags?(,[a-z]+)*\s*")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


class Row(NamedTuple):
    """Trimmed cells, with the number of the line on which they end."""

    line: int
    cells: list[str]
    untrimmed: list[str] | None = None
    """Only where the table is as annotool writes it, in which a name may begin with a space."""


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
    is_header: IsHeader | None = None,
    *,
    spaces: bool = False,
    sheet: str | None = None,
) -> Iterator[Table]:
    """Open a workbook, or text separated by tabs, semicolons or commas, without its empty rows.

    The separator is the one that a first line `sep=;` names, else the one under which the earliest
    row passes `is_header`, else the one that gives most leading rows the same width. With `spaces`,
    a table in which most rows have none of them is split at white space.
    """
    if path.suffix.lower() in _OTHER_SPREADSHEETS:
        raise AnnotoolError(f"{path} is in a format that is not read: save it as .xlsx or CSV.")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        with open_workbook(path, max_bytes) as sheets:
            yield _choose_sheet(path, sheets, sheet, is_header)
        return
    is_own = _has_own_header(path)
    with open_text(path, max_bytes, file_names=is_own) as file:
        leading = list(islice(file, LEADING_LINES))
        filled = [line.strip() for line in leading if line.strip()]
        if spaces and 2 * sum(bool(set(line) & set(_SEPARATORS)) for line in filled) <= len(filled):
            numbered = enumerate(chain(leading, file), 1)
            yield Table(" ", (Row(at, cells) for at, line in numbered if (cells := line.split())))
            return
        if leading and (hint := _SEPARATOR_HINT.fullmatch(leading[0])):
            separator, leading[0] = hint[1], "\n"
        else:
            separator = max(
                "," if is_own else _SEPARATORS, key=lambda s: _fit(leading, s, is_header)
            )
        has_header = _fit(leading, separator, is_header)[1] > 0
        yield Table(separator, _rows(path, chain(leading, file), separator, is_own), has_header)


def _has_own_header(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return bool(_OWN_HEADER.fullmatch(file.readline(200).decode("latin-1")))
    return False


def _choose_sheet(
    path: Path, sheets: dict[str, Iterator[list[str]]], name: str | None, is_header: IsHeader | None
) -> Table:
    """Take the sheet that was named, or else the only one that can be meant."""
    tables = {}
    for title, cells in sheets.items():
        numbered = (_row(at, each, True) for at, each in enumerate(cells, 1))
        rows = (row for row in numbered if any(row.cells))
        if name is None or title.casefold() == name.casefold():
            leading = list(islice(rows, LEADING_LINES))
            has_header = bool(is_header and any(is_header(row.cells) for row in leading))
            if leading or name:
                tables[title] = Table("", chain(leading, rows), has_header)
    fitting = [title for title, table in tables.items() if table.has_header] or list(tables)
    if len(fitting) > 1 or (name and not fitting):
        raise Unclear(
            f"{path} has the sheets {', '.join(fitting or sheets)}.",
            "Choose one with --sheet." if is_header else "Save the one that is meant by itself.",
        )
    return tables[fitting[0]] if fitting else Table("", iter(()))


def _fit(lines: list[str], separator: str, is_header: IsHeader | None) -> tuple[int, int, int]:
    """Return how early the header is under a separator, its width, and how many rows share one."""
    header = -LEADING_LINES, 0
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for at, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)):
            if not header[1] and is_header and is_header([cell.strip() for cell in cells]):
                header = -at, len(cells)
            if len(cells) > 1:
                widths[len(cells)] += 1
    return *header, max(widths.values(), default=0)


def _rows(path: Path, lines: Iterable[str], separator: str, is_own: bool) -> Iterator[Row]:
    # Without `strict`, one unclosed quote would swallow the rest of the file as a single cell.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last_line = 0
    try:
        for cells in reader:
            last_line = reader.line_num
            if any((row := _row(last_line, cells, is_own)).cells):
                yield row
    except csv.Error as error:
        raise AnnotoolError(
            f"{path}, line {last_line + 1}: a quotation mark is out of place or a cell is too long "
            f"({error})."
        ) from error


def _row(line: int, cells: list[str], is_own: bool) -> Row:
    return Row(line, list(map(str.strip, cells)), cells if is_own else None)
