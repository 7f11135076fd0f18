"""Reading a table of tags: a column of tags, a row for each pair, or a 0/1 column for each tag."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from annotool.delimited import LEADING_LINES, Row, open_table
from annotool.errors import AnnotoolError, Unclear
from annotool.exchange.limits import MAX_TABLE_BYTES, check_size, check_tag
from annotool.exchange.records import Records, TagRecord
from annotool.exchange.spelling import parse_tags
from annotool.exchange.table_columns import (
    FILE,
    TAGS,
    Closeness,
    TableLayout,
    columns_called,
    file_columns,
    file_name,
    named_columns,
    plain,
)
from annotool.exchange.tag_cells import doubtful_cell, tags_in_cell
from annotool.media.formats import medium_of
from annotool.spreadsheets import unguard
from annotool.terms import Source, TagPath, Verdict, path_key
from annotool.user_files import NOT_UTF8, not_utf8

_ONE_TAG = ("tag", "keyword", "label", "class")
_VERDICT = ("verdict", "decision")
_CONFIDENCE = ("confidence", "probability", "score")
_GUESS = ("threshold", "guess")
_YES = re.compile(r"yes|y|true|x|\+?1([.,]0+)?(e[+-]?0+)?", re.IGNORECASE)
_NO = re.compile(r"no|n|false|0([.,]0+)?(e[+-]?0+)?", re.IGNORECASE)
_BLANK = re.compile(r"|nan|na|#?n/a", re.IGNORECASE)
_FRACTION = re.compile(r"0?[.,]0*[1-9]\d*|[1-9][\d.,]*e-0*[1-9]\d*|[\d.,]+ ?%", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"(.*[\W_])?id|index|annotator|rating|stars|count|flag|pick", re.IGNORECASE
)
_AS_IT_SAYS = TableLayout()
_SAMPLE_ROWS = 500


def read_table(
    path: Path, layout: TableLayout = _AS_IT_SAYS, fit: Closeness | None = None
) -> Records:
    """Read a table of tags. One of suggestions is refused, as is one that could be misread."""
    with open_table(path, MAX_TABLE_BYTES, layout.is_header, sheet=layout.sheet) as table:
        leading = list(islice(table.rows, LEADING_LINES))
        header, below = _split_header(leading, layout)
        reading = _RowReader(path, header, table.separator, layout)
        return reading.read(chain(below, table.rows), fit)


def read_headings(path: Path, sheet: str | None = None) -> list[str]:
    """Return what the curator may call each column of a table: its heading, or its number."""
    with open_table(path, MAX_TABLE_BYTES, _AS_IT_SAYS.is_header, sheet=sheet) as table:
        header, _ = _split_header(list(islice(table.rows, LEADING_LINES)), _AS_IT_SAYS)
    return _headings(header)


def has_header(path: Path) -> bool:
    """Tell a table from other text."""
    with open_table(path, MAX_TABLE_BYTES, _AS_IT_SAYS.is_header) as table:
        return table.has_header


def _split_header(rows: list[Row], layout: TableLayout) -> tuple[list[str], list[Row]]:
    """Return the headings, blank if the table begins with a photo, and the rows below."""
    width = max((sum(map(bool, row.cells)) for row in rows), default=0)
    fits = layout.is_header
    for is_header in (fits, lambda cells: sum(map(bool, cells)) >= min(width, 3)):
        for at, row in enumerate(rows):
            if is_header is not fits and len(row.cells) > 1 and any(map(medium_of, row.cells)):
                return [""] * max(len(row.cells) for row in rows), rows[at:]
            if is_header(row.cells):
                last = max(column for column, cell in enumerate(row.cells) if cell)
                return row.cells[: last + 1], rows[at + 1 :]
    return [], []


def _headings(header: list[str]) -> list[str]:
    return [heading or str(number) for number, heading in enumerate(header, 1)]


class _RowReader:
    """One pass over the rows below a header."""

    def __init__(self, path: Path, header: list[str], separator: str, layout: TableLayout) -> None:
        self._path = path
        self._header = header
        self._separator = separator
        self._layout = layout
        self._files: dict[str, int] = {}
        self._tags: dict[TagPath, tuple[int, TagPath]] = {}
        self._tags_in_cell: dict[int, dict[str, list[int]]] = defaultdict(dict)
        self._decisions = array("i")
        self._has_confidences = False
        self._notes: list[str] = []
        if NOT_UTF8.search("".join(header)):
            raise not_utf8(path)
        try:
            self._file_columns = named_columns(header, layout.file_columns)
            self._tag_columns = named_columns(header, layout.tag_columns)
        except KeyError as error:
            raise self._unclear(f"has no column “{error.args[0]}”") from None
        if not (self._file_columns or layout.is_header(header)):
            raise self._unclear("has no header row with a column named file and a column of tags")
        self._tag_columns = self._tag_columns or columns_called(header, TAGS)
        names = {plain(header[column]) for column in self._tag_columns}
        self._is_own = bool(columns_called(header, ["file"])) and names <= {"tags", "tag"}

    def read(self, rows: Iterator[Row], fit: Closeness | None) -> Records:
        header, tag_columns = self._header, self._tag_columns
        rows = self._fitted(rows, tags_come_last=len(header) - 1 in tag_columns)
        first_rows = list(islice(rows, _SAMPLE_ROWS))
        if not self._file_columns:
            cells = [row.cells for row in first_rows]
            self._file_columns = file_columns(header, cells, fit)
        samples = {
            column: [row.cells[column] for row in first_rows if row.cells[column]]
            for column, name in enumerate(header)
            if column in tag_columns or (name and column not in self._file_columns)
        }
        # A 0/1 column may be for a tag that happens to be called "label" or "tag 2".
        named = {cell for column in tag_columns for cell in samples[column]}
        are_marks = bool(named) and all(_verdict(cell) is not None for cell in named)
        if self._layout.tag_columns:
            is_matrix = are_marks and all(header[column] for column in tag_columns)
        else:
            is_matrix = are_marks and all(cell[0] in "01" for cell in named) and len(samples) > 1
        if tag_columns and not (is_matrix and not columns_called(header, _VERDICT)):
            self._read_lists(chain(first_rows, rows), samples)
        else:
            self._read_matrix(chain(first_rows, rows), samples)
        return Records(
            [TagRecord(path) for _, path in self._tags.values()],
            list(self._files),
            np.array(self._decisions, dtype=np.int32).reshape(-1, 4),
            # What `annotool check` writes has only the few pairs that the model doubts.
            may_be_complete=not self._has_confidences,
            notes=self._notes,
        )

    def _fitted(self, rows: Iterator[Row], tags_come_last: bool) -> Iterator[Row]:
        """Yield rows as wide as the header, without the header itself where it is repeated."""
        width = len(self._header)
        for line, cells, untrimmed in rows:
            if any(cells[width:]):
                if not (tags_come_last and self._separator == (self._layout.separator or ";")):
                    raise self._error(
                        line, "it has more cells than the header; join tags with ; in one cell"
                    )
                cells[width - 1] = self._separator.join(cells[width - 1 :])
            cells = cells[:width] + [""] * (width - len(cells))
            if cells != self._header:
                if untrimmed and cells[0] and self._header[0] == "file":
                    cells[0] = untrimmed[0].rstrip()
                yield Row(line, cells)
            check_size(len(self._tags), len(self._decisions) // 4, self._path)

    def _read_lists(self, rows: Iterable[Row], samples: dict[int, list[str]]) -> None:
        header, tag_columns = self._header, self._tag_columns
        verdict_columns = columns_called(header, _VERDICT)[:1]
        confidence_columns = columns_called(header, _CONFIDENCE)
        others = [c for c in samples if c not in tag_columns + verdict_columns + confidence_columns]
        is_pairs = tag_columns == columns_called(header, _ONE_TAG)
        if is_pairs and not verdict_columns:
            confidence_columns += [c for c in others if _are_confidences(samples[c])]
            self._refuse_unnamed_verdicts(others, samples)
        self._has_confidences = bool(confidence_columns)
        if self._has_confidences and not verdict_columns:
            raise self._suggestions()
        source_columns = columns_called(header, ["source"]) if verdict_columns else []
        self._note_unread([column for column in others if column not in source_columns])

        for line, cells, _ in rows:
            file = self._file(cells)
            verdict = (
                self._mark(line, cells, verdict_columns[0]) if verdict_columns else Verdict.YES
            )
            is_guess = any(cells[column].casefold() in _GUESS for column in source_columns)
            # A guess that was turned into a no in a spreadsheet has been looked at.
            source = Source.THRESHOLD if is_guess and verdict == Verdict.YES else Source.IMPORTED
            if verdict != Verdict.UNKNOWN:
                for column in tag_columns:
                    for tag in self._tags_of(line, column, cells[column]):
                        self._decisions.extend((file, tag, verdict, source))
        if self._has_confidences and self._files and not self._decisions:
            raise self._suggestions()
        if self._layout.separator is None:
            self._check_separator(is_pairs)

    def _check_separator(self, is_pairs: bool) -> None:
        for column, cells in self._tags_in_cell.items() if not self._is_own else ():
            heading = _headings(self._header)[column]
            if doubt := doubtful_cell(cells, is_pairs, "hierarch" in plain(heading)):
                cell, mark = doubt
                raise Unclear(
                    f"{self._path}: “{cell[:60]}” under “{heading}” may be one tag or several.",
                    f'Name the separator: --separator "{mark}" if it is several, or '
                    '--separator ";" if it is one.',
                )
        text = "\n".join(cell for cells in self._tags_in_cell.values() for cell in cells)
        is_list = self._is_own != (";" in text) and not is_pairs
        if is_list and any("," in name for _, path in self._tags.values() for name in path):
            self._notes.append(
                'Commas were read as part of a tag\'s name: --separator "," splits at them.'
            )

    def _refuse_unnamed_verdicts(self, columns: list[int], samples: dict[int, list[str]]) -> None:
        """Passing over such a column would read each of its noes as a yes."""
        for column in columns:
            marks = set(map(_verdict, samples[column]))
            if Verdict.NO in marks and None not in marks:
                raise AnnotoolError(
                    f"{self._path} has yes and no under “{self._header[column]}”: name that "
                    "column verdict if it says whether the tag applies, or else remove it."
                )

    def _read_matrix(self, rows: Iterable[Row], samples: dict[int, list[str]]) -> None:
        if self._layout.tag_columns:
            columns = self._tag_columns
        elif any(map(_are_confidences, samples.values())):
            raise self._suggestions()
        else:
            columns = self._columns_of_marks(samples)
        self._note_unread([column for column in samples if column not in columns])
        tags = {
            column: [self._tag(1, tag) for tag in parse_tags(unguard(self._header[column]))]
            for column in columns
        }
        for line, cells, _ in rows:
            file = self._file(cells)
            for column in columns:
                if (verdict := self._mark(line, cells, column)) != Verdict.UNKNOWN:
                    for tag in tags[column]:
                        self._decisions.extend((file, tag, verdict, Source.IMPORTED))

    def _columns_of_marks(self, samples: dict[int, list[str]]) -> list[int]:
        """Beside a column of words that may be the tags, one of 0 and 1 could be anything."""
        header = self._header
        rows = max(map(len, samples.values()), default=0)
        unsure = [c for c in samples if _BOOKKEEPING.fullmatch(header[c])]
        # A column with a few stray cells is still a tag's, so that they are reported.
        marks = [c for c, cells in samples.items() if 2 * _count_verdicts(cells) >= len(cells)]
        words = [c for c in samples if c not in marks + unsure and plain(header[c]) not in FILE]
        columns = [column for column in marks if column not in unsure]
        if columns in ([], columns_called(header, _VERDICT)):
            raise self._unclear("has no column named tags or tag, and no 0/1 column for each tag")
        # One value in every row is how a batch or an annotator is noted.
        is_constant = all(
            len(samples[c]) == rows > 1 and len(set(samples[c])) == 1 for c in columns
        )
        if len(columns) < len(marks) or (words and (is_constant or not self._is_own)):
            raise self._unclear("has no column named tags, and its 0/1 columns may not all be tags")
        return columns

    def _file(self, cells: list[str]) -> int:
        return self._files.setdefault(file_name(cells, self._file_columns), len(self._files))

    def _mark(self, line: int, cells: list[str], column: int) -> int:
        verdict = _verdict(cells[column])
        if verdict is None:
            raise self._error(
                line,
                f"“{cells[column][:40]}” under “{self._header[column]}” is not yes, no, 1 or 0",
            )
        return verdict

    def _tags_of(self, line: int, column: int, cell: str) -> list[int]:
        known = self._tags_in_cell[column]
        if cell not in known:
            if NOT_UTF8.search(cell):
                raise not_utf8(self._path)
            try:
                tags = tags_in_cell(unguard(cell), self._layout.separator, self._is_own)
            except ValueError:
                cause = f"“{cell[:40]}” under “{self._header[column]}” is data, but no list of tags"
                raise self._error(line, cause) from None
            is_blank = not self._is_own and _BLANK.fullmatch(cell)
            known[cell] = [] if is_blank else [self._tag(line, tag) for tag in tags]
        return known[cell]

    def _tag(self, line: int, tag: TagPath) -> int:
        key = path_key(tag)
        if key not in self._tags:
            check_tag(tag, f"{self._path}, line {line}")
            self._tags[key] = len(self._tags), tag
        return self._tags[key][0]

    def _note_unread(self, columns: list[int]) -> None:
        if columns:
            names = ", ".join(self._header[column] for column in columns)
            self._notes.append(f"Columns that were not read: {names}.")

    def _unclear(self, cause: str) -> AnnotoolError:
        headings = ", ".join(heading[:40] for heading in _headings(self._header)[:30])
        advice = f"Choose with --file-column and --tag-column among: {headings}."
        return Unclear(f"{self._path} {cause}.", advice if len(self._header) > 1 else "")

    def _suggestions(self) -> AnnotoolError:
        return AnnotoolError(
            f"{self._path} is a table of suggestions, with confidences and no verdicts: "
            "fill in a column named verdict with yes or no to import it."
        )

    def _error(self, line: int, cause: str) -> AnnotoolError:
        return AnnotoolError(f"{self._path}, line {line}: {cause}.")


@lru_cache(maxsize=256)
def _verdict(cell: str) -> Verdict | None:
    if _BLANK.fullmatch(cell):
        return Verdict.UNKNOWN
    return Verdict.YES if _YES.fullmatch(cell) else Verdict.NO if _NO.fullmatch(cell) else None


def _count_verdicts(cells: list[str]) -> int:
    return sum(_verdict(cell) is not None for cell in cells)


def _are_confidences(cells: list[str]) -> bool:
    fractions = sum(bool(_FRACTION.fullmatch(cell)) for cell in cells)
    return fractions > 0 and fractions + _count_verdicts(cells) == len(cells)
