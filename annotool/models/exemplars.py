"""Exemplars and the anchor graph (context paper, Eq. 1 to 6)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.blocks import blocks
from annotool.models.neighbours import nearest
from annotool.models.reconstruction import convex_weights
from annotool.progress import Report, silent

STAGE = "Choosing exemplar photos"
MOST_EXEMPLARS = 3_000


def exemplar_count(photos: int) -> int:
    """Return how many exemplars cover a collection."""
    return max(1, min(photos // 4, int(5 * photos**0.5), MOST_EXEMPLARS))


def choose_exemplars(points: FloatArray, count: int, report: Report = silent) -> IntArray:
    """Return the photos nearest the k-means centres, ascending. Centres may share one."""
    import faiss

    means = faiss.Kmeans(
        points.shape[1],
        min(count, len(points)),
        niter=8,
        min_points_per_centroid=1,
        max_points_per_centroid=16,
    )
    means.train(points)
    return np.unique(nearest(np.asarray(means.centroids), points, 1, report)[0])


@dataclass(frozen=True)
class AnchorGraph:
    """Every photo as a convex combination of its nearest exemplars.

    exemplars: their photo numbers, shape (m,).
    mixtures: the transpose of the paper's A, shape (photos, m), each row on the simplex.
    masses: Λ, shape (m,): how many photos each exemplar stands for.
    roughness: A L_s Aᵀ, shape (m, m), for the graph Aᵀ Λ⁻¹ A between photos, which is never built.
    """

    exemplars: IntArray
    mixtures: csr_array
    masses: FloatArray
    roughness: FloatArray

    @classmethod
    def of(
        cls, points: FloatArray, exemplars: IntArray, count: int, ridge: float, report: Report
    ) -> Self:
        """Solve Eq. 2 over each photo's `count` nearest exemplars; see `convex_weights`."""
        anchors = points[exemplars]
        found, _ = nearest(points, anchors, count, report)
        weights = np.empty(found.shape, np.float32)
        for rows in blocks(len(points), 200 * found.shape[1] * points.shape[1], report, STAGE):
            offsets = anchors[found[rows]] - points[rows, None]
            weights[rows] = convex_weights((offsets @ offsets.mT).astype(np.float64), ridge)
        starts = np.arange(len(points) + 1) * found.shape[1]
        mixtures = csr_array((weights.ravel(), found.ravel(), starts), (len(points), len(anchors)))
        # Of many identical exemplars, some go unused.
        used = np.unique(found[weights > 0])
        mixtures = csr_array(mixtures[:, used])
        masses = np.asarray(mixtures.sum(axis=0), np.float32)
        overlaps = (mixtures.T @ mixtures).toarray()
        return cls(exemplars[used], mixtures, masses, overlaps - overlaps / masses @ overlaps)

    def photo_graph(self) -> csr_array:
        """Return each photo's edges to its exemplars other than itself, shape (photos, photos)."""
        edges = self.mixtures.tocoo()
        photos, exemplars = edges.row, self.exemplars[edges.col]
        kept = (photos != exemplars) & (edges.data > 0)
        photos, exemplars, weights = photos[kept], exemplars[kept], edges.data[kept]
        weights /= np.bincount(photos, weights)[photos]
        return csr_array((weights, (photos, exemplars)), shape=(edges.shape[0], edges.shape[0]))
