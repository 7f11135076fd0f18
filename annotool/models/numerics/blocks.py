"""Long array work in short pieces, so that it can report, pause and stop."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from annotool.arrays import FloatArray, IntArray

StageReport: TypeAlias = Callable[[int, int], None]
"""A `Report` whose stage is given already: it takes (done, total)."""

BLOCK_COST = 1 << 31
"""Multiplications in one block: some tens of milliseconds on one core."""
MOST_SINGLE_PRECISION = 30_000_000


def quiet(done: int, total: int) -> None:
    """The `StageReport` for callers who do not watch."""


def blocks(count: int, cost: int, report: StageReport = quiet) -> Iterator[slice]:
    """Yield slices that cover `count` items, each of which takes about `cost` multiplications."""
    step = max(1, BLOCK_COST // max(cost, 1))
    for first in range(0, count, step):
        report(first, count)
        yield slice(first, min(first + step, count))


def product(left: FloatArray, right: FloatArray, report: StageReport) -> FloatArray:
    """Return `left @ right`."""
    result = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    for rows in blocks(len(left), right.size + 50 * sum(right.shape), report):
        np.matmul(left[rows], right, out=result[rows])
    return result


def score_matrix(photos: int, tags: int) -> FloatArray:
    """Return zeros with each column in one piece, and in half precision if they are many."""
    kind = np.float32 if photos * tags <= MOST_SINGLE_PRECISION else np.float16
    return np.zeros((photos, tags), kind, order="F")


def sample(count: int, size: int, seed: int = 0) -> IntArray:
    """Return at most `size` of the numbers below `count`, ascending."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, size, replace=False))
