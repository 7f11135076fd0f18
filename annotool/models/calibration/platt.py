"""From scores to confidences, learned on held-out scores (Platt scaling).

Each tag has two parameters, a slope a and a level b, and a score s has the log-odds
a (s − PIVOT) + b. They are shrunk towards those of all tags that are as common.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models import tuning
from annotool.models.labels import TrainingLabels, relative_prevalence
from annotool.models.numerics.algebra import sigmoid
from annotool.models.numerics.blocks import StageReport, quiet, sample

PIVOT = 0.25
CEILING = 6.0
"""Above these log-odds the confidence rises only slowly, so that it never rounds to 1."""
SAMPLED_PAIRS = 200_000


@dataclass(frozen=True)
class HeldOut:
    """One tag's decided photos, each with the confidence it gets when its labels are hidden."""

    photos: IntArray
    yes: BoolArray
    confidences: FloatArray


@dataclass(frozen=True)
class Calibration:
    """What all tags share: a tag's expected (a, b) is `pooled @ (1, log prevalence)`."""

    pooled: FloatArray

    @classmethod
    def fit(cls, labels: TrainingLabels, held_out: FloatArray) -> Self:
        """Fit one logistic regression to the pairs of all tags."""
        weights, covariates = _weights_and_covariates(labels)
        pairs = np.flatnonzero(weights)
        rows, tags = np.divmod(pairs[sample(len(pairs), SAMPLED_PAIRS)], weights.shape[1])
        design = np.hstack(
            [(held_out[rows, tags, None] - PIVOT) * covariates[tags], covariates[tags]]
        )
        prior = np.array(tuning.PLATT), np.array(tuning.PLATT_SPREADS)
        pooled, _ = logistic_posterior(design, labels.yes[rows, tags], weights[rows, tags], *prior)
        return cls(pooled.reshape(2, 2))

    def platt_parameters(
        self, labels: TrainingLabels, held_out: FloatArray, report: StageReport = quiet
    ) -> FloatArray:
        """Return each tag's (a, b), shape (tags, 2)."""
        weights, covariates = _weights_and_covariates(labels)
        found = np.empty((len(covariates), 2), np.float32)
        for tag, own in enumerate(weights.T):
            report(tag, len(found))
            rows = np.flatnonzero(own)
            design = np.array([held_out[rows, tag] - PIVOT, np.ones(len(rows), np.float32)]).T
            plenty = min(own.sum() / tuning.PLENTY_TO_CALIBRATE, 1)
            prior = (
                self.pooled @ covariates[tag],
                np.multiply(tuning.TAG_SPREADS, 1 + 20 * plenty**3),
            )
            found[tag] = logistic_posterior(design, labels.yes[rows, tag], own[rows], *prior)[0]
        return np.maximum(found, (1, -np.inf), dtype=np.float32)


def confidences_of(scores: FloatArray, parameters: FloatArray) -> FloatArray:
    """Return probabilities in single precision, which rise strictly with the scores.

    scores: shape (photos, tags) with parameters (tags, 2), or (photos,) with (2,).
    """
    against = np.subtract(scores, PIVOT, dtype=np.float32)
    against *= -parameters[..., 0]
    against -= parameters[..., 1]
    sure = against < -CEILING
    against[sure] = -CEILING - np.log1p(-CEILING - against[sure]) / 2
    with np.errstate(over="ignore"):
        np.exp(against, out=against)
    against += 1
    return np.asarray(np.reciprocal(against, out=against))


def logistic_posterior(
    design: FloatArray,
    yes: BoolArray | FloatArray,
    weights: FloatArray,
    mean: FloatArray,
    spreads: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Return the mode and the precision of logistic regression's posterior, by Newton's method.

    mean, spreads: the independent Gaussian priors of the coefficients.
    """
    mode, prior = mean, np.diag(spreads**-2)
    for _ in range(50):
        chances = sigmoid(design @ mode.astype(design.dtype))
        precision = (design.T * (weights * chances * (1 - chances))) @ design + prior
        gradient = design.T @ (weights * (yes - chances)) - prior @ (mode - mean)
        step = np.linalg.solve(precision, gradient)
        # The full step overshoots where the confidences are far out.
        size = np.abs(design @ step.astype(design.dtype)).max(initial=0)
        mode = mode + step / max(1, size / 3)
        if size < 0.05:
            break
    return mode, precision


def _weights_and_covariates(labels: TrainingLabels) -> tuple[FloatArray, FloatArray]:
    """Return how much each pair counts, and each tag's (1, log prevalence)."""
    # Typed yeses were picked for being yeses. They are a fair sample only beside noes.
    given = labels.observed & ~labels.reviewed
    typed = given & labels.yes
    yeses = np.count_nonzero(typed, axis=0)
    fairness = np.minimum((np.count_nonzero(given, axis=0) - yeses) / np.maximum(yeses, 1), 1)
    weights = np.where(labels.decided, 1, np.float32(tuning.OMISSION) * labels.observed)
    np.copyto(weights, fairness, where=typed)
    common = np.log(relative_prevalence(labels.yes, weights))
    return weights, np.column_stack([np.ones_like(common), common])
