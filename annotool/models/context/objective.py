"""The objective of Semantic Context Learning (Eq. 9) and its two steps (Eq. 10 and 11).

With H the exemplars' scores, H⁰ their start and W the concept graph, it is

    Σ u (y − A H)²  +  Σ Λ (H − H⁰)²  +  θ₁ tr(Hᵀ Aᵀ L_s A H)  +  θ₂ n concept_cost(W)

The first term is Eq. 4, the third Eq. 6 and the last Eq. 8. Each tag's labels and scores are
standardised, and exemplars count by their degree Λ. Each step minimises over H or over W, in place
of the gradient steps of Eq. 11.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray
from annotool.models.context.concepts import concept_cost, tag_distances, update_concepts
from annotool.models.context.exemplars import AnchorGraph
from annotool.models.numerics.blocks import StageReport, product, quiet
from annotool.models.numerics.solvers import conjugate_gradients

MOST_ROUNDS = 10
MOST_STEPS = 40
TOLERANCE = 0.03
CONVERGED = 1e-4
FLAT = 1e-5
"""Scores that spread less than this differ by rounding errors alone."""


@dataclass(frozen=True)
class ContextObjective:
    """Everything that the alternation holds fixed.

    coefficients, targets, weights: the labelled photos' rows of A, y and u.
    start: H⁰, shape (exemplars, tags).
    concept_start: Eq. 7, shape (tags, tags).
    visual, semantic: θ₁ and θ₂.
    """

    anchors: AnchorGraph
    coefficients: csr_array
    targets: FloatArray
    weights: FloatArray
    start: FloatArray
    concept_start: FloatArray
    visual: float
    semantic: float
    report: StageReport = quiet

    def value(self, h: FloatArray, concepts: FloatArray) -> float:
        degrees = self.anchors.degrees
        total = np.sum(self.weights * (self.targets - self.coefficients @ h) ** 2, dtype=float)
        total += np.sum(degrees * (h - self.start) ** 2 + h * self._visual_term(h), dtype=float)
        context = concept_cost(concepts, self.concept_start, self._distances(h))
        return float(total + self.semantic * float(degrees.sum()) * context)

    def best_concepts(self, h: FloatArray) -> FloatArray:
        """The W step."""
        return update_concepts(self.concept_start, self._distances(h))

    def best_scores(self, concepts: FloatArray, guess: FloatArray) -> FloatArray:
        """The H step: shrink the gradient (Eq. 10) to `TOLERANCE` times what it is at `guess`."""
        degrees, a, varies = self.anchors.degrees, self.coefficients, self.start.any(axis=0)
        links = self.semantic * concepts * np.outer(varies, varies)
        coupling = (np.diag(1 + links.sum(axis=1)) - links).astype(guess.dtype)

        def system(column: FloatArray) -> FloatArray:
            h = column.reshape(guess.shape)
            image = degrees * product(h, coupling, self.report) + self._visual_term(h)
            return np.reshape(image + a.T @ (self.weights * (a @ h)), (-1, 1))

        right_side = degrees * self.start + a.T @ (self.weights * self.targets)
        # W ties the tags together, so all of H is one column of unknowns.
        diagonal, right, first = (
            m.reshape(-1, 1) for m in (degrees * np.diag(coupling), right_side, guess)
        )
        solution = conjugate_gradients(system, 1 / diagonal, right, first, TOLERANCE, MOST_STEPS)
        return solution.reshape(guess.shape)

    def _visual_term(self, h: FloatArray) -> FloatArray:
        """Return θ₁ Aᵀ L_s A H, whose product with H is the term of Eq. 6."""
        return self.visual * product(self.anchors.laplacian, h, self.report)

    def _distances(self, h: FloatArray) -> FloatArray:
        degrees = self.anchors.degrees
        return tag_distances(
            h * np.sqrt(degrees / degrees.mean()), np.asarray(self.start.any(axis=0))
        )


def alternate(objective: ContextObjective) -> tuple[FloatArray, FloatArray, tuple[float, ...]]:
    """Take the two steps in turn. Return H, W, and the objective after each round."""
    # The scale is that of the scores without the concept graph. If it followed H, each round
    # would have a different objective.
    alone = objective.best_scores(np.zeros_like(objective.concept_start), objective.start)
    shares = objective.anchors.degrees.T / objective.anchors.degrees.sum()
    means = shares @ alone
    spreads = np.sqrt(shares @ (alone - means) ** 2)
    targets, start, h = (
        (matrix - means) / np.where(spreads > FLAT, spreads, np.inf)
        for matrix in (objective.targets, objective.start, alone)
    )
    objective = replace(objective, targets=targets, start=start)
    values: list[float] = []
    while len(values) < MOST_ROUNDS:
        concepts = objective.best_concepts(h)
        h = objective.best_scores(concepts, h)
        values.append(objective.value(h, concepts))
        if len(values) > 1 and values[-2] - values[-1] <= CONVERGED * abs(values[-1]):
            break
    return means + spreads * h, concepts, tuple(values)
