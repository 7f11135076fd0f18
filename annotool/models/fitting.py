"""The fitting model: the supervised start that both models' graphs then improve."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self, TypeAlias

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.blocks import blocks, sample
from annotool.models.geometry import Geometry
from annotool.models.labels import Labels
from annotool.models.limits import Limits
from annotool.models.name_slopes import NameBelief, SlopeEvidence
from annotool.models.names import Name, fits_of
from annotool.models.points import Points
from annotool.progress import Report, silent

STAGE = "Scoring photos"

Predictor: TypeAlias = Callable[[FloatArray], FloatArray]
"""Maps rows (photos, d) to scores (tags, photos), about 0 for no and 1 for yes."""


class FittingModel(Protocol):
    """A supervised learner that can stand in for the default kernel ridge."""

    def __call__(self, x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
        """Learn from rows x (photos, d); targets and weights are (tags, photos)."""


@dataclass(frozen=True)
class Problem:
    """What one fit works on.

    embedding: shape (photos, d): the α-weighted views' principal axes, the leading ones first.
    """

    geometry: Geometry
    labels: Labels
    alpha: FloatArray
    embedding: FloatArray
    limits: Limits
    report: Report


class Scorer(ABC):
    """A learned function from photos to scores, apart from the term for the tags' names."""

    @abstractmethod
    def __call__(self, points: Points, report: Report = silent) -> FloatArray:
        """Return shape (tags, photos)."""

    def terms(self, point: Points, tag: int) -> "Terms":
        """Split one photo's score. A black box can only give it whole."""
        return Terms.whole(float(self(point)[tag, 0]), len(point.views))


@dataclass(frozen=True)
class Terms:
    """A fitting model's score as `base + photo_terms.sum()`; see `Explanation`."""

    base: float
    photos: IntArray
    photo_terms: FloatArray
    view_terms: FloatArray

    @classmethod
    def whole(cls, score: float, views: int) -> Self:
        return cls(score, np.zeros(0, int), np.zeros(0), np.zeros(views))


@dataclass(frozen=True)
class Fitted:
    """A fitting model after learning.

    slopes: shape (tags,): the weight of each tag's name.
    held_out: shape (tags, labelled photos): each photo's scores when its labels are hidden.
    """

    scorer: Scorer
    slopes: FloatArray
    belief: NameBelief
    held_out: FloatArray


@dataclass(frozen=True)
class Start:
    """The fitting model's scores G on the collection.

    scores: shape (tags, photos).
    held_out: shape (tags, labelled photos): each photo's scores when its labels are hidden.
    """

    scores: FloatArray
    held_out: FloatArray

    def follow(self, scores: FloatArray) -> FloatArray:
        """Return held-out scores for a smoothed version (tags, photos) of these scores.

        They are drawn in as far as smoothing drew in all the scores, which leaks no label.
        """
        photos = sample(scores.shape[1], 4_000)
        before, after = self.scores[:, photos], scores[:, photos]
        centre = before.mean(axis=1, keepdims=True)
        before -= centre
        slopes = np.sum(before * after, axis=1) / (np.sum(before**2, axis=1) + 1e-9)
        return np.asarray(after.mean(1, keepdims=True) + slopes[:, None] * (self.held_out - centre))


LearnStart: TypeAlias = Callable[[FloatArray | None], Start]
"""Learns the fitting model. It may be given a graph view (photos, d) to use beside the views."""


@dataclass(frozen=True)
class _BlackBox(Scorer):
    predict: Predictor
    alpha: FloatArray

    def __call__(self, points: Points, report: Report = silent) -> FloatArray:
        parts = blocks(len(points), 2_000 * points.width, report, STAGE)
        scores = [self.predict(_rows(points[part], self.alpha)) for part in parts]
        return np.hstack(scores, dtype=np.float32)


def cross_validated(
    model: FittingModel, problem: Problem, points: Points, names: list[Name | None]
) -> Fitted:
    """Learn any fitting model, and again for each fold. The names explain what it leaves."""
    labels, alpha = problem.labels, problem.alpha
    x = _rows(points[labels.photos], alpha)
    held_out, folds = np.zeros_like(labels.weights), np.unique(labels.folds)
    for fold in folds if len(folds) > 1 else ():
        problem.report("Learning the tags", int(fold), len(folds))
        kept = labels.folds != fold
        predict = model(x[kept], labels.targets[:, kept], labels.weights[:, kept])
        held_out[:, ~kept] = predict(x[~kept])
    scorer = _BlackBox(model(x, labels.targets, labels.weights), alpha)
    fitted = Fitted(scorer, np.zeros(len(held_out), np.float32), NameBelief(), held_out)
    fits = fits_of(names, labels.photos)
    if fits is None:
        return fitted
    evidence = SlopeEvidence.of(
        labels.yes, labels.targets - held_out, fits, labels.weights * labels.observed
    )
    belief = NameBelief.learn(evidence)
    slopes = belief.slopes(evidence)
    return replace(fitted, slopes=slopes, belief=belief, held_out=held_out + slopes[:, None] * fits)


def _rows(points: Points, alpha: FloatArray) -> FloatArray:
    if points.graph_view is None:
        return points.joined(alpha)
    return np.hstack([points.joined(alpha), points.graph_view]) * np.float32(0.5**0.5)
