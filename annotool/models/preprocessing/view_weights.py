"""The view weights α: a prior from the views alone, and what the labels make of it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models import tuning
from annotool.models.marginal_likelihood import LabelBatch, MarginalLikelihood
from annotool.models.numerics.blocks import StageReport, sample
from annotool.models.preprocessing.points import Points

NEGLIGIBLE = 0.004
"""A view with less than this share of the best one's α is not worth the time that it takes."""


def prior_weights(points: Points, widths: Sequence[int]) -> FloatArray:
    """Return α before there is any label. `widths` are those of the views as they were given.

    A view counts for the number of directions in which it really varies, which is far greater for
    a learned view than for a colour histogram. Noise varies in all that it has, and counts little.
    """
    weights = np.zeros(len(points.views))
    for number, (view, present) in enumerate(zip(points.views, points.present, strict=True)):
        photos = np.flatnonzero(present)
        if len(photos) > 1:
            rows = view[photos[sample(len(photos), 400)]]
            directions = 1 / (np.mean((rows @ rows.T)[np.triu_indices(len(rows), 1)] ** 2) + 1e-9)
            worth = min(directions, tuning.MOST_DIRECTIONS) * (1 - directions / widths[number])
            weights[number] = max(worth, 1.5) * present.mean()
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def label_guided_weights(
    points: Points, prior: FloatArray, batches: list[LabelBatch], report: StageReport
) -> FloatArray:
    """Return the weights of the views' linear kernels that the labels make most probable."""
    if not batches or len(prior) == 1:
        return prior

    def kernels(photos: IntArray) -> list[FloatArray]:
        return [view @ view.T for view in points[photos].views]

    likelihood = MarginalLikelihood(kernels, batches, report)
    theta = likelihood.most_probable(prior, tuning.ALPHA_SPREAD)
    # Labels cannot vouch for a view in which the labelled photos are absent, or nearly all alike.
    variances = np.full(len(prior), 1e-9)
    for batch in batches:
        variances += [len(view) * view.var(axis=0).sum() for view in points[batch.photos].views]
    tested = np.minimum(4 * variances / variances.max(), 1) ** 2
    # A useless view looks much like noise, so the prior alone would hold up its weight. Each view
    # counts for the chance that it is of any use: that it and noise explain the labels better than
    # noise alone, at prior odds of one to the number of yeses.
    units = np.eye(len(theta))
    noise = theta.sum() * units[-1]
    alone = [noise + theta[view] * (units[view] - units[-1]) for view in range(len(prior))]
    gains = likelihood.cost(noise)[0] - np.array([likelihood.cost(each)[0] for each in alone])
    alpha = tested * theta[:-1] * expit(tested * gains - np.log(likelihood.yeses))
    alpha *= alpha >= NEGLIGIBLE * alpha.max()
    return np.asarray(alpha / alpha.sum())


def fixed_weights(weights: Sequence[float], points: Points) -> FloatArray:
    """Return the given weights on the simplex."""
    alpha = np.array(weights, float)
    if alpha.shape != (len(points.views),) or not (alpha.min() >= 0 and 0 < alpha.sum() < np.inf):
        raise AnnotoolError("The view weights need one number for each view, none below zero.")
    return np.asarray(alpha / alpha.sum())
