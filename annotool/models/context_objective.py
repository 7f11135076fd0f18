"""The objective of Semantic Context Learning (Eq. 9) and its two steps.

With H the exemplars' scores, H⁰ their start and W the concept graph, it is

    Σ u (y − H A)²  +  Σ Λ (H − H⁰)²  +  θ₁ tr(H A L_s Aᵀ Hᵀ)  +  θ₂ n concept_cost(W)

where each tag's labels and scores are standardised, and exemplars count by their mass Λ.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.blocks import blocks, product
from annotool.models.concepts import STAGE, concept_cost, tag_distances, update_concepts
from annotool.models.exemplars import SPARSE_COST, AnchorGraph
from annotool.models.smoothing import conjugate_gradients
from annotool.progress import Report, silent

MOST_ROUNDS = 10
MOST_STEPS = 40
TOLERANCE = 0.03
CONVERGED = 1e-4
FLAT = 1e-5
"""Scores that spread less than this differ by rounding errors alone."""


@dataclass(frozen=True)
class ContextObjective:
    """Everything that the alternation holds fixed.

    photos: the labelled ones. targets, weights: y and u, shape (tags, those photos).
    start: H⁰, shape (tags, exemplars).
    concept_start: Eq. 7, shape (tags, tags).
    visual, semantic: θ₁ and θ₂.
    """

    anchors: AnchorGraph
    photos: IntArray
    targets: FloatArray
    weights: FloatArray
    start: FloatArray
    concept_start: FloatArray
    visual: float
    semantic: float
    report: Report = silent

    def value(self, scores: FloatArray, concepts: FloatArray) -> float:
        masses = self.anchors.masses
        terms = masses * (scores - self.start) ** 2 + self.visual * scores * self._rough(scores)
        total = terms.sum(dtype=float)
        for part, mixtures in self._labelled():
            errors = self.targets[:, part] - scores @ mixtures.T
            total += np.sum(self.weights[:, part] * errors**2, dtype=float)
        context = concept_cost(concepts, self.concept_start, self._distances(scores))
        return float(total + self.semantic * float(masses.sum()) * context)

    def best_concepts(self, scores: FloatArray) -> FloatArray:
        """The W step."""
        return update_concepts(self.concept_start, self._distances(scores))

    def best_scores(self, concepts: FloatArray, guess: FloatArray) -> FloatArray:
        """The H step: shrink the gradient (Eq. 10) to `TOLERANCE` times what it is at `guess`."""
        masses = self.anchors.masses
        links = self.semantic * concepts * np.outer(self._varies, self._varies)
        coupling = (np.diag(1 + links.sum(axis=1)) - links).astype(guess.dtype)

        def system(column: FloatArray) -> FloatArray:
            h = column.reshape(guess.shape)
            image = product(coupling, h, self.report, STAGE) * masses + self.visual * self._rough(h)
            for part, mixtures in self._labelled():
                image += (self.weights[:, part] * (h @ mixtures.T)) @ mixtures
            return image.reshape(-1, 1)

        pull = self.start * masses
        for part, mixtures in self._labelled():
            pull += (self.weights[:, part] * self.targets[:, part]) @ mixtures
        # W ties the tags together, so all of H is one column of unknowns.
        diagonal, right, first = (
            matrix.reshape(-1, 1) for matrix in (np.outer(np.diag(coupling), masses), pull, guess)
        )
        solution = conjugate_gradients(system, 1 / diagonal, right, first, TOLERANCE, MOST_STEPS)
        return solution.reshape(guess.shape)

    @property
    def _varies(self) -> BoolArray:
        return np.asarray(np.any(self.start, axis=1))

    def _rough(self, scores: FloatArray) -> FloatArray:
        return product(scores, self.anchors.roughness, self.report, STAGE)

    def _labelled(self) -> Iterator[tuple[slice, csr_array]]:
        for part in blocks(len(self.photos), SPARSE_COST * len(self.start), self.report, STAGE):
            yield part, self.anchors.mixtures[self.photos[part]]

    def _distances(self, scores: FloatArray) -> FloatArray:
        masses = self.anchors.masses
        return tag_distances((scores * np.sqrt(masses / masses.mean())).T, self._varies)


@dataclass(frozen=True)
class Alternation:
    """Where the alternation ended: H, W, and the objective after each round."""

    scores: FloatArray
    concepts: FloatArray
    values: tuple[float, ...]


def alternate(objective: ContextObjective) -> Alternation:
    """Standardise each tag, and take the two steps in turn until the objective stops falling."""
    # The scale is that of the scores without the concept graph. If it followed H, each round
    # would have a different objective.
    alone = objective.best_scores(np.zeros_like(objective.concept_start), objective.start)
    shares = (objective.anchors.masses / objective.anchors.masses.sum())[:, None]
    means = alone @ shares
    spreads = np.sqrt((alone - means) ** 2 @ shares)
    targets, start, scores = (
        (matrix - means) / np.where(spreads > FLAT, spreads, np.inf)
        for matrix in (objective.targets, objective.start, alone)
    )
    objective = replace(objective, targets=targets, start=start)
    values: list[float] = []
    while len(values) < MOST_ROUNDS:
        concepts = objective.best_concepts(scores)
        scores = objective.best_scores(concepts, scores)
        values.append(objective.value(scores, concepts))
        if len(values) > 1 and values[-2] - values[-1] <= CONVERGED * abs(values[-1]):
            break
    return Alternation(means + spreads * scores, concepts, tuple(values))
