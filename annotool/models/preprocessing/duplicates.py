"""Finds bursts and near-duplicates, which cross-validation has to hold out together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from annotool.arrays import FloatArray, IntArray
from annotool.models import tuning
from annotool.models.numerics.algebra import unit_rows
from annotool.models.numerics.blocks import StageReport, blocks, sample
from annotool.models.numerics.neighbours import nearest_others
from annotool.models.preprocessing.points import Embedding, Points

WIDTH = 32
CANDIDATES = 4
STRANGERS = 200


def duplicate_groups(points: Points, alpha: FloatArray, report: StageReport) -> IntArray:
    """Return, for each photo, the number of the first photo of its group."""
    photos = np.flatnonzero((alpha > 0) @ points.present)
    groups = np.arange(len(points))
    if len(photos) < 2:
        return groups
    narrow = Embedding.fit(points, alpha, WIDTH, report).apply(points, report)[photos]
    found, distances = nearest_others(
        unit_rows(narrow), CANDIDATES, report, exact_up_to=4_000, probes=1
    )
    strangers = points[photos[sample(len(photos), STRANGERS)]]
    reach = tuning.DUPLICATE_DISTANCE * _stranger_distance(strangers, alpha) + 1e-5
    rows, columns = np.nonzero(distances <= reach)
    # Many identical photos can fall into cliques that never meet, but they sort together.
    order = np.argsort(narrow[:, 0])
    same = np.flatnonzero(np.abs(np.diff(narrow[order], axis=0)).max(axis=1) < 1e-4)
    first = photos[np.append(rows, order[same])]
    second = photos[np.append(found[rows, columns], order[same + 1])]
    close = np.empty(len(first), bool)
    for pairs in blocks(len(first), 500 * points.width, report):
        close[pairs] = 2 - 2 * _cosines(points[first[pairs]], points[second[pairs]], alpha) <= reach
    links = coo_array((close[close], (first[close], second[close])), (len(points), len(points)))
    components = connected_components(links, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def _cosines(one: Points, other: Points, alpha: FloatArray) -> FloatArray:
    """Return each pair's cosine in the α-weighted views, without joining the views."""

    def dots(left: Points, right: Points) -> FloatArray:
        return np.asarray(alpha @ np.array(list(map(np.vecdot, left.views, right.views))))

    lengths = np.sqrt(dots(one, one) * dots(other, other))
    return np.asarray(dots(one, other) / np.maximum(lengths, 1e-24))


def _stranger_distance(strangers: Points, alpha: FloatArray) -> float:
    rows = unit_rows(strangers.joined(alpha))
    # In a small folder of bursts, the best few matches are the photo's own burst.
    distances = nearest_others(rows, max(1, len(rows) // 20))[1]
    return min(float(np.median(distances[:, -1])), 1.2)
