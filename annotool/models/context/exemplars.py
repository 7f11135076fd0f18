"""Exemplars and the anchor graph (context paper, Eq. 1 to 3, 5 and 6)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.numerics.blocks import StageReport, blocks, product, sample
from annotool.models.numerics.neighbours import centres, nearest, neighbour_matrix
from annotool.models.numerics.parallel import fill_rows
from annotool.models.numerics.solvers import conjugate_gradients
from annotool.models.reconstruction import convex_weights

MOST_EXEMPLARS = 1_500
CANDIDATES_PER_EXEMPLAR = 12
TIE = 1e-5


def exemplar_count(photos: int) -> int:
    """Return how many exemplars cover a collection."""
    return max(1, min(photos // 2, int(10 * photos**0.5), MOST_EXEMPLARS))


def choose_exemplars(points: FloatArray, count: int, seed: int = 0) -> IntArray:
    """Return the photos nearest the k-means centres of a sample. Centres may share one."""
    photos = sample(len(points), CANDIDATES_PER_EXEMPLAR * count, seed)
    found, distances = nearest(centres(points[photos], count, seed), points[photos], 2)
    # Both photos of a cluster of two are equally near its centre: rounding must not choose.
    tied = distances[:, -1] - distances[:, 0] < TIE
    return np.unique(photos[np.where(tied, found.min(axis=1), found[:, 0])])


@dataclass(frozen=True)
class AnchorGraph:
    """Every photo as a convex combination of its nearest exemplars (Eq. 1).

    The paper has a column for each photo, so its A and H are the transposes of those here.

    exemplars: their photo numbers, shape (n,).
    coefficients: A, shape (photos, n), each row on the simplex.
    degrees: Λ, shape (n, 1): how many photos each exemplar stands for.
    laplacian: Aᵀ L_s A (Eq. 6), for the photo graph A Λ⁻¹ Aᵀ (Eq. 5), which is never built.
    """

    exemplars: IntArray
    coefficients: csr_array
    degrees: FloatArray
    laplacian: FloatArray

    @classmethod
    def of(
        cls, points: FloatArray, exemplars: IntArray, count: int, ridge: float, report: StageReport
    ) -> Self:
        """Solve Eq. 2 over each photo's `count` nearest exemplars; see `convex_weights`."""
        anchors = points[exemplars]
        found, _ = nearest(points, anchors, count, report)

        def rebuilt(rows: slice) -> FloatArray:
            offsets = anchors[found[rows]] - points[rows, None]
            return convex_weights((offsets @ offsets.mT).astype(np.float64), ridge)

        weights = np.empty(found.shape, np.float32)
        fill_rows(weights, rebuilt, 800 * found.shape[1] * points.shape[1], report)
        coefficients = neighbour_matrix(weights, found, len(anchors))
        overlaps = (coefficients.T @ coefficients).toarray()
        # Of many identical exemplars, some go unused.
        degrees = np.maximum(overlaps.sum(axis=1, keepdims=True), np.float32(1e-6))
        laplacian = overlaps - product(overlaps, overlaps / degrees, report)
        return cls(exemplars, coefficients, degrees, laplacian)

    def means(self, values: FloatArray, report: StageReport) -> FloatArray:
        """Return Λ⁻¹ Aᵀ X: values (photos, d) averaged around each exemplar."""
        totals = np.zeros((len(self.degrees), values.shape[1]), np.float32)
        for photos in blocks(len(values), 2_000 * values.shape[1], report):
            totals += self.coefficients[photos].T @ values[photos].astype(np.float32)
        return totals / self.degrees

    def smoothed(self, means: FloatArray, weight: float) -> FloatArray:
        """Solve (Λ + weight · Aᵀ L_s A) H = Λ · means."""
        system = np.diag(self.degrees[:, 0]) + weight * self.laplacian
        right = self.degrees * means
        return conjugate_gradients(system.__matmul__, 1 / self.degrees, right, means, 1e-3, 30)

    def blend(
        self, own: FloatArray, h: FloatArray, share: FloatArray | float, report: StageReport
    ) -> FloatArray:
        """Move values (photos, d) some share of the way to A H (Eq. 3), in place."""
        share = np.asarray(share, np.float32)
        for photos in blocks(len(own), 2_000 * own.shape[1], report):
            own[photos] = share * (self.coefficients[photos] @ h) + (1 - share) * own[photos]
        return own

    def photo_graph(self) -> csr_array:
        """Return each photo's edges to its exemplars other than itself, shape (photos, photos)."""
        edges = self.coefficients.tocoo()
        photos, exemplars = edges.row, self.exemplars[edges.col]
        kept = (photos != exemplars) & (edges.data > 0)
        photos, exemplars, weights = photos[kept], exemplars[kept], edges.data[kept]
        weights /= np.bincount(photos, weights)[photos]
        return csr_array((weights, (photos, exemplars)), shape=(edges.shape[0], edges.shape[0]))
