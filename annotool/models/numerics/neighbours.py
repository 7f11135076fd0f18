"""Nearest neighbours and k-means, by faiss."""

import importlib

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.limits import Limits
from annotool.models.numerics.blocks import StageReport, blocks, quiet

# Its stubs describe the C++ calls rather than the Python wrappers.
faiss = importlib.import_module("faiss")

POINTS_PER_CELL = 128
BY_QUERY = 3
"""In its default mode, faiss searches given clusters on one core."""


def nearest(
    queries: FloatArray, points: FloatArray, count: int, report: StageReport = quiet
) -> tuple[IntArray, FloatArray]:
    """Return the `count` nearest points to each query and their squared distances, nearest first.

    Both results have shape (queries, min(count, points)). The search is exact.
    """
    count = min(count, len(points))
    found = np.empty((len(queries), count), np.int32)
    distances = np.empty(found.shape, np.float32)
    for rows in blocks(len(queries), len(points) * (points.shape[1] + 100), report):
        distances[rows], found[rows] = faiss.knn(queries[rows], points, count)
    return found, distances


def nearest_others(
    points: FloatArray,
    count: int,
    report: StageReport = quiet,
    *,
    exact_up_to: int = Limits.exact_search,
    probes: int = Limits.probes,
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


def neighbour_matrix(weights: FloatArray, found: IntArray, points: int) -> csr_array:
    """Return shape (queries, points), with weights (queries, k) at the points that were found."""
    starts = np.arange(len(found) + 1, dtype=np.int32) * found.shape[1]
    return csr_array((weights.ravel(), found.ravel(), starts), (len(found), points))


def centres(points: FloatArray, count: int, seed: int = 0) -> FloatArray:
    """Return at most `count` k-means centres, learned from a sample of the points."""
    sizes = {"min_points_per_centroid": 1, "max_points_per_centroid": 24}
    means = faiss.Kmeans(points.shape[1], min(count, len(points)), niter=6, seed=seed, **sizes)
    means.train(points)
    return np.asarray(means.centroids)


def _nearest_in_cells(
    points: FloatArray, count: int, probes: int, report: StageReport
) -> tuple[IntArray, FloatArray]:
    means = centres(points, min(len(points) // POINTS_PER_CELL + 1, int(2 * len(points) ** 0.5)))
    probed, to_means = nearest(points, means, probes, report)
    probed = probed.astype(np.int64)
    width, halves = means.shape[1], faiss.ScalarQuantizer.QT_fp16
    index = faiss.IndexIVFScalarQuantizer(
        faiss.IndexFlatL2(width), width, len(means), halves, faiss.METRIC_L2, False
    )
    index.is_trained, index.nprobe, index.parallel_mode = True, probed.shape[1], BY_QUERY
    importlib.import_module("faiss.contrib.ivf_tools").add_preassigned(
        index, points, probed[:, 0].copy()
    )
    # Points of one cell search much the same cells, which then stay in the processor's cache.
    order = np.argsort(probed[:, 0], kind="stable")
    found = np.empty((len(points), count), np.int32)
    distances = np.empty(found.shape, np.float32)
    for rows in blocks(len(points), 8 * probes * points.size // len(means), report):
        some = order[rows]
        distances[some], found[some] = index.search_preassigned(
            points[some], count, probed[some], to_means[some]
        )
    short = np.flatnonzero(found[:, -1] < 0)
    found[short], distances[short] = nearest(points[short], points, count, report)
    return found, distances
