"""Kernel ridge regression, the default fitting model.

The kernel becomes explicit features over some landmark photos (Nyström). While every labelled
photo is a landmark that is exact, and beyond that the cost grows only in step with the labels.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.algebra import cholesky
from annotool.models.blocks import blocks, product
from annotool.models.fitting import STAGE as SCORING
from annotool.models.fitting import Fitted, Problem, Scorer, Terms
from annotool.models.kernel import Kernel
from annotool.models.labels import Labels
from annotool.models.names import Name, fits_of
from annotool.models.points import Points
from annotool.models.regression import INTERCEPT, regress
from annotool.models.ridge import STAGE, Ridge, shared_weights
from annotool.progress import Report, silent

JITTER = 3e-4
"""Keeps the landmarks' kernel positive definite, although some may be the same photo."""


@dataclass(frozen=True)
class KernelScorer(Scorer):
    """Scores are `intercepts + dual @ kernel(landmarks, photos)`.

    photos: the landmarks' numbers. is_labelled: for each, whether it is more than background.
    """

    kernel: Kernel
    landmarks: Points
    photos: IntArray
    is_labelled: BoolArray
    dual: FloatArray
    intercepts: FloatArray

    def __call__(self, points: Points, report: Report = silent) -> FloatArray:
        scores = np.empty((len(self.dual), len(points)), np.float32)
        for rows in _blocks(points, self.landmarks, report, SCORING):
            block = self.kernel(points[rows], self.landmarks) @ self.dual.T + self.intercepts
            scores[:, rows] = block.T
        return scores

    def terms(self, point: Points, tag: int) -> Terms:
        kernel, alpha = self.kernel, self.kernel.alpha
        parts = np.array(
            [kernel.of_view(view, point, self.landmarks)[0] for view in range(len(alpha))]
        )
        # The graph view is made of all the views, in the proportions α.
        parts = (parts + alpha[:, None] * kernel.of_graph(point, self.landmarks)) * self.dual[tag]
        base = self.intercepts[tag] + parts[:, ~self.is_labelled].sum()
        parts = parts[:, self.is_labelled]
        photos = self.photos[self.is_labelled]
        return Terms(float(base), photos, parts.sum(axis=0), parts.sum(axis=1))


def kernel_ridge(
    kernel: Kernel, problem: Problem, points: Points, names: list[Name | None]
) -> Fitted:
    labels, report = problem.labels, problem.report
    chosen = _landmarks(labels, problem.limits.landmarks)
    landmarks = points[labels.photos[chosen]]
    features, to_features = _features(kernel, landmarks, points[labels.photos], report)
    ridge = Ridge.of(features, shared_weights(labels.weights) / kernel.noise, report)
    fits = fits_of(names, labels.photos)
    learned = regress(ridge, kernel.noise, labels, fits, None, report)

    def scorer(system: Ridge, coefficients: FloatArray) -> KernelScorer:
        plain = product(coefficients, system.whitener.T, report, STAGE)
        dual = product(plain[:, :-1], to_features.T, report, STAGE)
        is_labelled = np.asarray(labels.observed[:, chosen].any(axis=0))
        return KernelScorer(
            kernel, landmarks, labels.photos[chosen], is_labelled, dual, plain[:, -1] * INTERCEPT
        )

    def without(fold: int) -> KernelScorer:
        kept = np.flatnonzero(labels.folds != fold)
        targets = (
            labels.targets if fits is None else labels.targets - learned.slopes[:, None] * fits
        )
        system = Ridge.of(ridge.features(kept, report), ridge.shared[kept], report)
        weights = labels.weights[:, kept] / kernel.noise
        solution = system.solve(weights, targets[None, :, kept], np.arange(len(kept)), report)
        return scorer(system, solution.coefficients[0])

    whole = scorer(ridge, learned.coefficients)
    return Fitted(whole, learned.slopes, learned.belief, learned.held_out, without)


def _features(
    kernel: Kernel, landmarks: Points, points: Points, report: Report
) -> tuple[FloatArray, FloatArray]:
    """Return the points' features, and the matrix that makes them from kernel rows."""
    among = JITTER * np.eye(len(landmarks))
    for rows in _blocks(landmarks, landmarks, report, STAGE):
        among[rows] += kernel(landmarks[rows], landmarks)
    to_features = cholesky(among, report, STAGE)[1]
    features = np.full((len(points), len(landmarks) + 1), INTERCEPT, np.float32)
    for rows in _blocks(points, landmarks, report, STAGE):
        features[rows, :-1] = product(kernel(points[rows], landmarks), to_features, report, STAGE)
    return features, to_features


def _blocks(points: Points, landmarks: Points, report: Report, stage: str) -> Iterator[slice]:
    cost = len(landmarks) * (points.width + 800 * len(points.views))
    return blocks(len(points), cost, report, stage)


def _landmarks(labels: Labels, count: int) -> IntArray:
    """Choose among the labelled photos, favouring the yeses of rare tags."""
    rarity = np.zeros(len(labels.photos))
    for yes in labels.yes:
        rarity[yes] += 1 / max(int(yes.sum()), 1)
    chances = labels.observed.any(axis=0) * (rarity + rarity.mean() / 4 + 1e-6) + 1e-9
    waits = np.random.default_rng(0).exponential(size=len(chances)) / chances
    return np.sort(np.argsort(waits)[:count])
