"""OGL's F step: the scores that best agree with the labels, the base scores and the graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from annotool.arrays import FloatArray
from annotool.models.labels import TrainingLabels
from annotool.models.numerics.blocks import StageReport, blocks
from annotool.models.numerics.parallel import fill_rows
from annotool.models.numerics.solvers import conjugate_gradients

UNREACHED = 1e-6
"""Without base scores, this holds a part of the graph that has no label at 0."""


@dataclass(frozen=True)
class Laplacian:
    """L = D − (S + Sᵀ)/2, for which Σ s_ij ‖f_i − f_j‖² = 2 tr(Fᵀ L F) (Eq. 1 and 8).

    degrees: D, shape (photos, 1).
    """

    matrix: csr_array
    degrees: FloatArray
    report: StageReport

    @classmethod
    def of(cls, graph: csr_array, report: StageReport) -> Self:
        symmetric = (graph + graph.T) * np.float32(0.5)
        degrees = symmetric.sum(axis=1)
        return cls(csr_array(diags_array(degrees) - symmetric), degrees[:, None], report)

    def __call__(self, scores: FloatArray) -> FloatArray:
        """Return L F."""
        image = np.empty(scores.shape, np.result_type(scores, self.degrees))
        return fill_rows(image, lambda rows: self.matrix[rows] @ scores, 170_000, self.report)

    def diffuse(self, x: FloatArray, strength: float) -> FloatArray:
        """Solve (M + L) Z = M X roughly, where M = D / strength."""
        masses = np.maximum(self.degrees, 0.5) / strength
        inverse = 1 / (masses + self.degrees)
        return conjugate_gradients(lambda z: masses * z + self(z), inverse, masses * x, x, 0.05, 8)


@dataclass(frozen=True)
class ScoreStep:
    """Minimises Σ u (f − y)² + ω ‖F − G‖² + λ Σ s_ij ‖f_i − f_j‖² over F (Eq. 20).

    base, omega, strength: G, ω and λ.
    is_hard: decided pairs keep their verdicts (Eq. 9 and 10) instead of leaning to them (Eq. 21).
    linear_term: returns ω B F. With it, the cost also has the printed ω tr(Fᵀ B F) of Eq. 19.
    """

    labels: TrainingLabels
    base: FloatArray
    omega: float
    strength: float
    is_hard: bool
    tolerance: float
    linear_term: Callable[[FloatArray], FloatArray] | None = None

    def solve(
        self, tags: slice, start: FloatArray, laplacian: Laplacian
    ) -> tuple[FloatArray, float]:
        """Solve (U + ω I + 2 λ L) F = U Y + ω G for some tags. Return F, and its cost without L."""
        photos, yes = self.labels.photos, self.labels.yes[:, tags]
        u = self.labels.weights[:, tags] * self.labels.decided[:, tags]
        base, scores = (np.array(m[:, tags], np.float32, order="C") for m in (self.base, start))
        omega, weight = max(self.omega, UNREACHED), 2 * self.strength

        def system(f: FloatArray) -> FloatArray:
            image = laplacian(f)
            image *= weight
            image += omega * f
            image[photos] += u * f[photos]
            return image + self.linear_term(f) if self.linear_term else image

        right = omega * base
        right[photos] += u * yes
        diagonal = omega + bool(self.linear_term) + weight * laplacian.degrees
        preconditioner = np.repeat(1 / diagonal, scores.shape[1], axis=1)
        preconditioner[photos] = 1 / (diagonal[photos] + u)
        if self.is_hard:
            # F_l = Y_l: the solver leaves an entry alone where its preconditioner is 0.
            scores[photos] = np.where(u > 0, yes, scores[photos])
            preconditioner[photos] *= u == 0
        scores = conjugate_gradients(system, preconditioner, right, scores, self.tolerance, 200)

        cost = np.sum(u * (scores[photos] - yes) ** 2, dtype=float)
        cost += omega * np.sum((scores - base) ** 2, dtype=float)
        if self.linear_term:
            cost += np.sum(scores * self.linear_term(scores), dtype=float)
        return scores, float(cost)

    def cross_validated(self, laplacian: Laplacian) -> FloatArray:
        """Return held-out scores by solving again for each fold, for want of base scores."""
        labels, held_out = self.labels, np.zeros_like(self.labels.weights)
        for hidden in labels.folds():
            fold = replace(self, labels=replace(labels, weights=labels.weights * ~hidden[:, None]))
            for tags in blocks(held_out.shape[1], 700 * len(self.base)):
                scores, _ = fold.solve(tags, self.base, laplacian)
                held_out[hidden, tags] = scores[labels.photos[hidden]]
        return held_out
