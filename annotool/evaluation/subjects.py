"""What an evaluation runs on: the photos, their labels, and the part of them to measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotool.arrays import IntArray
from annotool.delimited import LEADING_LINES, open_table
from annotool.errors import AnnotoolError
from annotool.exchange.limits import MAX_TABLE_BYTES
from annotool.features.matching import UNMATCHED, match_names
from annotool.features.precomputed.naming import name_column, names_rows
from annotool.models.protocols import Task
from annotool.terms import name_key
from annotool.user_files import open_text


@dataclass(frozen=True)
class Subject:
    """A task with the names of its views, tags and, where they are known, photos."""

    task: Task
    views: Sequence[str]
    tags: Sequence[str]
    files: Sequence[str] | None
    notes: Sequence[str] = ()


def keep_tags(subject: Subject, path: Path) -> Subject:
    """Narrow the subject to the tags in a list file."""
    columns = {name_key(tag): column for column, tag in enumerate(subject.tags)}
    names = read_names(path)
    if unknown := [name for name in names if name_key(name) not in columns]:
        raise AnnotoolError(f"{path} lists “{unknown[0]}”, which is not a tag of the labels.")
    kept, task = sorted({columns[name_key(name)] for name in names}), subject.task
    task = replace(
        task,
        labels=task.labels[:, kept],
        listed=None if task.listed is None else task.listed[:, kept],
        reviewed=None if task.reviewed is None else task.reviewed[:, kept],
        name_scores=None if task.name_scores is None else task.name_scores[:, kept],
    )
    return replace(subject, task=task, tags=[subject.tags[column] for column in kept])


def held_out_rows(subject: Subject, path: Path) -> IntArray:
    """Return the photos that a file lists or, in a table of `file,split`, marks as `test`."""
    if subject.files is None:
        raise AnnotoolError(f"{path} names photos, but the rows of the features have no names.")
    with open_table(path, MAX_TABLE_BYTES) as table:
        names = _test_names(path, [row.cells for row in table.rows])
    if not names:
        raise AnnotoolError(f"{path} is neither a list of photos nor a table that marks any test.")
    photos = match_names(names, [(file, row) for row, file in enumerate(subject.files)]).photos
    if (photos == UNMATCHED).any():
        raise AnnotoolError(f"{path} lists “{names[photos.argmin()]}”, which matches no photo.")
    return np.unique(photos)


def _test_names(path: Path, rows: list[list[str]]) -> list[str]:
    if all(sum(map(bool, cells)) == 1 for cells in rows):
        return [cell for cells in rows for cell in cells if cell and not names_rows(cell)]
    marked = [cells for cells in rows if "test" in map(str.casefold, cells)]
    headers = (cells for cells in rows[:LEADING_LINES] if sum(map(bool, cells)) > 1)
    column = next((found for cells in headers if (found := name_column(cells)) is not None), None)
    if column is not None:
        return [cells[column] if column < len(cells) else "" for cells in marked]
    names = [cell for cells in marked for cell in cells if cell.casefold() not in ("", "test")]
    if len(names) != len(marked):
        raise AnnotoolError(f"{path} needs a header that calls the column of photos file.")
    return names


def read_names(path: Path) -> list[str]:
    """Return the names in a file that has one a line."""
    with open_text(path, MAX_TABLE_BYTES) as file:
        names = [line.strip() for line in file if line.strip()]
    if not names:
        raise AnnotoolError(f"{path} is empty.")
    return names
