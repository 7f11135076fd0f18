"""OGL's S step: each row of the photo graph on the simplex over the photo's nearest photos."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.limits import Limits
from annotool.models.numerics.algebra import unit_rows
from annotool.models.numerics.blocks import StageReport
from annotool.models.numerics.neighbours import nearest_others, neighbour_matrix
from annotool.models.numerics.parallel import fill_rows
from annotool.models.numerics.simplex import project_to_simplex


@dataclass(frozen=True)
class Candidates:
    """The photos that each photo may link to, nearest first. Matrices are (photos, k).

    distances: b_ij = Σ α_t ‖x_i − x_j‖² (Eq. 5).
    is_linked: shape (photos,). A photo that no view has gets no edges.
    """

    neighbours: IntArray
    distances: FloatArray
    is_linked: BoolArray

    @classmethod
    def of(cls, points: FloatArray, count: int, limits: Limits, report: StageReport) -> Self:
        is_linked = np.asarray(points.any(axis=1))
        photos = np.flatnonzero(is_linked)
        if len(photos) < 2:
            shape = len(points), 1
            return cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32), is_linked & False)
        rows = unit_rows(points[photos])
        found, distances = nearest_others(
            rows, count, report, exact_up_to=limits.exact_search, probes=limits.probes
        )
        neighbours = np.zeros((len(points), found.shape[1]), np.int32)
        spread = np.zeros(neighbours.shape, np.float32)
        neighbours[photos], spread[photos] = photos[found], distances
        return cls(neighbours, spread, is_linked)

    def squared_distances(self, rows: FloatArray, report: StageReport) -> FloatArray:
        """Return a_ij = ‖f_i − f_j‖² along each candidate edge, for rows f (Eq. 4)."""
        lengths = np.einsum("ij,ij->i", rows, rows)

        def squares(part: slice) -> FloatArray:
            others = self.neighbours[part]
            products = (rows[others] @ rows[part, :, None])[..., 0]
            return np.asarray(lengths[others] + lengths[part, None] - 2 * products)

        result = np.empty(self.neighbours.shape, lengths.dtype)
        return fill_rows(result, squares, 2_000 * rows.shape[1] * result.shape[1], report)

    def edges(self, costs: FloatArray, gamma: FloatArray) -> FloatArray:
        """Return the rows s that minimise `costs · s + γ ‖s‖²` on the simplex (Eq. 11 to 13)."""
        least = costs.min(axis=1, keepdims=True)
        return project_to_simplex((least - costs) / (2 * gamma[:, None])) * self.is_linked[:, None]

    def matrix(self, edges: FloatArray) -> csr_array:
        """Return S, shape (photos, photos)."""
        graph = neighbour_matrix(edges.astype(np.float32), self.neighbours.copy(), len(edges))
        graph.eliminate_zeros()
        return graph


def gamma_for(costs: FloatArray, neighbours: int) -> FloatArray:
    """Return for each ascending row the largest γ at which it keeps only its first `neighbours`.

    This is the rule of adaptive neighbours (Nie, Wang and Huang, KDD 2014).
    """
    kept = min(neighbours, costs.shape[1] - 1)
    gamma = (kept * costs[:, kept] - costs[:, :kept].sum(axis=1)) / 2
    return np.asarray(np.maximum(gamma, 1e-4))
