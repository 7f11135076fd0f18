"""The fitting model: the supervised start that both models' graphs then improve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.geometry import Geometry
from annotool.models.labels import Labels
from annotool.models.points import Points
from annotool.progress import Report

Predictor: TypeAlias = Callable[[FloatArray], FloatArray]
"""Maps rows (photos, d) to scores (tags, photos), about 0 for no and 1 for yes."""


class FittingModel(Protocol):
    """A supervised learner that can stand in for the default kernel ridge."""

    def __call__(self, x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
        """Learn from rows x (photos, d); targets and weights are (tags, photos)."""


@dataclass(frozen=True)
class Problem:
    """What one fit works on."""

    geometry: Geometry
    labels: Labels
    alpha: FloatArray
    report: Report


class Start(Protocol):
    """A fitting model after learning.

    scores: G, shape (tags, photos).
    held_out: shape (tags, labelled photos): each photo's scores when its labels are hidden.
    """

    scores: FloatArray
    held_out: FloatArray

    def score(self, points: Points) -> FloatArray:
        """Return the scores of any photos, shape (tags, those photos)."""

    def without(self, fold: int, photos: IntArray | slice) -> FloatArray:
        """Return the scores of some of the collection's photos with one fold's labels hidden."""


class FoldedStart:
    """The `Start` of any `FittingModel`, which is learned again for each fold."""

    def __init__(self, model: FittingModel, problem: Problem) -> None:
        labels = problem.labels
        self._points, self._alpha = problem.geometry.points, problem.alpha
        x = self._points[labels.photos].joined(self._alpha)
        self._predict = model(x, labels.targets, labels.weights)
        self._folds = []
        self.held_out: FloatArray = np.zeros_like(labels.weights)
        count = int(labels.folds.max(initial=-1)) + 1
        for fold in range(count):
            problem.report("Learning the tags", fold, count)
            hidden = labels.folds == fold
            # With one photo there is nothing left to learn from: it keeps a weight of zero.
            kept = ~hidden if count > 1 else hidden
            weights = (labels.weights * ~hidden)[:, kept]
            self._folds.append(model(x[kept], labels.targets[:, kept], weights))
            self.held_out[:, hidden] = self._folds[fold](x[hidden])
        self.scores = self.score(self._points)

    def score(self, points: Points) -> FloatArray:
        return self._predict(points.joined(self._alpha)).astype(np.float32)

    def without(self, fold: int, photos: IntArray | slice) -> FloatArray:
        return self._folds[fold](self._points[photos].joined(self._alpha)).astype(np.float32)
