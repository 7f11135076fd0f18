"""What the arrays of a file are: views, labels, row names, or a vector for each photo."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from annotool.errors import AnnotoolError
from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import Features, Matrix, as_rows, as_texts, is_numeric
from annotool.media.formats import medium_of

NamedArrays: TypeAlias = dict[str, NDArray[Any]]

NOT_NUMBERS = np.empty(0)
"""Stands for something that is skipped with a note."""


def sort_out(path: Path, arrays: NamedArrays, either_way: bool = False) -> Features:
    """Tell a file's views from its labels, its row names and whatever else it holds."""
    if is_by_photo(arrays):
        return _gather_vectors(path, arrays)
    names_key, row_names = _find_row_names(arrays)
    found = Features()
    for key, array in arrays.items():
        if key == names_key:
            continue
        if either_way and row_names and array.ndim == 2 and len(array) != len(row_names):
            array = array.T
        if not is_numeric(array) or (array.size == 1 and len(arrays) > 1):
            found.notes.append(f"{path}: skipped '{key}', which is not an array of numbers.")
        elif (
            naming.names_rows(key)
            and array.dtype.kind in "iu"
            and array.size == len(array)
            and row_names
        ):
            found.notes.append(f"{path}: skipped '{key}', which only numbers the rows.")
        elif row_names and len(array) != len(row_names):
            found.notes.append(
                f"{path}: skipped '{key}', which has {len(array):,} rows "
                f"for {len(row_names):,} names."
            )
        else:
            is_label = naming.is_label(key) or (len(arrays) == 1 and naming.is_label(path.stem))
            matrix = Matrix(key, as_rows(array), row_names, path, either_way and not row_names)
            (found.labels if is_label else found.views).append(matrix)
    if row_names and found.notes and not found.views and not found.labels:
        raise AnnotoolError(
            f"{path} names {len(row_names):,} photos, but no array has as many rows."
        )
    return found


def _find_row_names(arrays: NamedArrays) -> tuple[str | None, tuple[str, ...] | None]:
    """Return the key of the array that names the rows, and the names."""
    lengths = {length for array in arrays.values() if is_numeric(array) for length in array.shape}
    candidates = []
    for key, array in arrays.items():
        is_text, is_named = array.dtype.kind in "SU", naming.names_rows(key)
        if len(arrays) == 1 or array.size not in set(array.shape) - {0} or naming.is_label(key):
            continue
        if is_text and (is_named or array.size in lengths - {1}):
            is_photo = medium_of(as_texts(array.ravel()[:1])[0].strip()) is not None
            candidates.append((key != "files", not is_photo, not is_named, False, key))
        elif is_named and array.dtype.kind in "iu":
            candidates.append((True, True, False, True, key))
    if not candidates:
        return None, None
    key = min(candidates)[-1]
    return key, naming.as_row_names(key, as_texts(arrays[key]))


def is_by_photo(arrays: NamedArrays) -> bool:
    """Tell whether the keys name photos: by extension, or as numbered vectors of one size."""
    if 2 * sum(any(map(medium_of, key.split("/"))) for key in arrays) > len(arrays):
        return True
    shapes = {array.shape for array in arrays.values()}
    are_vectors = len(shapes) == 1 and all(
        is_numeric(a) and a.size in a.shape for a in arrays.values()
    )
    are_numbered = all(re.search(r"\d{3}|^\d+$", key) and "arr_" not in key for key in arrays)
    return are_vectors and (len(arrays) >= 20 or (are_numbered and len(arrays) > 2))


def _gather_vectors(path: Path, arrays: NamedArrays) -> Features:
    """`a.jpg` is a row of the view that has the file's name, and `a.jpg/gist` one of `gist`."""
    views: dict[str, NamedArrays] = defaultdict(dict)
    for key, array in arrays.items():
        parts = key.split("/")
        end = next((at for at, part in enumerate(parts, 1) if medium_of(part)), len(parts))
        views[" ".join(parts[end:]) or path.stem]["/".join(parts[:end])] = array
    found, faults = Features(), []
    for name, rows in views.items():
        vectors = {photo: row.ravel() for photo, row in rows.items() if is_numeric(row)}
        if len(sizes := sorted({len(vector) for vector in vectors.values()})) == 1:
            matrix = Matrix(name, as_rows(np.stack(list(vectors.values()))), tuple(vectors), path)
            (found.labels if naming.is_label(name) else found.views).append(matrix)
        elif sizes:
            faults.append(
                f"{path}: '{name}' has {sizes[0]:,} numbers for one photo "
                f"and {sizes[-1]:,} for another."
            )
    if faults and not found.views:
        raise AnnotoolError(faults[0])
    return Features(found.views, found.labels, faults)
