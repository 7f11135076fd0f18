"""Exemplars and the anchor graph (context paper, Eq. 1 to 6)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.blocks import blocks, product, sample
from annotool.models.neighbours import centres, nearest
from annotool.models.reconstruction import convex_weights
from annotool.models.smoothing import conjugate_gradients
from annotool.progress import Report, silent

STAGE = "Choosing exemplar photos"
MOST_EXEMPLARS = 1_500
CANDIDATES_PER_EXEMPLAR = 12
TIE = 1e-5
SPARSE_COST = 2_000
"""Taking one number through a photo's exemplars takes as long as this many dense products."""


def exemplar_count(photos: int) -> int:
    """Return how many exemplars cover a collection."""
    return max(1, min(photos // 2, int(10 * photos**0.5), MOST_EXEMPLARS))


def choose_exemplars(points: FloatArray, count: int, report: Report = silent) -> IntArray:
    """Return the photos nearest the k-means centres of a sample. Centres may share one."""
    photos = sample(len(points), CANDIDATES_PER_EXEMPLAR * count)
    means = centres(points[photos], count, report)
    found, distances = nearest(means, points[photos], 2, report)
    # Both photos of a cluster of two are equally near its centre: rounding must not choose.
    tied = distances[:, -1] - distances[:, 0] < TIE
    return np.unique(photos[np.where(tied, found.min(axis=1), found[:, 0])])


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
        for rows in blocks(len(points), 400 * found.shape[1] * points.shape[1], report, STAGE):
            offsets = anchors[found[rows]] - points[rows, None]
            weights[rows] = convex_weights((offsets @ offsets.mT).astype(np.float64), ridge)
        starts = np.arange(len(points) + 1, dtype=np.int32) * found.shape[1]
        mixtures = csr_array((weights.ravel(), found.ravel(), starts), (len(points), len(anchors)))
        overlaps = np.zeros((len(anchors), len(anchors)), np.float32)
        for rows in blocks(len(points), 800 * found.shape[1] ** 2, report, STAGE):
            overlaps += (mixtures[rows].T @ mixtures[rows]).toarray()
        # Of many identical exemplars, some go unused.
        masses = np.maximum(overlaps.sum(axis=1), np.float32(1e-6))
        roughness = overlaps - product(overlaps / masses, overlaps, report, STAGE)
        return cls(exemplars, mixtures, masses, roughness)

    def means(self, values: FloatArray, report: Report) -> FloatArray:
        """Average values (rows, photos) over the photos that each exemplar helps to rebuild."""
        totals = np.zeros((len(values), len(self.masses)), np.float32)
        for photos in blocks(values.shape[1], SPARSE_COST * len(values), report, STAGE):
            totals += values[:, photos] @ self.mixtures[photos]
        return totals / self.masses

    def smoothed(self, values: FloatArray, weight: float, report: Report) -> FloatArray:
        """Return the H with the least Σ Λ (H − `means`)² plus `weight` times Eq. 6."""
        means, masses = self.means(values, report).T, self.masses[:, None]

        def system(h: FloatArray) -> FloatArray:
            return masses * h + weight * product(self.roughness, h, report, STAGE)

        return conjugate_gradients(system, 1 / masses, masses * means, means, 1e-3, 30).T

    def blend(
        self,
        own: FloatArray,
        exemplar_values: FloatArray,
        share: FloatArray | float,
        report: Report,
    ) -> FloatArray:
        """Move values (rows, photos) some share of the way to those that Eq. 3 gives."""
        blended = np.empty(own.shape, np.float32)
        shares = np.broadcast_to(np.float32(1) * share, (len(own), 1))
        for rows in blocks(len(own), SPARSE_COST * own.shape[1], report, STAGE):
            blended[rows] = (shares[rows] * exemplar_values[rows]) @ self.mixtures.T
            blended[rows] += (1 - shares[rows]) * own[rows]
        return blended

    def photo_graph(self) -> csr_array:
        """Return each photo's edges to its exemplars other than itself, shape (photos, photos)."""
        edges = self.mixtures.tocoo()
        photos, exemplars = edges.row, self.exemplars[edges.col]
        kept = (photos != exemplars) & (edges.data > 0)
        photos, exemplars, weights = photos[kept], exemplars[kept], edges.data[kept]
        weights /= np.bincount(photos, weights)[photos]
        return csr_array((weights, (photos, exemplars)), shape=(edges.shape[0], edges.shape[0]))
