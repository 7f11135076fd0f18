"""Reading feature and label files with no photos, for an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotool.arrays import FloatArray
from annotool.errors import AnnotoolError
from annotool.evaluation.subjects import Subject, read_names
from annotool.exchange.spelling import spell_tag
from annotool.exchange.table_reader import has_header, read_table
from annotool.features.matching import UNMATCHED
from annotool.features.precomputed.binding import bind
from annotool.features.precomputed.files import read_features
from annotool.features.precomputed.matrix import Matrix
from annotool.features.precomputed.stacking import group, stack
from annotool.models.preprocessing.geometry import Geometry
from annotool.models.protocols import Task
from annotool.progress import Report, silent
from annotool.terms import Verdict, path_key

MAX_CLASSES = 10_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def from_files(
    features: Sequence[Path],
    labels: Sequence[Path] = (),
    tag_names: Path | None = None,
    report: Report = silent,
) -> Subject:
    """Read views, and labels from a tag table, from arrays, or else from among the features.

    tag_names: a list that names the columns or classes of a label array.
    """
    found = read_features(features, report)
    if not found.views:
        raise AnnotoolError(f"{features[0]} holds no features.")
    used = [f"Skipped {path}," for path in (*labels, tag_names)]
    notes = [note for note in found.notes if not note.startswith(tuple(used))]
    views = stack(found.views)
    if any(path.suffix.lower() in _TABLE_SUFFIXES and has_header(path) for path in labels):
        if tag_names is not None:
            raise AnnotoolError(f"{labels[0]} names its own tags, so leave out --tag-names.")
        given, tags = _from_tables(labels, views, notes)
    else:
        parts = _label_parts(labels, found.labels, features[0])
        _check_order(found.views, parts)
        given, tags = _from_array(stack(parts)[0], tag_names)
    files, (*arrays, verdicts) = _aligned(views, given, notes)
    verdicts = np.nan_to_num(verdicts, nan=Verdict.UNKNOWN)
    task = Task(Geometry.of(arrays, report), verdicts.astype(np.int8))
    return Subject(task, [view.name for view in views], tags, files, notes)


def _from_tables(
    paths: Sequence[Path], views: list[Matrix], notes: list[str]
) -> tuple[Matrix, list[str]]:
    """Tables of yeses alone are complete for their photos. With noes, they say all they know."""
    path = paths[0]
    if nameless := [view for view in views if view.row_names is None]:
        raise AnnotoolError(
            f"{path} names its photos, but {nameless[0].path} does not: list its rows' files, one "
            f"a line, in {nameless[0].path.stem}_list.txt beside it."
        )
    tables = [read_table(each) for each in paths]
    files = list(dict.fromkeys(file for table in tables for file in table.files))
    names = {path_key(tag.path): spell_tag(tag.path) for each in tables[::-1] for tag in each.tags}
    rows = {file: row for row, file in enumerate(files)}
    columns = {key: column for column, key in enumerate(sorted(names))}
    values = np.full((len(rows), len(columns)), np.nan, np.float32)
    for table in tables:
        notes += table.notes
        file_rows = np.array([rows[file] for file in table.files], int)
        tag_columns = np.array([columns[path_key(tag.path)] for tag in table.tags], int)
        file, tag, verdicts, _ = table.decisions.T
        values[file_rows[file], tag_columns[tag]] = verdicts
    if not (values == Verdict.NO).any():
        values = np.nan_to_num(values, nan=Verdict.NO)
    return Matrix(path.name, values, tuple(files), path), [names[key] for key in columns]


def _label_parts(paths: Sequence[Path], among_features: list[Matrix], source: Path) -> list[Matrix]:
    parts = among_features
    if paths:
        found = read_features(paths)
        parts, source = found.labels or found.views, paths[0]
    kinds = group(parts)
    if len(kinds) != 1:
        held = f"several label arrays ({', '.join(kinds)})" if kinds else "no label array"
        raise AnnotoolError(f"{source} holds {held}: name the file of labels with --labels.")
    return parts


def _check_order(views: list[Matrix], labels: list[Matrix]) -> None:
    """Rows without names go by position, so their parts must be joined in the same order."""
    expected = [len(part.values) for part in labels]
    for name, parts in group(views).items():
        sizes = [len(part.values) for part in parts]
        by_position = parts[0].row_names is None or labels[0].row_names is None
        if by_position and sizes != expected:
            raise AnnotoolError(
                f"{parts[0].path} has {' + '.join(map(str, sizes))} rows of {name}, and "
                f"{labels[0].path} has {' + '.join(map(str, expected))} of labels, with no names "
                "to match them by."
            )


def _from_array(labels: Matrix, tag_names: Path | None) -> tuple[Matrix, list[str]]:
    """Read a class number for each row, or a column of 0/1 or ±1 for each tag. NaN is unknown."""
    values = labels.values
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) > 2 and distinct[0] == -1:
        raise AnnotoolError(
            f"In {labels.path}, -1 could be a label or mean unknown: write NaN for unknown, and "
            "use 0 and 1, or number the classes from 0."
        )
    if values.shape[1] == 1 and len(distinct) <= MAX_CLASSES and not (distinct % 1).any():
        yes, tags = values == distinct, [f"class {value:g}" for value in distinct]
    elif {*distinct} <= {0, 1} or {*distinct} <= {-1, 1}:
        yes, tags = values == 1, [f"tag {column + 1}" for column in range(values.shape[1])]
    else:
        raise AnnotoolError(
            f"The labels in {labels.path} are neither class numbers nor columns of 0 and 1."
        )
    if tag_names is not None:
        tags, count = read_names(tag_names), len(tags)
        if len(tags) != count:
            raise AnnotoolError(f"{tag_names} has {len(tags):,} names for {count:,} tags.")
    return replace(labels, values=np.where(np.isnan(values), np.nan, yes)), tags


def _aligned(
    views: list[Matrix], labels: Matrix, notes: list[str]
) -> tuple[list[str] | None, list[FloatArray]]:
    """Return the photos, and each view and then the labels in their order, NaN where absent."""
    matrices = [*views, labels]
    names = {matrix.row_names for matrix in matrices}
    if None in names:
        lists = [list(each) for each in names if each is not None]
        if len(lists) > 1:
            raise AnnotoolError(
                f"Some rows for {labels.path} have no names, and the others differ in order."
            )
        return next(iter(lists), None), [matrix.values for matrix in matrices]

    files = list(dict.fromkeys(max(views, key=lambda view: len(view.values)).row_names or ()))
    arrays: list[FloatArray] = []
    for matrix in matrices:
        binding = bind(matrix, [(file, row) for row, file in enumerate(files)], None)
        matched = binding.photos != UNMATCHED
        if not matched.any():
            raise AnnotoolError(f"No row of {matrix.path} names a photo of the features.")
        notes += binding.notes
        if matched.sum() < len(files):
            notes.append(f"{matrix.name} covers {matched.sum():,} of {len(files):,} photos.")
        arrays.append(np.full((len(files), matrix.values.shape[1]), np.nan, np.float32))
        arrays[-1][binding.photos[matched]] = matrix.values[matched]
    return files, arrays
