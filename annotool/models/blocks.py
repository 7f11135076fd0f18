"""Long array work in short pieces, so that it can report, pause and stop."""

from collections.abc import Iterator

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.progress import Report, silent

# Multiplications in one block: some tens of milliseconds on one core.
BLOCK_COST = 1 << 30


def blocks(count: int, cost: int, report: Report = silent, stage: str = "") -> Iterator[slice]:
    """Yield slices that cover `count` items, each of which takes about `cost` multiplications."""
    step = max(1, BLOCK_COST // max(cost, 1))
    for first in range(0, count, step):
        report(stage, first, count)
        yield slice(first, min(first + step, count))


def product(left: FloatArray, right: FloatArray, report: Report, stage: str) -> FloatArray:
    """Return `left @ right`."""
    result = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    for rows in blocks(len(left), right.size + 50 * sum(right.shape), report, stage):
        np.matmul(left[rows], right, out=result[rows])
    return result


def zeros(shape: tuple[int, int], report: Report, stage: str) -> FloatArray:
    """Return an array that may be filled by columns.

    The system provides memory when it is first written to, and one column would ask for it all.
    """
    result = np.empty(shape, np.float32)
    for rows in blocks(shape[0], 200 * shape[1], report, stage):
        result[rows] = 0
    return result


def sample(count: int, size: int) -> IntArray:
    """Return at most `size` of the numbers below `count`, ascending, the same ones every time."""
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))
