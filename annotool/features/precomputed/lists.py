"""List files, which name the rows of the feature files beside them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from annotool.delimited import LEADING_LINES, open_table
from annotool.errors import AnnotoolError
from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import Matrix, as_texts
from annotool.features.precomputed.tables import is_number
from annotool.user_files import open_text

MAX_LIST_BYTES = 256 << 20
LIST_SUFFIXES = {".txt", ".lst", ".list", ".csv", ".tsv", ".npy"}
_TITLE_LINES = 5


class RowLists:
    """Finds the list for each matrix that lacks row names, reading each list once."""

    def __init__(self, given: Sequence[Path]) -> None:
        """`given` are the files that the user pointed at: lists among them serve any folder."""
        self._given = [path for path in given if path.suffix.lower() in LIST_SUFFIXES]
        self._beside = cache(lists_in)
        self.read = cache(read_list)
        self.used: set[Path] = set()

    def name_rows(self, matrix: Matrix) -> Matrix:
        """Return the matrix with the row names from its list, if it needs and has one."""
        if matrix.row_names or not matrix.values.size:
            return matrix
        lengths = matrix.values.shape if matrix.either_way else matrix.values.shape[:1]
        lists = self._lists_for(matrix.path, lengths)
        if not lists:
            return matrix
        fitting = {names: path for path, names in lists.items() if len(names) in lengths}
        if len(fitting) > 1:
            first, second, *_ = fitting.values()
            raise AnnotoolError(
                f"Both {first} and {second} could name the rows of {matrix.path}: "
                f"rename the right one to {matrix.path.stem}_list.txt."
            )
        if not fitting:
            path, names = next(iter(lists.items()))
            raise AnnotoolError(
                f"{matrix.path} has {len(matrix.values):,} rows, "
                f"but {path} lists {len(names):,} photos."
            )
        (names,) = fitting
        self.used.update(lists)
        values = matrix.values if len(matrix.values) == len(names) else matrix.values.T
        return replace(matrix, values=values, row_names=names, either_way=False)

    def _lists_for(self, path: Path, lengths: tuple[int, ...]) -> dict[Path, tuple[str, ...]]:
        """Return the lists named most like a file, or else any that are of the right length."""
        others = dict.fromkeys([*self._beside(path.parent), *self._given])
        likeness = {other: _likeness(other, path) for other in others if other != path}
        for level in sorted(set(likeness.values()), reverse=True):
            lists = {
                other: names
                for other, alike in likeness.items()
                if alike == level
                and (level or other.stat().st_size >= min(lengths))
                and (names := self.read(other))
                and (level or len(names) in lengths)
            }
            if lists:
                return lists
        return {}


def lists_in(folder: Path) -> list[Path]:
    """Return the files of a folder that might be lists."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in LIST_SUFFIXES and not path.name.startswith(".") and path.is_file()
    )


def read_list(path: Path) -> tuple[str, ...] | None:
    """Return the names in a list file, or None if the file is something else."""
    is_named_list = naming.list_subject(path.stem) is not None
    suffix = path.suffix.lower()
    if suffix not in LIST_SUFFIXES or naming.is_label(path.stem):
        return None
    try:
        if suffix == ".npy":
            names = _read_array(path)
        else:
            names = _read_column(path) if suffix in (".csv", ".tsv") else _read_lines(path)
    except AnnotoolError:
        if is_named_list and suffix != ".npy" and path.stat().st_size <= MAX_LIST_BYTES:
            raise
        return None
    heading = _last_heading([name] for name in names)
    if is_named_list and len(names) == heading + 1 and (names or not path.stat().st_size):
        raise AnnotoolError(f"The list {path} is empty.")
    del names[: heading + 1]
    # A column of whole numbers names photos only if the file's own name says so.
    if all(map(is_number, names)) and not (is_named_list and all(map(str.isdigit, names))):
        return None
    return tuple(names) or None


def _likeness(candidate: Path, features: Path) -> tuple[int, ...]:
    """Rank a list by how plainly its name ties it to a feature file; empty if it does not."""
    own_words = set(naming.words(features.stem))
    subject = naming.list_subject(candidate.stem)
    if candidate.stem in (features.stem, features.name):
        subject = own_words
    if subject is None or not subject - {features.suffix[1:]} <= own_words:
        return ()
    return len(subject & own_words), candidate.parent == features.parent


def _last_heading(rows: Iterable[list[str]]) -> int:
    """Return the position of the header, which may stand below a title, or -1."""
    leading = enumerate(islice(rows, _TITLE_LINES))
    return max((n for n, cells in leading if naming.name_column(cells) is not None), default=-1)


def _read_lines(path: Path) -> list[str]:
    with open_table(path, MAX_LIST_BYTES, spaces=True) as table, suppress(AnnotoolError):
        leading = [list(filter(None, row.cells)) for row in islice(table.rows, LEADING_LINES)]
        if _mostly(map(_holds_features, leading)):
            return []
    with open_text(path, MAX_LIST_BYTES) as file:
        return [name for line in file if (name := line.strip().strip('"'))]


def _read_column(path: Path) -> list[str]:
    """Return the column of a table that names files, unless the table holds features itself."""
    with open_table(path, MAX_LIST_BYTES) as table:
        leading = [row.cells for row in islice(table.rows, LEADING_LINES)]
        if not leading:
            return []
        header = leading[max(_last_heading(leading), 0)]
        ids = {index for index, cell in enumerate(header) if naming.names_rows(cell)}
        if _mostly(
            any(is_number(cell) for index, cell in enumerate(cells) if index and index not in ids)
            for cells in leading
        ):
            return []
        if max(map(len, leading)) > 1 and naming.list_subject(path.stem) is None and leading[0][0]:
            # A table of tags also has a file column, but its order says nothing about the rows.
            return []
        column = naming.name_column(header) or 0
        rows = [*leading, *(row.cells for row in table.rows)]
    return [cells[column] if column < len(cells) else "" for cells in rows]


def _read_array(path: Path) -> list[str]:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
        return as_texts(array) if array.ndim == 1 and array.dtype.kind in "SU" else []
    except Exception as error:
        raise AnnotoolError(f"{path} is not an array of names.") from error


def _holds_features(cells: list[str]) -> bool:
    """Tell `0 3` and `a.jpg 0.5` from a name such as `holiday 3`."""
    numbers = [cell for cell in cells[-2:] if is_number(cell)]
    return len(cells) > 1 and is_number(cells[-1]) and (len(numbers) == 2 or "." in cells[-1])


def _mostly(answers: Iterable[bool]) -> bool:
    """Return whether a third or more are true: titles, headers and footers may be the rest."""
    given = list(answers)
    return bool(given) and 3 * sum(given) >= len(given)
