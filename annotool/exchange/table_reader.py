"""Reading a table of tags: a column of tags, a row for each pair, or a 0/1 column for each tag."""

import re
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from annotool.delimited import LEADING_LINES, Row, open_table
from annotool.errors import AnnotoolError
from annotool.exchange.limits import MAX_TABLE_BYTES, check_size, check_tag
from annotool.exchange.records import Records, TagRecord
from annotool.exchange.spelling import parse_tags, unguard
from annotool.terms import Source, TagPath, Verdict, path_key

# What people call each column, best name first, without case, spaces, numbers or punctuation.
_FILE = (
    *("file", "sourcefile", "filepath", "imagepath", "path"),
    *("filename", "files", "photo", "image", "imagename", "imageid", "name"),
)
_TAGS = (
    *("tags", "tag", "keywords", "keyword", "hierarchicalsubject", "subject"),
    *("labels", "label", "class"),
)
_ONE_TAG = ("tag", "keyword", "label", "class")
_VERDICT = ("verdict", "decision")
_CONFIDENCE = ("confidence", "probability", "score")
_GUESS = ("threshold", "guess")
_YES = re.compile(r"yes|y|true|x|\+?1([.,]0+)?(e[+-]?0+)?", re.IGNORECASE)
_NO = re.compile(r"no|n|false|0([.,]0+)?(e[+-]?0+)?", re.IGNORECASE)
_BLANK = re.compile(r"|nan|na|#?n/a", re.IGNORECASE)
_FRACTION = re.compile(r"0?[.,]0*[1-9]\d*|[1-9][\d.,]*e-0*[1-9]\d*|[\d.,]+ ?%", re.IGNORECASE)
_SAMPLE_ROWS = 500


def read_table(path: Path) -> Records:
    """Read a table whose header names a `file` column, and refuse one of suggestions."""
    with open_table(path, MAX_TABLE_BYTES, _is_header) as table:
        leading = islice(table.rows, LEADING_LINES)
        header = next((row.cells for row in leading if _is_header(row.cells)), None)
        if header is None:
            raise AnnotoolError(
                f"{path} has no header row with a column named file and a column of tags."
            )
        return _Reading(path, header, table.separator).read(table.rows)


def has_header(path: Path) -> bool:
    """Tell a table from other text."""
    with open_table(path, MAX_TABLE_BYTES, _is_header) as table:
        return table.has_header


def _is_header(cells: list[str]) -> bool:
    return bool(_columns(cells, _FILE)) and sum(map(bool, cells)) > 1


def _columns(header: list[str], names: Iterable[str]) -> list[int]:
    """Return the columns that bear the first of `names` to occur, as in `Tag 1`, `Tag 2`."""
    plain = [re.sub(r"[\W\d_]", "", cell).casefold() for cell in header]
    name = next((name for name in names if name in plain), None)
    return [column for column, cell in enumerate(plain) if cell == name]


class _Reading:
    """One pass over the rows below a header."""

    def __init__(self, path: Path, header: list[str], separator: str) -> None:
        self._path = path
        self._separator = separator
        self._header = header[: max(i for i, cell in enumerate(header) if cell) + 1]
        self._file_column = _columns(header, _FILE)[0]
        self._files: dict[str, int] = {}
        self._tags: dict[TagPath, tuple[int, TagPath]] = {}
        self._tags_in_cell: dict[str, list[int]] = {}
        self._decisions = array("i")
        self._has_confidences = False
        self._notes: list[str] = []

    def read(self, rows: Iterator[Row]) -> Records:
        header = self._header
        tag_columns = _columns(header, _TAGS)
        rows = self._fitted(rows, tags_come_last=len(header) - 1 in tag_columns)
        first_rows = list(islice(rows, _SAMPLE_ROWS))
        samples = {
            column: [row.cells[column] for row in first_rows if row.cells[column]]
            for column, name in enumerate(header)
            if name and column != self._file_column
        }
        # A 0/1 column may be for a tag that happens to be called "label" or "tag 2".
        named = {cell for column in tag_columns for cell in samples[column]}
        are_marks = named and all(cell[0] in "01" and _verdict(cell) is not None for cell in named)
        is_matrix = are_marks and len(samples) > 1 and not _columns(header, _VERDICT)
        if tag_columns and not is_matrix:
            self._read_lists(chain(first_rows, rows), tag_columns, samples)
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
        for line, cells in rows:
            if any(cells[width:]):
                if not (tags_come_last and self._separator == ";"):
                    raise self._error(
                        line, "it has more cells than the header; join tags with ; in one cell"
                    )
                cells[width - 1] = ";".join(cells[width - 1 :])
            cells = cells[:width] + [""] * (width - len(cells))
            if cells != self._header:
                yield Row(line, cells)
            check_size(len(self._tags), len(self._decisions) // 4, self._path)

    def _read_lists(
        self, rows: Iterable[Row], tag_columns: list[int], samples: dict[int, list[str]]
    ) -> None:
        verdict_columns = _columns(self._header, _VERDICT)[:1]
        confidence_columns = _columns(self._header, _CONFIDENCE)
        others = [c for c in samples if c not in tag_columns + verdict_columns + confidence_columns]
        is_pairs = tag_columns == _columns(self._header, _ONE_TAG)
        if is_pairs and not verdict_columns:
            confidence_columns += [c for c in others if _are_confidences(samples[c])]
            self._refuse_unnamed_verdicts(others, samples)
        self._has_confidences = bool(confidence_columns)
        if self._has_confidences and not verdict_columns:
            raise self._suggestions()
        source_columns = _columns(self._header, ["source"]) if verdict_columns else []
        self._note_unread([column for column in others if column not in source_columns])

        for line, cells in rows:
            file = self._file(cells)
            verdict = (
                self._mark(line, cells, verdict_columns[0]) if verdict_columns else Verdict.YES
            )
            is_guess = any(cells[column].casefold() in _GUESS for column in source_columns)
            # A guess that was turned into a no in a spreadsheet has been looked at.
            source = Source.THRESHOLD if is_guess and verdict == Verdict.YES else Source.IMPORTED
            if verdict != Verdict.UNKNOWN:
                for column in tag_columns:
                    for tag in self._tags_of(line, cells[column]):
                        self._decisions.extend((file, tag, verdict, source))
        if self._has_confidences and self._files and not self._decisions:
            raise self._suggestions()
        cells_read = "\n".join(self._tags_in_cell)
        if "," in cells_read and ";" not in cells_read and not is_pairs:
            self._notes.append("Commas were read as part of a tag's name: ; separates tags.")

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
        if any(map(_are_confidences, samples.values())):
            raise self._suggestions()
        # A column with a few stray cells is still a tag's, so that they are reported below.
        columns = [
            column for column, cells in samples.items() if 2 * _count_verdicts(cells) >= len(cells)
        ]
        if columns in ([], _columns(self._header, _VERDICT)):
            raise AnnotoolError(
                f"{self._path} has no column named tags or tag, and no 0/1 column for each tag."
            )
        self._note_unread([column for column in samples if column not in columns])
        tags = {column: self._tags_of(1, self._header[column]) for column in columns}
        for line, cells in rows:
            file = self._file(cells)
            for column in columns:
                if (verdict := self._mark(line, cells, column)) != Verdict.UNKNOWN:
                    for tag in tags[column]:
                        self._decisions.extend((file, tag, verdict, Source.IMPORTED))

    def _file(self, cells: list[str]) -> int:
        return self._files.setdefault(unguard(cells[self._file_column]), len(self._files))

    def _mark(self, line: int, cells: list[str], column: int) -> int:
        verdict = _verdict(cells[column])
        if verdict is None:
            raise self._error(
                line,
                f"“{cells[column][:40]}” under “{self._header[column]}” is not yes, no, 1 or 0",
            )
        return verdict

    def _tags_of(self, line: int, cell: str) -> list[int]:
        if cell not in self._tags_in_cell:
            # In a spreadsheet, people also put each tag on a line of its own within the cell.
            texts = re.split(r"[\r\n]", unguard(cell))
            self._tags_in_cell[cell] = [
                self._tag(line, tag) for text in texts for tag in parse_tags(text)
            ]
        return self._tags_in_cell[cell]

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
