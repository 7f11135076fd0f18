"""OGL's F step: the scores that best agree with the labels, the fitting model and the graph."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.algebra import LinearMap
from annotool.models.blocks import blocks
from annotool.models.labels import Labels
from annotool.models.smoothing import STAGE, Laplacian, conjugate_gradients
from annotool.progress import Report

UNREACHED = 1e-6
"""Without a fitting term, this holds a part of the graph that has no label at its start."""
NUMBERS_AT_ONCE = 3_000_000


def by_photo(scores: FloatArray, report: Report) -> Iterator[tuple[slice, FloatArray]]:
    """Yield the scores of a few tags at a time as (photos, tags), which suits a sparse product."""
    step = max(1, NUMBERS_AT_ONCE // scores.shape[1])
    for first in range(0, len(scores), step):
        report(STAGE, first, len(scores))
        yield slice(first, first + step), np.array(scores[first : first + step].T, order="C")


@dataclass(frozen=True)
class Propagation:
    """Minimises Σ u (f − y)² + ω ‖F − G‖² + λ Σ s_ij ‖f_i − f_j‖² over F, shape (tags, photos).

    start: G.
    is_hard: decided pairs keep their verdicts (Eq. 10) instead of leaning to them (Eq. 21).
    linear: features X. With them, the fitting term is the printed ω tr(Fᵀ B F) of Eq. 19.
    """

    labels: Labels
    start: FloatArray
    fitting_weight: float
    strength: float
    is_hard: bool
    linear: FloatArray | None
    tolerance: float
    report: Report

    def improve(self, scores: FloatArray, laplacian: Laplacian) -> None:
        """Move the scores towards the minimum, in place."""
        for tags, part in by_photo(scores, self.report):
            solved = self._solve(tags, part, laplacian)
            for rows in blocks(len(part), 500 * part.shape[1], self.report, STAGE):
                scores[tags, rows] = solved[rows].T

    def cost(self, scores: FloatArray) -> float:
        """Return the first two terms."""
        total = 0.0
        for tags in blocks(len(scores), 300 * scores.shape[1], self.report, STAGE):
            labels, part = self.labels.of_tags(tags), scores[tags]
            errors = part[:, labels.photos] - labels.yes
            total += np.sum(labels.weights * labels.decided * errors**2, dtype=float)
            total += self._tie * np.sum((part - self.start[tags]) ** 2, dtype=float)
            if self.linear is not None:
                total += np.sum(part.T * self._unfitted(part.T, self.linear), dtype=float)
        return float(total)

    @property
    def _tie(self) -> float:
        return max(self.fitting_weight if self.linear is None else 0, UNREACHED)

    def _unfitted(self, scores: FloatArray, x: FloatArray) -> FloatArray:
        """Return ω B F: what the best linear model leaves of the scores (Eq. 18)."""
        fitted = LinearMap.learn(x, scores.T, self.report, STAGE)(x).T
        return self.fitting_weight * (scores - fitted)

    def _solve(self, tags: slice, scores: FloatArray, laplacian: Laplacian) -> FloatArray:
        labels = self.labels.of_tags(tags)
        photos, u = labels.photos, (labels.weights * labels.decided).T
        weight = 2 * self.strength

        def system(values: FloatArray) -> FloatArray:
            image = laplacian(values, self.report)
            image *= weight
            image += self._tie * values
            image[photos] += u * values[photos]
            if self.linear is not None:
                image += self._unfitted(values, self.linear)
            return image

        self.report(STAGE, 0, 0)
        right = np.multiply(self.start[tags].T, self._tie, order="C")
        right[photos] += u * labels.yes.T
        diagonal = max(self.fitting_weight, UNREACHED) + weight * laplacian.degrees
        scaling = np.repeat(1 / diagonal, scores.shape[1], axis=1)
        scaling[photos] = 1 / (diagonal[photos] + u)
        if self.is_hard:
            scores[photos] = np.where(u > 0, labels.yes.T, scores[photos])
            scaling[photos] *= u == 0
        return conjugate_gradients(system, scaling, right, scores, self.tolerance, 200, self.report)
