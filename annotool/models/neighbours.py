"""Nearest-neighbour search."""

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.blocks import blocks
from annotool.progress import Report, silent

STAGE = "Finding similar photos"


def nearest(
    queries: FloatArray, points: FloatArray, count: int, report: Report = silent
) -> tuple[IntArray, FloatArray]:
    """Return the `count` nearest points to each query and their squared distances, nearest first.

    Both results have shape (queries, min(count, points)). The search is exact.
    """
    count = min(count, len(points))
    found = np.empty((len(queries), count), np.int32)
    distances = np.empty((len(queries), count), np.float32)
    lengths = np.einsum("ij,ij->i", points, points)
    for rows in blocks(len(queries), len(points) * (points.shape[1] + 400), report, STAGE):
        block = lengths - 2 * queries[rows] @ points.T
        best = np.argpartition(block, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(block, best, axis=1), axis=1)
        found[rows] = np.take_along_axis(best, order, axis=1)
        distances[rows] = np.take_along_axis(block, found[rows], axis=1)
    distances += np.einsum("ij,ij->i", queries, queries)[:, None]
    return found, np.maximum(distances, 0)


def nearest_others(
    points: FloatArray, count: int, report: Report = silent
) -> tuple[IntArray, FloatArray]:
    """Return what `nearest` does for the points themselves, but no point is its own neighbour."""
    found, distances = nearest(points, points, count + 1, report)
    itself = found == np.arange(len(points))[:, None]
    # Among many identical points, a point may not have found itself.
    itself[~itself.any(axis=1), -1] = True
    shape = len(points), found.shape[1] - 1
    return found[~itself].reshape(shape), distances[~itself].reshape(shape)
