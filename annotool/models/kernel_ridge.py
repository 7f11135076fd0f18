"""Kernel ridge regression, the default fitting model.

The kernel becomes explicit features over some landmark photos (Nyström). While every labelled
photo is a landmark that is exact, and beyond that the cost grows only in step with the labels.
"""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.algebra import cholesky, times_upper
from annotool.models.blocks import blocks, product, zeros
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
MOST_NUMBERS = 250_000_000
"""Labelled photos times landmarks: a gigabyte of features."""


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
        scores = zeros((len(self.dual), len(points)), report, SCORING)
        for rows in blocks(len(points), _cost(self.landmarks) + self.dual.size, report, SCORING):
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
    chosen = _landmarks(
        labels, min(problem.limits.landmarks, max(MOST_NUMBERS // len(labels.photos), 512))
    )
    landmarks = points[labels.photos[chosen]]
    features, to_features = _features(kernel, points, labels.photos, chosen, report)
    ridge = Ridge.of(features, shared_weights(labels.weights) / kernel.noise, report)
    learned = regress(ridge, kernel.noise, labels, fits_of(names, labels.photos), None, report)
    plain = product(learned.coefficients, ridge.whitener.T, report, STAGE)
    scorer = KernelScorer(
        kernel,
        landmarks,
        photos=labels.photos[chosen],
        is_labelled=np.asarray(labels.observed[:, chosen].any(axis=0)),
        dual=product(plain[:, :-1], to_features.T, report, STAGE),
        intercepts=plain[:, -1] * INTERCEPT,
    )
    return Fitted(scorer, learned.slopes, learned.belief, learned.held_out)


def _features(
    kernel: Kernel, points: Points, photos: IntArray, chosen: IntArray, report: Report
) -> tuple[FloatArray, FloatArray]:
    """Return some photos' features, and the matrix that makes them from kernel rows.

    chosen: the landmarks, as places in `photos`.
    """
    landmarks, others = points[photos[chosen]], np.setdiff1d(np.arange(len(photos)), chosen)
    among = np.empty((len(chosen), len(chosen)), np.float32)
    for some in blocks(len(chosen), _cost(landmarks), report, STAGE):
        among[some] = kernel(landmarks[some], landmarks)
    among[np.diag_indices_from(among)] += JITTER
    factor, to_features = cholesky(among, report, STAGE)
    features = zeros((len(photos), len(chosen) + 1), report, STAGE)
    features[:, -1] = INTERCEPT
    features[chosen, :-1] = factor.T
    for part in blocks(len(others), 100 * len(chosen), report, STAGE):
        places = others[part]
        rows = np.empty((len(places), len(chosen)), np.float32)
        for some in blocks(len(places), _cost(landmarks), report, STAGE):
            rows[some] = kernel(points[photos[places[some]]], landmarks)
        times_upper(rows, to_features, report, STAGE)
        features[places, :-1] = rows
    return features, to_features


def _cost(landmarks: Points) -> int:
    """Return the multiplications that one photo's kernel row is worth."""
    return len(landmarks) * (landmarks.width + 800 * len(landmarks.views))


def _landmarks(labels: Labels, count: int) -> IntArray:
    """Choose among the labelled photos, favouring the yeses of rare tags."""
    rarity = np.zeros(len(labels.photos))
    for yes in labels.yes:
        rarity[yes] += 1 / max(int(yes.sum()), 1)
    chances = labels.observed.any(axis=0) * (rarity + rarity.mean() / 4 + 1e-6) + 1e-9
    waits = np.random.default_rng(0).exponential(size=len(chances)) / chances
    return np.sort(np.argsort(waits)[:count])
