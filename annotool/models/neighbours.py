"""Nearest neighbours and k-means."""

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.blocks import blocks, sample
from annotool.models.limits import Limits
from annotool.progress import Report, silent

STAGE = "Finding similar photos"
PHOTOS_PER_CELL = 128
PROBES = 12
SAMPLE_PER_CENTRE = 24
LLOYD_ROUNDS = 6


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
    for rows in blocks(len(queries), len(points) * (points.shape[1] + 600), report, STAGE):
        block = -2 * queries[rows] @ points.T
        block += lengths
        if count == 1:
            found[rows, 0] = block.argmin(axis=1)
        else:
            best = np.argpartition(block, count - 1, axis=1)[:, :count]
            order = np.argsort(np.take_along_axis(block, best, axis=1), axis=1)
            found[rows] = np.take_along_axis(best, order, axis=1)
        distances[rows] = np.take_along_axis(block, found[rows], axis=1)
    distances += np.einsum("ij,ij->i", queries, queries)[:, None]
    return found, np.maximum(distances, 0)


def nearest_others(
    points: FloatArray,
    count: int,
    report: Report = silent,
    *,
    exact_up_to: int = Limits.exact_search,
    probes: int = PROBES,
) -> tuple[IntArray, FloatArray]:
    """Return what `nearest` does for the points themselves, but no point is its own neighbour.

    With more than `exact_up_to` points, each looks only in its `probes` nearest clusters.
    """
    if len(points) <= exact_up_to:
        found, distances = nearest(points, points, count + 1, report)
    else:
        found, distances = _nearest_in_cells(points, count + 1, probes, report)
    itself = found == np.arange(len(points))[:, None]
    # Among many identical points, a point may not have found itself.
    itself[~itself.any(axis=1), -1] = True
    shape = len(points), found.shape[1] - 1
    return found[~itself].reshape(shape), distances[~itself].reshape(shape)


def centres(points: FloatArray, count: int, report: Report = silent) -> FloatArray:
    """Return at most `count` k-means centres, learned from a sample of the points."""
    points = points[sample(len(points), SAMPLE_PER_CENTRE * count)]
    means = points[sample(len(points), count)]
    for _ in range(LLOYD_ROUNDS):
        cells = nearest(points, means, 1, report)[0][:, 0]
        sizes = np.bincount(cells)
        shares = (1 / sizes[cells]).astype(np.float32)
        means = (csr_array((shares, (cells, np.arange(len(points))))) @ points)[sizes > 0]
    return means


def _nearest_in_cells(
    points: FloatArray, count: int, probes: int, report: Report
) -> tuple[IntArray, FloatArray]:
    import faiss

    means = centres(
        points, min(len(points) // PHOTOS_PER_CELL + 1, 3 * int(len(points) ** 0.5)), report
    )
    quantiser = faiss.IndexFlatL2(points.shape[1])
    quantiser.add(means)
    index = faiss.IndexIVFFlat(quantiser, points.shape[1], len(means))
    index.nprobe = probes
    cells = np.empty(len(points), np.int64)
    for rows in blocks(len(points), 2 * means.size, report, STAGE):
        cells[rows] = quantiser.assign(points[rows], 1)[:, 0]
        index.add(points[rows])
    # Photos of one cell search the same cells, which then stay in the processor's cache.
    order = np.argsort(cells, kind="stable")
    found = np.empty((len(points), count), np.int32)
    distances = np.empty((len(points), count), np.float32)
    for rows in blocks(len(points), 12 * probes * points.size // len(means), report, STAGE):
        distances[order[rows]], found[order[rows]] = index.search(points[order[rows]], count)
    short = np.flatnonzero(found[:, -1] < 0)
    found[short], distances[short] = nearest(points[short], points, count, report)
    return found, distances
