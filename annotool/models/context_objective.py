"""The objective of Semantic Context Learning (Eq. 9) and its two steps.

With H the exemplars' scores, H⁰ their start and W the concept graph, it is

    Σ u (y − H A)²  +  Σ Λ (H − H⁰)²  +  θ₁ tr(H A L_s Aᵀ Hᵀ)  +  θ₂ n concept_cost(W)

where each tag's labels and scores are standardised, and exemplars count by their mass Λ.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, cg

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.concepts import concept_cost, tag_distances, update_concepts
from annotool.models.exemplars import AnchorGraph
from annotool.progress import Report

TOLERANCE = 1e-4
MOST_ROUNDS = 10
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

    def value(self, scores: FloatArray, concepts: FloatArray) -> float:
        anchors, scores = self.anchors, scores.astype(np.float64)
        misfit = self.weights * (self.targets - scores @ anchors.mixtures[self.photos].T) ** 2
        drift = anchors.masses * (scores - self.start) ** 2
        rough = scores * (scores @ anchors.roughness)
        context = concept_cost(concepts, self.concept_start, self._distances(scores))
        total = misfit.sum() + drift.sum() + self.visual * rough.sum()
        return float(total + self.semantic * anchors.masses.sum() * context)

    def best_concepts(self, scores: FloatArray) -> FloatArray:
        """The W step."""
        return update_concepts(self.concept_start, self._distances(scores))

    def best_scores(self, concepts: FloatArray, guess: FloatArray) -> FloatArray:
        """The H step: set Eq. 10 to zero, by conjugate gradients from `guess`."""
        masses, labelled = self.anchors.masses, self.anchors.mixtures[self.photos]
        links = (concepts * np.outer(self._varies, self._varies)).astype(guess.dtype)
        laplacian = np.diag(links.sum(axis=1)) - links

        def curvature(flat: FloatArray) -> FloatArray:
            h = flat.reshape(guess.shape)
            product: FloatArray = (self.weights * (h @ labelled.T)) @ labelled
            product += (h + self.semantic * laplacian @ h) * masses
            product += self.visual * h @ self.anchors.roughness
            return product.ravel()

        diagonal = np.outer(1 + self.semantic * np.diag(laplacian), masses).ravel()
        pull = (self.weights * self.targets) @ labelled + self.start * masses
        # The type stubs lack this constructor.
        system = LinearOperator((guess.size,) * 2, curvature, dtype=guess.dtype)  # type: ignore[call-overload]
        solution, _ = cg(
            system,
            pull.ravel(),
            guess.ravel(),
            rtol=TOLERANCE,
            M=diags_array(1 / diagonal),
        )
        return solution.reshape(guess.shape)

    @property
    def _varies(self) -> BoolArray:
        return np.asarray(np.any(self.start, axis=1))

    def _distances(self, scores: FloatArray) -> FloatArray:
        masses = self.anchors.masses
        return tag_distances(
            (scores * np.sqrt(masses / masses.mean(), dtype=np.float64)).T, self._varies
        )


@dataclass(frozen=True)
class Scale:
    """Each tag's mean and spread, shape (tags, 1). A flat tag's scores standardise to 0."""

    means: FloatArray
    spreads: FloatArray

    def standardise(self, scores: FloatArray) -> FloatArray:
        return (scores - self.means) / np.where(self.spreads > FLAT, self.spreads, np.inf)

    def restore(self, standard: FloatArray) -> FloatArray:
        return self.means + self.spreads * standard

    def apply(self, objective: ContextObjective) -> ContextObjective:
        targets, start = self.standardise(objective.targets), self.standardise(objective.start)
        return replace(objective, targets=targets, start=start)


@dataclass(frozen=True)
class Solution:
    """Where the alternation ended: H, W, and the objective after each round."""

    scores: FloatArray
    concepts: FloatArray
    values: tuple[float, ...]
    scale: Scale

    def scores_for(self, objective: ContextObjective) -> FloatArray:
        """Return H for other labels, with this concept graph."""
        guess = self.scale.standardise(self.scores)
        return self.scale.restore(self.scale.apply(objective).best_scores(self.concepts, guess))


def alternate(objective: ContextObjective, report: Report) -> Solution:
    """Take the W step and the H step in turn, until the objective stops falling."""
    # The scale is that of the scores without the concept graph. If it followed H, each round
    # would have a different objective.
    alone = objective.best_scores(np.zeros_like(objective.concept_start), objective.start)
    shares = (objective.anchors.masses / objective.anchors.masses.sum())[:, None]
    scale = Scale(alone @ shares, np.sqrt((alone - alone @ shares) ** 2 @ shares))
    objective, scores = scale.apply(objective), scale.standardise(alone)
    values: list[float] = []
    for done in range(MOST_ROUNDS):
        report("Learning how tags relate", done, 0)
        concepts = objective.best_concepts(scores)
        scores = objective.best_scores(concepts, scores)
        values.append(objective.value(scores, concepts))
        if done and values[-2] - values[-1] <= TOLERANCE * abs(values[-1]):
            break
    return Solution(scale.restore(scores), concepts, tuple(values), scale)
