"""How well the model knows one tag, and how sure that estimate is.

Decided photos are no fair sample: the curator mostly answers what the model proposed. So they
are not simply counted. They tell how often a held-out confidence comes true, with a margin, and
that is applied to the confidences of the rest of the collection.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from annotool.arrays import FloatArray, IntArray
from annotool.models.results import HeldOut

LOG_ODDS = np.linspace(-12, 12, 97)
"""Confidences are gathered in bins around these."""
PRIOR = np.array([1.0, 0.0])
PRIOR_PRECISION = np.diag([1 / 0.3**2, 1 / 1.0**2])
"""Before any evidence the true log odds are slope 1 ± 0.3 times the model's, plus 0 ± 1."""
DRAWS = np.random.default_rng(0).standard_normal((200, 2))


@dataclass(frozen=True)
class Estimate:
    """A share, and the range that holds it nine times in ten."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Quality:
    """What to expect of a tag's suggestions. A group of near-duplicates counts as one photo.

    precision: how many of the photos that reach the threshold have the tag.
    recall: how many of the photos that have the tag reach the threshold.
    missing: how many undecided photos have the tag.
    need: from 0 to 1: how wrong the tag might end up if every suggestion were accepted now.
    """

    precision: Estimate
    recall: Estimate
    missing: float
    need: float


def estimate_quality(
    held_out: HeldOut, confidences: FloatArray, threshold: float, groups: IntArray
) -> Quality:
    """Estimate one tag's quality. `confidences` and `groups` have shape (photos,)."""
    _, group, sizes = np.unique(groups[held_out.photos], return_inverse=True, return_counts=True)
    weights, passed = 1 / sizes[group], held_out.confidences >= threshold
    yes = weights * held_out.yes
    curves = _plausible_curves(
        _histogram(held_out.confidences, yes), _histogram(held_out.confidences, weights)
    )

    undecided = groups == np.arange(len(groups))
    undecided[groups[held_out.photos]] = False
    rest = confidences[undecided]
    offered = _histogram(rest[rest >= threshold])
    # The photos behind an expected count are a matter of chance too.
    rng = np.random.default_rng(0)
    found = rng.binomial(offered.astype(int), curves).sum(axis=1)
    missed = rng.poisson(curves @ (_histogram(rest) - offered))

    right = found + yes @ passed
    mistakes = missed + offered.sum() - found
    return Quality(
        precision=_share(right, offered.sum() + weights @ passed - right, rng),
        recall=_share(right, missed + yes @ ~passed, rng),
        missing=float(np.median(found + missed)),
        need=float(np.quantile(mistakes / np.maximum(mistakes + 2 * (found + yes.sum()), 1), 0.9)),
    )


def _histogram(confidences: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    log_odds = np.clip(logit(confidences), LOG_ODDS[0], LOG_ODDS[-1])
    bins = np.rint((log_odds - LOG_ODDS[0]) / (LOG_ODDS[1] - LOG_ODDS[0])).astype(int)
    return np.bincount(bins, weights, len(LOG_ODDS)).astype(float)


def _plausible_curves(yes: FloatArray, decided: FloatArray) -> FloatArray:
    """Draw curves from confidence to true chance, shape (draws, bins), given counts by bin.

    This is Bayesian logistic regression with Laplace's approximation.
    """
    design = np.column_stack([LOG_ODDS, np.ones_like(LOG_ODDS)])
    line = PRIOR
    for _ in range(50):
        chance = expit(design @ line)
        precision = (design.T * decided * chance * (1 - chance)) @ design + PRIOR_PRECISION
        gradient = design.T @ (yes - decided * chance) - PRIOR_PRECISION @ (line - PRIOR)
        step = np.linalg.solve(precision, gradient)
        # Newton's full step overshoots when the confidences are far out.
        line = line + step / max(1, np.abs(design @ step).max() / 4)
        if np.abs(step).max() < 1e-3:
            break
    lines = line + DRAWS @ np.linalg.cholesky(np.linalg.inv(precision)).T
    return np.asarray(expit(lines @ design.T))


def _share(right: FloatArray, wrong: FloatArray, rng: np.random.Generator) -> Estimate:
    """Summarise draws of two counts. Jeffreys' prior keeps three of three from being certainty."""
    shares = rng.beta(right + 0.5, np.maximum(wrong, 0) + 0.5)
    return Estimate(*np.quantile(shares, [0.5, 0.05, 0.95]).tolist())
