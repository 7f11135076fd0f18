"""Feature tables in text: delimited as spreadsheets save them, or separated by white space."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from annotool.arrays import FloatArray
from annotool.delimited import LEADING_LINES, Row, open_table
from annotool.errors import AnnotoolError
from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import (
    MAX_FILE_BYTES,
    Features,
    Matrix,
    as_rows,
    check_size,
)

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_TOO_MANY_TO_DIFFER_BY_CHANCE = 10
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SHEET_COLUMN = re.compile(r"|index|unnamed: 0|#", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    """What each column of a table holds."""

    header: list[str]
    name_column: int | None
    number_columns: list[int]
    decimal_comma: bool


def read_table(path: Path) -> Features:
    """Read a table of numbers, with or without a header and a column of file names."""
    with open_table(path, MAX_FILE_BYTES, spaces=True) as table:
        rows = table.rows
        header, leading = _split_header(list(islice(rows, LEADING_LINES)))
        # annotool's own tables of suggestions may lie beside feature files.
        if not leading or {"tag", "confidence"} <= set(header):
            return Features()
        layout = _find_layout(path, header, leading)
        if not layout.number_columns:
            return Features()
        names, numbers = [], []
        for row in chain(leading, rows):
            if row.cells == header or _is_remark(row, layout):
                continue
            numbers.append(_parse(path, row, layout))
            check_size(path, (len(numbers), len(layout.number_columns)))
            if layout.name_column is not None:
                names.append(row.cells[layout.name_column])
    return _sort_out(path, layout, as_rows(np.array(numbers)), names)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the header, if there is one, and the rows of data, leaving out any title."""
    counts = [sum(map(is_number, row.cells)) for row in rows]
    usual = Counter(count for count in reversed(counts) if count).most_common(1)
    if not usual:
        return [], []
    for first, row in enumerate(rows):
        if 2 * counts[first] > usual[0][0] and row.cells[0] != "#" and not _is_header(row.cells):
            break
    else:
        return [], []
    filled = sum(map(bool, rows[first].cells))
    for index in reversed(range(first)):
        cells = rows[index].cells
        is_text = not any(is_number(cell) or cell.casefold() in _MISSING - {""} for cell in cells)
        if _is_header(cells) or (
            is_text and sum(map(bool, cells)) >= max(filled - 1, min(filled, 2))
        ):
            return cells, rows[index + 1 :]
    return [], rows[first:]


def _is_header(cells: list[str]) -> bool:
    """Return whether a row names a file column, or only numbers the columns from zero."""
    if len(cells) > 1 and any(map(naming.names_rows, cells)):
        return True
    numbered = cells if cells[0] else cells[1:]
    return len(cells) > 2 and naming.counts_rows(numbered)


def _find_layout(path: Path, header: list[str], rows: list[Row]) -> _Layout:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if header[:1] == ["#"] and len(header) == width + 1:
        header = header[1:]
    elif header and len(header) == width - 1 and not any(map(naming.names_rows, header)):
        header = ["", *header]  # R writes no heading over its row names.
    headings = [*header, *[""] * width][:width]
    full_rows = [row.cells for row in rows if len(row.cells) == width]
    columns = [
        [cell for cell in column if cell.casefold() not in _MISSING]
        for column in zip(*full_rows, strict=True)
    ]
    text = [
        index for index, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) < len(cells)
    ]
    named = [index for index, heading in enumerate(headings) if naming.names_rows(heading)]
    unlabelled = [index for index in text if not naming.is_label(headings[index])]
    # Text with file extensions is the surest sign, then a heading such as "file".
    name_column = min(
        named + unlabelled,
        key=lambda index: (
            not (index in text and "." in columns[index][0]),
            index not in named,
            index not in text,
        ),
        default=None,
    )
    if name_column is None and _opens_with_photo_numbers(header, columns):
        name_column = 0
    left_out = {*text, *named, name_column}
    if header and _SHEET_COLUMN.fullmatch(headings[0]):
        left_out.add(0)
    numbers = [
        index
        for index in range(width)
        if index not in left_out and (columns[index] or headings[index] or index < width - 1)
    ]
    cells = [cell for index in numbers for cell in columns[index]]
    return _Layout(headings, name_column, numbers, _has_decimal_comma(path, cells))


def _opens_with_photo_numbers(header: list[str], columns: list[list[str]]) -> bool:
    """Return whether an unheaded first column holds names such as 1001, and no feature."""
    first = columns[0]
    if not all(map(str.isdecimal, first)) or len(set(first)) < len(first):
        return False
    if naming.counts_rows(first) or naming.counts_rows(["0", *first]):
        return False
    if header:
        return _SHEET_COLUMN.fullmatch(header[0]) is not None
    has_fractions = any(not cell.isdecimal() for column in columns[1:] for cell in column)
    return has_fractions and len(first) >= _TOO_MANY_TO_DIFFER_BY_CHANCE


def _has_decimal_comma(path: Path, cells: list[str]) -> bool:
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)):
        raise AnnotoolError(
            f"{path}: the comma in {with_comma[0]} may mark decimals or thousands; "
            "save the numbers with a decimal point and no thousands separator."
        )
    return len(with_comma) > sum("." in cell for cell in cells)


def _is_remark(row: Row, layout: _Layout) -> bool:
    """Return whether a row is a lone piece of text, such as a footer."""
    return layout.name_column is not None and len(row.cells) == 1


def _parse(path: Path, row: Row, layout: _Layout) -> FloatArray:
    width = len(layout.header)
    needed = max(layout.number_columns[-1], layout.name_column or 0) + 1
    if len(row.cells) < needed or any(row.cells[width:]):
        raise AnnotoolError(
            f"{path}, line {row.line}: other rows have {width:,} cells, and this one has "
            f"{len(row.cells):,}."
        )
    cells = [row.cells[index] for index in layout.number_columns]
    if not layout.decimal_comma:
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            pass
    return np.array([_parse_cell(path, row.line, cell, layout.decimal_comma) for cell in cells])


def _parse_cell(path: Path, line: int, cell: str, decimal_comma: bool) -> float:
    if cell.casefold() in _MISSING:
        return np.nan
    if not is_number(cell) or ("." if decimal_comma else ",") in cell:
        raise AnnotoolError(
            f"{path}, line {line}: '{cell[:40]}' is not a number "
            f"with a decimal {'comma' if decimal_comma else 'point'}."
        )
    return float(cell.replace(",", ".").replace("−", "-"))


def _sort_out(path: Path, layout: _Layout, values: FloatArray, names: list[str]) -> Features:
    """Tell the columns of features from those of labels."""
    row_names = None
    if layout.name_column is not None:
        row_names = naming.as_row_names(layout.header[layout.name_column], names)
    headings = [layout.header[index] for index in layout.number_columns]
    # Beside a column x, a column y is a coordinate.
    has_x = "x" in map(str.casefold, headings)
    is_label = np.array(
        [naming.is_label(name) and not (has_x and name.casefold() == "y") for name in headings]
    ) | naming.is_label(path.stem)
    found = Features()
    if is_label.any():
        name = path.stem if is_label.all() else headings[int(is_label.argmax())]
        found.labels.append(Matrix(name, values[:, is_label], row_names, path))
    if not is_label.all():
        kept = values[:, ~is_label] if is_label.any() else values
        found.views.append(Matrix(path.stem, kept, row_names, path))
    used = {*layout.number_columns, layout.name_column}
    for index, heading in enumerate(layout.header):
        if heading and index not in used:
            found.notes.append(f"{path}: skipped the column '{heading}', which holds no features.")
    return found
