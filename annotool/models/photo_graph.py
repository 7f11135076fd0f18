"""The photo graph S: each row on the simplex over the photo's candidate neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.algebra import unit_rows
from annotool.models.blocks import blocks
from annotool.models.neighbours import nearest_others
from annotool.models.simplex import project_to_simplex
from annotool.progress import Report

STAGE = "Learning the photo graph"


@dataclass(frozen=True)
class Candidates:
    """The photos that each photo may link to, nearest first. Matrices are (photos, k).

    is_linked: shape (photos,). A photo that no view has gets no edges.
    """

    neighbours: IntArray
    distances: FloatArray
    is_linked: BoolArray

    @classmethod
    def of(cls, points: FloatArray, count: int, exact_up_to: int, report: Report) -> Self:
        is_linked = np.asarray(points.any(axis=1))
        photos = np.flatnonzero(is_linked)
        if len(photos) < 2:
            shape = len(points), 1
            return cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32), is_linked & False)
        found, distances = nearest_others(
            unit_rows(points[photos]), count, report, exact_up_to=exact_up_to
        )
        neighbours = np.zeros((len(points), found.shape[1]), np.int32)
        spread = np.zeros(neighbours.shape, np.float32)
        neighbours[photos], spread[photos] = photos[found], distances
        return cls(neighbours, spread, is_linked)

    def gaps(self, rows: FloatArray, report: Report) -> FloatArray:
        """Return the squared distance along each candidate edge between rows (photos, d)."""
        lengths = np.einsum("ij,ij->i", rows, rows)
        gaps = lengths[self.neighbours] + lengths[:, None]
        for part in blocks(len(rows), 200 * rows[:1].size * gaps.shape[1], report, STAGE):
            gaps[part] -= 2 * (rows[self.neighbours[part]] @ rows[part, :, None])[..., 0]
        return np.asarray(gaps)

    def edges(self, costs: FloatArray, gamma: FloatArray, report: Report) -> FloatArray:
        """Return the rows s that minimise `costs · s + γ ‖s‖²` on the simplex (Eq. 13)."""
        edges = np.empty_like(costs)
        for part in blocks(len(costs), 2_000 * costs.shape[1], report, STAGE):
            least = costs[part].min(axis=1, keepdims=True)
            edges[part] = project_to_simplex((least - costs[part]) / (2 * gamma[part, None]))
        return np.asarray(edges * self.is_linked[:, None])

    def matrix(self, edges: FloatArray) -> csr_array:
        """Return S, shape (photos, photos)."""
        count, width = edges.shape
        starts = np.arange(count + 1, dtype=np.int32) * width
        parts = edges.astype(np.float32).ravel(), self.neighbours.flatten(), starts
        graph = csr_array(parts, shape=(count, count))
        graph.eliminate_zeros()
        return graph


def gamma_for(costs: FloatArray, neighbours: int) -> FloatArray:
    """Return for each ascending row the largest γ at which it keeps only its first `neighbours`."""
    kept = min(neighbours, costs.shape[1] - 1)
    gamma = (kept * costs[:, kept] - costs[:, :kept].sum(axis=1)) / 2
    return np.asarray(np.maximum(gamma, 1e-4))
