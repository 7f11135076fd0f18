"""A map of a collection, on which similar photos lie together."""

from collections.abc import Callable

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.progress import Report, silent

STAGE = "Drawing the map"
LANDMARKS = 1_000
DIMENSIONS = 48
BLOCK = 2_000


def tsne(rows: FloatArray) -> FloatArray:
    """Return places (rows, 2), centred, that keep each row beside its nearest rows."""
    from sklearn.manifold import TSNE

    perplexity = min(10, len(rows) / 3)
    # The principal axes are a steadier start than chance, but identical rows have none.
    start = "pca" if min(rows.shape) > 1 and np.ptp(rows, axis=0).any() else "random"
    places = TSNE(
        perplexity=perplexity,
        early_exaggeration=4,
        max_iter=350,
        init=start,
        angle=0.8,
        random_state=0,
    ).fit_transform(rows)
    return np.asarray(places - places.mean(axis=0))


def map_photos(
    features: Callable[[IntArray], FloatArray], count: int, report: Report = silent
) -> FloatArray:
    """Return each photo's place, shape (count, 2), within −1 to 1.

    features: gives some photos' rows. A sample of landmarks is laid out by t-SNE and every other
    photo is put among its nearest landmarks, so the time grows only in step with the collection.
    """
    from sklearn.decomposition import PCA
    from sklearn.neighbors import NearestNeighbors

    if count < 3:
        return np.linspace([-1.0, 0.0], [1.0, 0.0], count)
    rng = np.random.default_rng(0)
    landmarks = np.sort(rng.permutation(count)[:LANDMARKS])
    sample = features(landmarks)
    with np.errstate(invalid="ignore"):  # Identical photos have no variance to explain.
        axes = PCA(min(DIMENSIONS, *sample.shape), random_state=0).fit(sample)
    report(STAGE, 0, count)
    anchors = tsne(reduced := axes.transform(sample))
    search = NearestNeighbors(n_neighbors=min(5, count)).fit(reduced)

    places = np.empty((count, 2))
    for first in range(0, count, BLOCK):
        report(STAGE, first, count)
        photos = np.arange(first, min(first + BLOCK, count))
        distances, found = search.kneighbors(axes.transform(features(photos)))
        further = distances**2 - distances[:, :1] ** 2
        weights = np.exp(-further / (further.mean(axis=1, keepdims=True) + 1e-9))
        # Landmarks far across the map count little, or photos would be strewn between the clusters.
        weights /= 1 + np.sum((anchors[found] - anchors[found[:, :1]]) ** 2, axis=2) / 4
        weights /= weights.sum(axis=1, keepdims=True)
        places[photos] = np.einsum("pk,pkd->pd", weights, anchors[found])
    places[landmarks] = anchors
    places += rng.normal(0, 0.02 * (anchors.std() or 1), places.shape)  # Copies stay visible.
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    return np.asarray(places / np.abs(places).max(), np.float32)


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
