"""Excel workbooks, and keeping text from being taken for a formula."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any, TextIO

from annotool.errors import AnnotoolError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

# A name that itself begins with apostrophes and a formula sign is guarded too, so that removing
# one apostrophe always gives back what was written. Some spreadsheets honour full-width signs.
_FORMULA = re.compile(r"'*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]")
_MOST_ROWS, _LONGEST_CELL = 1_048_576, 32_767
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}_)")


def guard(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """Undo `guard`. An apostrophe that belongs to the name, as in `'s-Hertogenbosch`, stays."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@contextmanager
def open_workbook(path: Path, max_bytes: int) -> Iterator[dict[str, Iterator[list[str]]]]:
    """Yield the rows of each sheet that is not hidden, with the cells as the sheet shows them.

    A merged cell stands in each row that it spans, in its first column.
    """
    import openpyxl

    with _explaining(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise AnnotoolError(f"{path} unpacks to over the limit of {max_bytes >> 20:,} MB.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    with closing(book):
        shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        yield {sheet.title: _rows(path, sheet) for sheet in shown}


def write_workbook(table: TextIO, draft: Path, path: Path) -> None:
    """Save one of our CSV tables at `draft`, with all but confidences as text. `path` names it."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    if not re.fullmatch(r"\w+(,\w+)+\s*", first := table.readline()):
        raise AnnotoolError(f"{path} cannot be written: only a table can be a workbook.")
    header, book = first.strip().split(","), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("annotool")
    sheet.freeze_panes = "A2"
    for letter in "AB":
        sheet.column_dimensions[letter].width = 40

    def text_cell(text: str) -> Any:
        shown = text if text.startswith("''") else unguard(text)
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda char: f"_x{ord(char[0]):04X}_", shown))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    sheet.append(header)
    is_number = [name == "confidence" for name in header]
    for count, cells in enumerate(csv.reader(table), 2):
        if count > _MOST_ROWS or max(map(len, cells)) > _LONGEST_CELL:
            sheet.close()
            raise AnnotoolError(
                f"{path} cannot be written: a sheet holds {_MOST_ROWS:,} rows, and "
                f"{_LONGEST_CELL:,} characters in a cell. Write a .csv file."
            )
        kinds = zip(cells, is_number, strict=True)
        sheet.append([(float if number else text_cell)(c) if c else None for c, number in kinds])
    book.save(draft)


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    with _explaining(path):
        merged = _merged_down(sheet)
        carried: dict[int, tuple[int, str]] = {}
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = list(map(_shown, row))
            for column, last in merged.get(number, ()):
                carried[column] = last, cells[column] if column < len(cells) else ""
            for column, (last, text) in list(carried.items()):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
                if last == number:
                    del carried[column]
            yield cells


def _merged_down(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Return the column (from 0) and last row of each cell that spans rows, by its first row.

    They are listed after the cells, and openpyxl gives them only for a sheet held in memory.
    """
    from openpyxl.utils import column_index_from_string

    merged: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as source:
        unfinished = b""
        while block := source.read(1 << 20):
            text, bracket, rest = (unfinished + block).rpartition(b"<")
            unfinished = bracket + rest[:100]
            for letters, first, last in _MERGED.findall(text):
                if int(last) > int(first):
                    column = column_index_from_string(letters.decode()) - 1
                    merged.setdefault(int(first), []).append((column, int(last)))
    return merged


def _shown(cell: Any) -> str:
    """The number 7 may be shown as 007, and 1975.1 as the accession number 1975.10."""
    value = None if cell.data_type == "e" else cell.value  # An error, such as #N/A or #REF!.
    if value is None or isinstance(value, str):
        return re.sub(r"_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), value or "")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if digits := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format):
        places = len(digits[2] or "")
        if round(value, places) == value:
            return f"{value:0{len(digits[0])}.{places}f}"
    return str(value).removesuffix(".0")


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except AnnotoolError:
        raise
    # The library answers damage with any kind of exception.
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error
        raise AnnotoolError(
            f"{path} is damaged, has a password, or is not an Excel workbook."
        ) from error
