"""Placing the nodes of a weighted graph in the plane, and finding its clusters.

The forces are our own because networkx's `spring_layout` leaves no room for labels: among 300 tags
its nearest two lie ten times closer together. Nor can it hold known nodes nearly still.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.progress import Report, silent
from annotool.workspace.inspecting.photo_map import tsne

STAGE = "Arranging"
NO_CLUSTER = -1
ATTRACTION = 2.0
"""The pull of a node's edges together, against a pull of about 1 towards the centre."""
FREE_STEP = 0.08
SETTLED_STEP = 0.004
"""The longest move in the first round, for a new node and for one that has a place already."""


def arrange(
    weights: FloatArray, earlier: FloatArray, pinned: BoolArray, report: Report = silent
) -> FloatArray:
    """Return places (nodes, 2) that evenly fill about −1 to 1, linked nodes side by side.

    earlier: shape (nodes, 2), NaN for a new node. The others move only a little, unless most
    nodes are new. pinned: those that must not move at all.
    """
    count, is_new = len(weights), np.isnan(earlier[:, 0])
    if count < 2:
        return np.nan_to_num(earlier)
    scatter = np.random.default_rng(0).standard_normal((count, 2))
    if is_new.mean() > 0.5:
        # Rows are alike if their nodes are linked or share neighbours.
        rows = weights + np.diag(weights.max(axis=1) + 1e-9)
        is_new, start = ~pinned, tsne(rows / np.linalg.norm(rows, axis=1, keepdims=True))
        start = 0.5 * start / (start.std() or 1) + 0.01 * scatter
    else:
        known = weights[:, ~is_new]
        total = known.sum(axis=1, keepdims=True)
        beside = known @ earlier[~is_new] / np.maximum(total, 1e-12)
        start = beside + scatter * np.where(total > 0, 0.03, 0.5)
    places = np.where(is_new[:, None], start, earlier).astype(np.float32)

    degrees = np.sqrt(np.maximum(weights.sum(axis=1), 1e-12))
    springs = (ATTRACTION * weights / np.outer(degrees, degrees)).astype(np.float32)
    longest = np.where(is_new, FREE_STEP, SETTLED_STEP) * ~pinned
    rounds = 120 if is_new.any() else 30
    for done in range(rounds):
        report(STAGE, done, rounds)
        near = _closeness(places, 0.01 / count)
        # The second term keeps even the most tightly linked nodes apart.
        force = _towards(springs - near / count * (1 + near / count), places)
        force -= places * (0.3 + 1.5 * places**2)  # Stronger along the axes, to fill the corners.
        length = np.maximum(np.linalg.norm(force, axis=1), 1e-9)
        places += force * np.minimum(0.1, longest * (1 - done / rounds) / length)[:, None]
    return places


def _closeness(places: FloatArray, softening: float) -> FloatArray:
    """Return 1 / (softening + squared distance) for each two nodes, with a zero diagonal."""
    squares, ones = np.sum(places**2, axis=1), np.ones(len(places), places.dtype)
    left = np.column_stack([-2 * places, squares + softening, ones])
    closeness: FloatArray = left @ np.column_stack([places, ones, squares]).T
    np.reciprocal(np.maximum(closeness, softening, out=closeness), out=closeness)
    np.fill_diagonal(closeness, 0)
    return closeness


def _towards(pull: FloatArray, places: FloatArray) -> FloatArray:
    """Return the sum over j of pull[i, j] (places[j] − places[i])."""
    sums = pull @ np.column_stack([places, np.ones(len(places), places.dtype)])
    force: FloatArray = sums[:, :2] - sums[:, 2:] * places
    return force


def find_clusters(weights: FloatArray, earlier: IntArray) -> IntArray:
    """Return each node's cluster, or `NO_CLUSTER` if it stands alone.

    They are Louvain communities. Each takes the number of the `earlier` cluster that it overlaps
    most, so that it keeps its colour.
    """
    import networkx

    clusters = np.arange(len(weights))
    if weights.any():
        communities = networkx.community.louvain_communities(
            networkx.from_numpy_array(weights), seed=0
        )
        for number, nodes in enumerate(communities):
            clusters[list(nodes)] = number
    return _numbered(clusters, earlier)


def _numbered(clusters: IntArray, earlier: IntArray) -> IntArray:
    sizes = np.bincount(clusters)
    largest_first = np.argsort(-sizes, kind="stable")[: np.sum(sizes > 1)]
    overlaps = np.zeros((len(sizes), max(len(largest_first), earlier.max(initial=0) + 1)))
    np.add.at(overlaps, (clusters[earlier >= 0], earlier[earlier >= 0]), 1)
    # Where the overlaps leave it open, larger clusters take lower numbers.
    overlaps -= 1e-9 * np.outer(sizes, np.arange(overlaps.shape[1]))
    numbers = np.full(len(sizes), NO_CLUSTER)
    numbers[largest_first] = linear_sum_assignment(overlaps[largest_first], maximize=True)[1]
    return numbers[clusters]
