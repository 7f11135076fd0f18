"""The small linear model that follows decisions between full fits.

It is fitted to the labels of the full fit and again to the present ones, and the difference is
added to the full fit's scores. So errors never pile up, and an undone decision leaves no trace.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.blocks import blocks, sample
from annotool.models.fitting import Problem
from annotool.models.kernel import Kernel
from annotool.models.labels import Labels
from annotool.models.name_slopes import NameBelief
from annotool.models.names import Name, fits_of
from annotool.models.regression import INTERCEPT, Regression, regress
from annotool.models.ridge import STAGE, Ridge, shared_weights
from annotool.progress import Report

LINEAR_SHARES = (0.8, 0.3)
"""How much of the broad and of the sharp kernel a linear one stands in for."""
TAGS_AT_ONCE = 12
NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class QuickModel:
    """Ridge regression on the embedding and the graph view. `ridge` has a row for every photo."""

    ridge: Ridge
    gains: tuple[float, float]
    noise: float
    belief: NameBelief | None

    @cached_property
    def reach(self) -> float:
        """The most that a change of length 1 to the coefficients adds to any photo's score."""
        return float(np.einsum("ij,ij->i", self.ridge.whitened, self.ridge.whitened).max() ** 0.5)

    @classmethod
    def of(
        cls,
        problem: Problem,
        graph_view: FloatArray | None,
        kernel: Kernel,
        belief: NameBelief | None,
    ) -> Self:
        linear = float(np.dot(LINEAR_SHARES, (kernel.broad, kernel.sharp)))
        kept = float(
            np.mean(np.sum(problem.embedding[sample(len(problem.embedding), 2_000)] ** 2, axis=1))
        )
        # What the linear kernel cannot express is noise to it.
        noise = kernel.noise + (kernel.broad + kernel.sharp - linear * min(kept, 1)) / 2
        shared = np.zeros(len(problem.embedding), np.float32)
        shared[problem.labels.photos] = shared_weights(problem.labels.weights) / noise
        gains = linear**0.5, kernel.graph**0.5
        width = problem.embedding.shape[1] + (0 if graph_view is None else graph_view.shape[1]) + 1
        features = np.empty((len(shared), width), np.float32)
        for rows in blocks(len(shared), 300 * width, problem.report, STAGE):
            some = None if graph_view is None else graph_view[rows]
            features[rows] = _features(problem.embedding[rows], some, gains)
        return cls(Ridge.of(features, shared, problem.report), gains, noise, belief)

    def learn(
        self,
        labels: Labels,
        names: list[Name | None],
        report: Report,
        steady: FloatArray | None = None,
        offsets: FloatArray | float = 0.0,
    ) -> Regression:
        """Fit some tags, as `regress` does. The labels must include the photos of the full fit."""
        ridge, fits = self.ridge.on_rows(labels.photos), fits_of(names, labels.photos)
        return regress(ridge, self.noise, labels, fits, self.belief, report, steady, offsets)

    def moves(self, changes: FloatArray) -> Iterator[FloatArray]:
        """Yield what each row of changes to the coefficients adds to all photos' scores."""
        features = self.ridge.whitened.T
        if len(changes) > TAGS_AT_ONCE:
            # A photo that is marked done moves every tag along one and the same direction.
            _, sizes, axes = np.linalg.svd(changes, full_matrices=False)
            axes = axes[: 1 + np.count_nonzero(sizes[1:] > NEGLIGIBLE)]
            if 2 * len(axes) < len(changes):
                changes, features = changes @ axes.T, axes @ features
        step = TAGS_AT_ONCE if len(features) < self.ridge.whitened.shape[1] else 8 * TAGS_AT_ONCE
        for first in range(0, len(changes), step):
            yield from changes[first : first + step] @ features

    def whiten(self, embedding: FloatArray, graph_view: FloatArray | None) -> FloatArray:
        """Return the rows that `ridge.whitened` would have for other photos."""
        return _features(embedding, graph_view, self.gains) @ self.ridge.whitener


def _features(
    embedding: FloatArray, graph_view: FloatArray | None, gains: tuple[float, float]
) -> FloatArray:
    parts = [embedding * gains[0]] + ([] if graph_view is None else [graph_view * gains[1]])
    return np.hstack([*parts, np.full((len(embedding), 1), INTERCEPT)], dtype=np.float32)
