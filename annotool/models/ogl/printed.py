"""The printed rules that are settings rather than defaults: the α step, and the linear term."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.numerics.algebra import LinearMap
from annotool.models.numerics.simplex import project_to_simplex


@dataclass(frozen=True)
class WeightStep:
    """The α step. It favours the view with the smallest distances, even if that is noise.

    by_view: shape (views, photos, k): each view's ‖x_i − x_j‖² along the candidate edges.
    """

    by_view: FloatArray
    mu: float
    beta: float

    def solve(self, edges: FloatArray) -> FloatArray:
        """Return the α on the simplex that minimises μ d·α + β ‖α‖² (Eq. 15)."""
        d = np.sum(self.by_view * edges, axis=(1, 2), dtype=float)
        return np.asarray(project_to_simplex(-self.mu * d[None] / (2 * self.beta))[0])

    def distances(self, alpha: FloatArray) -> FloatArray:
        """Return b_ij = Σ α_t ‖x_i − x_j‖²."""
        return np.tensordot(alpha.astype(np.float32), self.by_view, 1)


def linear_term(x: FloatArray, omega: float, scores: FloatArray) -> FloatArray:
    """Return ω B F (Eq. 18): what X W + b leaves of F, with b and W from Eq. 16 and 17."""
    return omega * (scores - LinearMap.fit(x, scores)(x))
