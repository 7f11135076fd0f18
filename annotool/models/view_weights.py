"""The view weights α."""

from collections.abc import Sequence

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.blocks import sample
from annotool.models.evidence import Batch, best_mixture
from annotool.models.kernel import bend
from annotool.models.points import Points
from annotool.progress import Report

SAMPLE = 400
TRUST = 15.0
LEAST_DIRECTIONS = 1.5
MOST_DIRECTIONS = 200
NEGLIGIBLE = 0.004
ENOUGH_SPREAD = 0.25


def prior_weights(points: Points, widths: Sequence[int]) -> FloatArray:
    """Return α before there is any label. `widths` are those of the views as they were given.

    A view counts for the number of directions in which it really varies, which is far greater for
    a learned view than for a colour histogram. Noise varies in all that it has, and counts little.
    """
    weights = np.zeros(len(points.views))
    for number, (view, present) in enumerate(zip(points.views, points.present, strict=True)):
        photos = np.flatnonzero(present)
        if len(photos) > 1:
            rows = view[photos[sample(len(photos), SAMPLE)]]
            between = np.mean((rows @ rows.T)[np.triu_indices(len(rows), 1)] ** 2)
            directions = 1 / (between + 1e-9)
            structure = 1 - directions / widths[number]
            worth = max(min(directions, MOST_DIRECTIONS) * structure, LEAST_DIRECTIONS)
            weights[number] = worth * present.mean()
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def label_guided_weights(
    points: Points, prior: FloatArray, data: list[Batch], report: Report
) -> FloatArray:
    """Return the α under which the labels are most likely."""

    def kernels(photos: IntArray) -> list[FloatArray]:
        return [bend(view @ view.T) for view in points[photos].views]

    prior = _where_labelled(points, prior, data)
    alpha, _ = best_mixture(kernels, data, prior, TRUST, report)
    tested = _tested(points, data)
    held, learned = (1 - tested) * prior, tested * alpha
    alpha = held + (1 - held.sum()) * learned / max(learned.sum(), 1e-9)
    # A view that hardly counts is not worth the time that it takes.
    alpha = alpha * (alpha >= NEGLIGIBLE * alpha.max())
    return np.asarray(alpha / alpha.sum())


def _where_labelled(points: Points, prior: FloatArray, data: list[Batch]) -> FloatArray:
    """Lower α for views that the labelled photos lack, as no tag can be learned from them."""
    if not data:
        return prior
    labelled = points.present[:, np.concatenate([batch.photos for batch in data])].mean(axis=1)
    weights = prior * np.minimum((labelled + 1e-6) / (points.present.mean(axis=1) + 1e-6), 1)
    return np.asarray(weights / weights.sum())


def _tested(points: Points, data: list[Batch]) -> FloatArray:
    """Return how far, from 0 to 1, the labels put each view to the test.

    Where all but a few labelled photos are alike in a view, such as in their folder, it explains
    those few at no cost to the rest, and they alone would set its weight.
    """
    spreads = np.full(len(points.views), 1e-6)
    for batch in data:
        spreads += [len(view) * view.var(axis=0).sum() for view in points[batch.photos].views]
    return np.asarray(np.minimum(spreads / (ENOUGH_SPREAD * spreads.max()), 1) ** 2)


def fixed_weights(weights: Sequence[float], points: Points) -> FloatArray:
    """Return the given weights on the simplex."""
    alpha = np.array(weights, float)
    if alpha.shape != (len(points.views),) or not (alpha.min() >= 0 and 0 < alpha.sum() < np.inf):
        raise AnnotoolError("The view weights need one number for each view, none below zero.")
    return np.asarray(alpha / alpha.sum())
