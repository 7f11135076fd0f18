"""Reading feature and label files with no photos, for an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotool.arrays import FloatArray
from annotool.errors import AnnotoolError
from annotool.exchange.spelling import spell_tag
from annotool.exchange.table_reader import has_header, read_table
from annotool.features.matching import UNMATCHED
from annotool.features.precomputed.binding import bind
from annotool.features.precomputed.files import read_features
from annotool.features.precomputed.matrix import Matrix
from annotool.features.precomputed.stacking import group, stack
from annotool.models.geometry import Geometry
from annotool.models.protocols import Task
from annotool.progress import Report, silent
from annotool.terms import Verdict, name_key
from annotool.workspace.evaluation.subjects import Subject, read_names

MAX_CLASSES = 10_000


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
    if len(labels) == 1 and labels[0].suffix.lower() in (".csv", ".tsv") and has_header(labels[0]):
        given, tags = _from_table(labels[0], views, notes)
    else:
        parts = _label_parts(labels, found.labels, features[0])
        _check_order(found.views, parts)
        given, tags = _from_array(stack(parts)[0], tag_names)
    files, (*arrays, verdicts) = _aligned(views, given, notes)
    verdicts = np.nan_to_num(verdicts, nan=Verdict.UNKNOWN)
    task = Task(Geometry.of(arrays, report), verdicts.astype(np.int8))
    return Subject(task, [view.name for view in views], tags, files, notes)


def _from_table(path: Path, views: list[Matrix], notes: list[str]) -> tuple[Matrix, list[str]]:
    """A table of yeses alone is complete for its photos. One with noes says all that it knows."""
    if nameless := [view for view in views if view.row_names is None]:
        raise AnnotoolError(
            f"{path} names its photos, but {nameless[0].path} does not: list its rows' files, one "
            f"a line, in {nameless[0].path.stem}_list.txt beside it."
        )
    records = read_table(path)
    notes += records.notes
    files, tags, verdicts, _ = records.decisions.T
    otherwise = np.nan if (verdicts == Verdict.NO).any() else Verdict.NO
    values = np.full((len(records.files), len(records.tags)), otherwise, np.float32)
    values[files, tags] = verdicts
    names = [spell_tag(tag.path) for tag in records.tags]
    order = np.argsort([name_key(name) for name in names])
    labels = Matrix(path.name, values[:, order], tuple(records.files), path)
    return labels, [names[column] for column in order]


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
