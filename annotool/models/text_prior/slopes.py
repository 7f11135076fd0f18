"""How much each tag's name counts: a slope that starts from a prior, and that labels overrule.

A score is the slope times the zero-shot score, plus a regression on what that leaves unexplained.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from annotool.arrays import FloatArray
from annotool.models import tuning
from annotool.models.labels import TrainingLabels, relative_prevalence
from annotool.models.numerics.blocks import StageReport
from annotool.models.numerics.ridge import WeightedRidge


@dataclass(frozen=True)
class SlopePrior:
    """What to expect of a name in this vocabulary: nothing, or a slope near the pooled one."""

    meaningful: float = tuning.MEANINGFUL
    slope: float = tuning.NAME_SLOPE

    @classmethod
    def fit(cls, precisions: FloatArray, estimates: FloatArray, support: FloatArray) -> Self:
        """Learn from all tags, by expectation-maximisation. The arguments are `posterior`'s."""
        prior, told = cls(), precisions > 0
        for _ in range(30):
            chances, slopes = prior.posterior(precisions[told], estimates[told], support[told])
            pooled = (chances @ slopes + 4 * tuning.NAME_SLOPE) / (chances.sum() + 4)
            meaningful = (chances.sum() + tuning.MEANINGFUL) / (len(chances) + 1)
            prior = cls(meaningful, max(pooled, tuning.LEAST_NAME_SLOPE))
        return prior

    def posterior(
        self, precisions: FloatArray, estimates: FloatArray, support: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the chance that each name means something, and its slope if it does.

        Each slope has a Gaussian likelihood; `estimates` is its mean times its precision.
        support: further log-odds that it means something.
        """
        prior = tuning.NAME_SLOPE_SPREAD**-2
        precisions = precisions + prior
        slopes = (estimates + prior * self.slope) / precisions
        odds = precisions * slopes**2 - prior * self.slope**2 + np.log(prior / precisions)
        return expit(odds / 2 + support + logit(self.meaningful)), np.maximum(slopes, 0)


def name_slopes(
    labels: TrainingLabels,
    zero_shot: FloatArray,
    errors: FloatArray,
    name_errors: FloatArray,
    prior: SlopePrior | None,
) -> tuple[FloatArray, FloatArray, SlopePrior]:
    """Regress the labels' held-out errors on the names'. Without a prior, one is learned.

    Returns the slopes, the chance that each name means something, and the prior.
    """
    # The slopes are smaller for rare tags, whose scores are too.
    units = relative_prevalence(labels.yes, labels.weights * labels.observed) ** 0.5
    # Among yeses alone, a better match makes no difference: it takes the background to show it.
    weights = labels.weights * (labels.observed | labels.yes.any(axis=0))
    squares = np.sum(weights * name_errors**2, axis=0, dtype=float)
    products = np.sum(weights * name_errors * errors, axis=0, dtype=float)
    left = np.sum(weights * errors**2, axis=0) - products**2 / (squares + 1)
    noise = (left + 1) / (weights.sum(axis=0) + 10)
    noise = np.where(labels.yes.any(axis=0), noise, np.maximum(noise, tuning.NOISE_WITHOUT_YES))
    likelihood = squares * units**2 / noise, products * units / noise, _support(labels, zero_shot)
    prior = prior or SlopePrior.fit(*likelihood)
    chances, slopes = prior.posterior(*likelihood)
    return np.asarray(chances * slopes * units, np.float32), chances, prior


def _support(labels: TrainingLabels, zero_shot: FloatArray) -> FloatArray:
    """Return the log-odds that the curator's own first examples give to each name.

    If a name means nothing, any photo is as likely an example as another. If it means something,
    that chance is in step with ε + score^k. Reviewed yeses do not count: the name chose them.
    """
    support, (miss, k) = np.zeros(zero_shot.shape[1]), tuning.EXAMPLE_RANKS
    typed, background = labels.yes & ~labels.reviewed, (labels.weights > 0) & ~labels.observed
    # Beside noes of the curator's own, the regression has the same evidence already.
    has_noes = (labels.observed & ~labels.yes & ~labels.reviewed).any(axis=0)
    for tag in np.flatnonzero(typed.any(0) & background.any(0) & zero_shot.any(0) & ~has_noes):
        powers = np.maximum(zero_shot[:, tag], 0) ** k
        ratios = powers[typed[:, tag]] / (powers[background[:, tag]].mean() + 1e-9)
        # Examples that are picked together look alike, so they count as three at most.
        support[tag] = np.log(miss + (1 - miss) * ratios).mean() * min(len(ratios), 3)
    return support


def unexplained(labels: TrainingLabels, zero_shot: FloatArray) -> tuple[FloatArray, float]:
    """Return the targets less what the names alone explain, and that share of their variance."""
    weights = labels.weights * labels.observed
    totals = weights.sum(axis=0) + 1e-9
    y, zero_shot = (m - np.sum(weights * m, axis=0) / totals for m in (labels.targets, zero_shot))
    named = name_slopes(labels, zero_shot, y, zero_shot, None)[0] * zero_shot
    explained, left = (float(np.sum(weights * m**2)) for m in (named, y - named))
    expected, worth = tuning.NAMED_SHARE
    explained += worth * expected * float(zero_shot.any())
    return labels.targets - named, explained / (explained + left + worth * (1 - expected))


@dataclass(frozen=True)
class Regression:
    """Scores are features @ `coefficients` (m, tags) + `slopes` (tags,) · zero-shot scores.

    held_out: shape (labelled photos, tags): each photo's scores when its labels are hidden.
    trust: shape (tags,): the chance that each name means something.
    """

    coefficients: FloatArray
    slopes: FloatArray
    held_out: FloatArray
    prior: SlopePrior
    trust: FloatArray


def regress(
    ridge: WeightedRidge,
    noise: float,
    labels: TrainingLabels,
    targets: FloatArray,
    zero_shot: FloatArray,
    prior: SlopePrior | None,
    report: StageReport,
) -> Regression:
    """Fit ridge regression with the penalty `noise` and the names' slopes together."""
    both = np.stack([targets, zero_shot] if zero_shot.any() else [targets], axis=2)
    coefficients, held_out = ridge.solve(labels.weights / noise, both, labels.groups, report)
    if not zero_shot.any():
        slopes = np.zeros(zero_shot.shape[1], np.float32)
        return Regression(
            coefficients[..., 0], slopes, held_out[..., 0], prior or SlopePrior(), slopes
        )
    # Everything is linear in the targets, so the slopes can be chosen after the solve.
    errors, name_errors = np.moveaxis(both - held_out, 2, 0)
    slopes, trust, prior = name_slopes(labels, zero_shot, errors, name_errors, prior)
    return Regression(
        coefficients[..., 0] - slopes * coefficients[..., 1],
        slopes,
        held_out[..., 0] + slopes * name_errors,
        prior,
        trust,
    )
