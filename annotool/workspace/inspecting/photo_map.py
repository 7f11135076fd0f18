"""A map of a collection, on which similar photos lie together."""

import numpy as np

from annotool.arrays import BoolArray, FloatArray
from annotool.models.blocks import blocks
from annotool.models.neighbours import nearest, nearest_others
from annotool.models.points import Points
from annotool.progress import Report, silent
from annotool.workspace.inspecting.graph_layout import unfold

LANDMARKS = 1_000
DIMENSIONS = 48
NEIGHBOURS = 12


def map_photos(points: Points, alpha: FloatArray, report: Report = silent) -> FloatArray:
    """Return each photo's place, shape (photos, 2), within −1 to 1.

    A sample of landmarks is unfolded by t-SNE and every other photo is put among its nearest
    landmarks, so the time grows only in step with the collection.
    """
    if len(points) < 3:
        return np.linspace([-1.0, 0.0], [1.0, 0.0], len(points))
    rng = np.random.default_rng(0)
    landmarks = np.sort(rng.permutation(len(points))[:LANDMARKS])
    sample = points[landmarks].joined(alpha)
    sample -= sample.mean(axis=0)
    axes = sample.T @ np.linalg.eigh(sample @ sample.T)[1][:, ::-1][:, :DIMENSIONS]
    axes /= np.maximum(np.linalg.norm(axes, axis=0), 1e-6)
    parts = blocks(len(points), points.width * DIMENSIONS * 4, report, "Drawing the map")
    reduced = np.vstack([points[rows].joined(alpha) @ axes for rows in parts])

    found, distances = nearest_others(reduced[landmarks], NEIGHBOURS, report)
    affinities = np.zeros((len(landmarks), len(landmarks)), np.float32)
    np.put_along_axis(affinities, found, _weights(distances), axis=1)
    anchors = unfold(affinities, reduced[landmarks, :2], report)

    found, distances = nearest(reduced, reduced[landmarks], 5, report)
    offsets = anchors[found] - anchors[found[:, :1]]
    # Landmarks far across the map count little, or photos would be strewn between the clusters.
    weights = _weights(distances) / (1 + np.sum(offsets**2, axis=2) / 4)
    places = np.einsum("pk,pkd->pd", weights / weights.sum(axis=1, keepdims=True), anchors[found])
    places[landmarks] = anchors
    places += rng.normal(0, 0.02 * (anchors.std() or 1), places.shape)  # Copies stay visible.
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    return np.asarray(places / np.abs(places).max(), np.float32)


def _weights(squared_distances: FloatArray) -> FloatArray:
    """Return weights that fall from 1 for the nearest neighbour, on each row's own scale."""
    further = squared_distances - squared_distances[:, :1]
    weights: FloatArray = np.exp(-further / (further.mean(axis=1, keepdims=True) + 1e-9))
    return weights


def enclosed(places: FloatArray, outline: FloatArray) -> BoolArray:
    """Mark the places (photos, 2) inside a closed outline (corners, 2), by the even-odd rule."""
    order = np.argsort(places[:, 1])
    x, y = places[order].T
    inside = np.zeros(len(places), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted([y0, y1])))
            inside[order[level]] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return inside
