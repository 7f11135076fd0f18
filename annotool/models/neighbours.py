"""Nearest neighbours and k-means."""

import importlib

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.blocks import blocks, sample
from annotool.models.limits import Limits
from annotool.progress import Report, silent

STAGE = "Finding similar photos"
PHOTOS_PER_CELL = 128
PROBES = 10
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


def centres(
    points: FloatArray, count: int, report: Report = silent, rounds: int = LLOYD_ROUNDS
) -> FloatArray:
    """Return at most `count` k-means centres, learned from a sample of the points."""
    points = points[sample(len(points), SAMPLE_PER_CENTRE * count)]
    means = points[sample(len(points), count)]
    for _ in range(rounds):
        cells = nearest(points, means, 1, report)[0][:, 0]
        sizes = np.bincount(cells)
        shares = (1 / sizes[cells]).astype(np.float32)
        means = (csr_array((shares, (cells, np.arange(len(points))))) @ points)[sizes > 0]
    return means


def _nearest_in_cells(
    points: FloatArray, count: int, probes: int, report: Report
) -> tuple[IntArray, FloatArray]:
    # Loading faiss takes a while, and its stubs describe the C++ calls rather than these wrappers.
    faiss, tools = map(importlib.import_module, ("faiss", "faiss.contrib.ivf_tools"))
    cells = min(len(points) // PHOTOS_PER_CELL + 1, int(2 * len(points) ** 0.5))
    means = centres(points, cells, report, rounds=min(probes + 1, LLOYD_ROUNDS))
    probed, to_means = nearest(points, means, probes, report)
    probed = probed.astype(np.int64)
    width, halves = means.shape[1], faiss.ScalarQuantizer.QT_fp16
    index = faiss.IndexIVFScalarQuantizer(
        faiss.IndexFlatL2(width), width, len(means), halves, faiss.METRIC_L2, False
    )
    index.is_trained, index.nprobe = True, probed.shape[1]
    # Photos of one cell search much the same cells, which then stay in the processor's cache.
    order = np.argsort(probed[:, 0], kind="stable")
    for rows in blocks(len(points), 500 * points.shape[1], report, STAGE):
        photos = order[rows]
        tools.add_preassigned(index, points[photos], probed[photos, 0], photos)
    found = np.empty((len(points), count), np.int32)
    distances = np.empty((len(points), count), np.float32)
    for rows in blocks(len(points), 8 * probes * points.size // len(means), report, STAGE):
        photos = order[rows]
        distances[photos], found[photos] = index.search_preassigned(
            points[photos], count, probed[photos], to_means[photos]
        )
    short = np.flatnonzero(found[:, -1] < 0)
    found[short], distances[short] = nearest(points[short], points, count, report)
    return found, distances
