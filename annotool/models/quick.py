"""The small linear model that follows decisions between full fits.

It is fitted to the labels of the full fit and again to the present ones, and the difference is
added to the full fit's scores. So errors never pile up, and an undone decision leaves no trace.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.fitting import Problem
from annotool.models.kernel import Kernel
from annotool.models.labels import Labels
from annotool.models.names import Name, NameBelief, fits_of
from annotool.models.regression import INTERCEPT, Regression, regress
from annotool.models.ridge import Ridge, shared_weights
from annotool.progress import Report

LINEAR_SHARES = (0.8, 0.3)
"""How much of the broad and of the sharp kernel a linear one stands in for."""


@dataclass(frozen=True)
class QuickModel:
    """Ridge regression on the embedding and the graph view. `ridge` has a row for every photo."""

    ridge: Ridge
    gains: tuple[float, float]
    noise: float
    belief: NameBelief

    @classmethod
    def of(
        cls, problem: Problem, graph_view: FloatArray | None, kernel: Kernel, belief: NameBelief
    ) -> Self:
        linear = float(np.dot(LINEAR_SHARES, (kernel.broad, kernel.sharp)))
        kept = float(np.mean(np.sum(problem.embedding[problem.labels.photos] ** 2, axis=1)))
        # What the linear kernel cannot express is noise to it.
        noise = kernel.noise + (kernel.broad + kernel.sharp - linear * min(kept, 1)) / 2
        shared = np.zeros(len(problem.embedding), np.float32)
        shared[problem.labels.photos] = shared_weights(problem.labels.weights) / noise
        gains = linear**0.5, kernel.graph**0.5
        features = _features(problem.embedding, graph_view, gains)
        return cls(Ridge.of(features, shared, problem.report), gains, noise, belief)

    def learn(self, labels: Labels, names: list[Name | None], report: Report) -> Regression:
        """Fit some tags. The labels must include the photos of the full fit."""
        ridge, fits = self.ridge.on_rows(labels.photos), fits_of(names, labels.photos)
        return regress(ridge, self.noise, labels, fits, self.belief, report)

    def whiten(self, embedding: FloatArray, graph_view: FloatArray | None) -> FloatArray:
        """Return the rows that `ridge.whitened` would have for other photos."""
        return _features(embedding, graph_view, self.gains) @ self.ridge.whitener


def _features(
    embedding: FloatArray, graph_view: FloatArray | None, gains: tuple[float, float]
) -> FloatArray:
    if graph_view is None:
        graph_view = embedding[:, :0]
    width = embedding.shape[1]
    features = np.empty((len(embedding), width + graph_view.shape[1] + 1), np.float32)
    np.multiply(embedding, gains[0], out=features[:, :width])
    np.multiply(graph_view, gains[1], out=features[:, width:-1])
    features[:, -1] = INTERCEPT
    return features
