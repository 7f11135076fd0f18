"""What a feature file holds, and the limits on its size."""

import math
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotool.arrays import FloatArray
from annotool.errors import AnnotoolError

MAX_NUMBERS = 1_500_000_000
MAX_FILE_BYTES = 16 << 30


@dataclass(frozen=True, eq=False)
class Matrix:
    """One array of a feature file.

    values: shape (rows, width).
    row_names: the photo that each row describes, if the file or a list beside it says so.
    either_way: whether the rows may turn out to be the columns, as in MATLAB files.
    """

    name: str
    values: FloatArray
    row_names: tuple[str, ...] | None
    path: Path
    either_way: bool = False


@dataclass(frozen=True)
class Features:
    """The arrays of one or more files, and what the user should know about them."""

    views: list[Matrix] = field(default_factory=list)
    labels: list[Matrix] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_size(path: Path, *shapes: tuple[int, ...]) -> None:
    """Refuse a file whose arrays are too large, before any memory is spent on them."""
    count = sum(math.prod(shape) for shape in shapes)
    if count > MAX_NUMBERS:
        raise AnnotoolError(
            f"{path} holds {count:,} numbers, and the limit for one file is {MAX_NUMBERS:,}."
        )


def is_numeric(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biuf" and array.ndim > 0 and array.size > 0


def as_rows(array: NDArray[Any]) -> FloatArray:
    """Return the array as float32 with one row for each entry of its first axis."""
    rows = array.reshape(len(array), -1)
    if rows.dtype.kind == "f" and rows.dtype.itemsize > 4:
        rows = _within_single_precision(rows)
    return rows.astype(np.float32, copy=False)


def as_texts(array: NDArray[Any]) -> list[str]:
    """Return the entries of an array of strings, UTF-8 bytes or whole numbers."""
    texts = np.strings.decode(array, "utf-8") if array.dtype.kind == "S" else array.astype(str)
    if texts.ravel().view(np.uint32).max(initial=0) > sys.maxunicode:
        raise ValueError("Not Unicode.")
    return list(texts.ravel().tolist())


def _within_single_precision(rows: FloatArray) -> FloatArray:
    """Rescale values that float32 would turn to infinity or zero. A view's scale means nothing."""
    finite = np.isfinite(rows)
    largest = max(rows.max(where=finite, initial=0), -rows.min(where=finite, initial=0))
    return rows if largest == 0 or 1e-30 < largest < 1e30 else rows / largest
