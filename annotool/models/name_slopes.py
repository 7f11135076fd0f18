"""How much each tag's name counts: a slope that starts from a prior, and that labels overrule."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from annotool.arrays import BoolArray, FloatArray
from annotool.models.labels import commonness

SLOPE = 0.18
SLOPE_SPREAD = 0.06
LEAST_SLOPE = 0.15
"""Reviewed photos nearly all fit their name, which hides its worth for a tag that is still new."""
NOISE_WITHOUT_YES = 0.6
MEANINGFUL = 0.8
"""The share of names that are expected to describe their photos."""


@dataclass(frozen=True)
class SlopeEvidence:
    """What each tag's labels say of its slope: a Gaussian with this precision.

    The slopes are in `units`, which are smaller for rare tags, whose scores are too.
    """

    precisions: FloatArray
    weighted_estimates: FloatArray
    units: FloatArray

    @classmethod
    def of(
        cls, yes: BoolArray, errors: FloatArray, name_errors: FloatArray, weights: FloatArray
    ) -> Self:
        """Regress the labels' held-out errors on the names'. All are (tags, labelled photos)."""
        units = commonness(yes, weights) ** 0.5
        squares = np.sum(weights * name_errors**2, axis=1, dtype=float)
        products = np.sum(weights * name_errors * errors, axis=1, dtype=float)
        left = np.sum(weights * errors**2, axis=1) - products**2 / (squares + 1)
        noise = (left + 1) / (weights.sum(axis=1) + 10)
        # Without a yes the errors look small, and one slip of the curator's would end the name.
        noise = np.where(yes.any(axis=1), noise, np.maximum(noise, NOISE_WITHOUT_YES))
        return cls(squares * units**2 / noise, products * units / noise, units)


@dataclass(frozen=True)
class NameBelief:
    """What to expect of a name in this vocabulary: nothing, or a slope near the pooled one."""

    meaningful: float = MEANINGFUL
    slope: float = SLOPE

    @classmethod
    def learn(cls, evidence: SlopeEvidence) -> Self:
        belief, told = cls(), evidence.precisions > 0
        for _ in range(30):
            chances, slopes = (part[told] for part in belief._posterior(evidence))
            belief = cls(
                (chances.sum() + MEANINGFUL) / (len(chances) + 1),
                max((chances @ slopes + 4 * SLOPE) / (chances.sum() + 4), LEAST_SLOPE),
            )
        return belief

    def slopes(self, evidence: SlopeEvidence) -> FloatArray:
        """Return each tag's expected slope."""
        chances, slopes = self._posterior(evidence)
        return np.asarray(chances * slopes * evidence.units, np.float32)

    def _posterior(self, evidence: SlopeEvidence) -> tuple[FloatArray, FloatArray]:
        """Return the chance that each name means something, and its slope if it does."""
        prior = SLOPE_SPREAD**-2
        precisions = evidence.precisions + prior
        slopes = (evidence.weighted_estimates + prior * self.slope) / precisions
        odds = precisions * slopes**2 - prior * self.slope**2 + np.log(prior / precisions)
        return expit(odds / 2 + logit(self.meaningful)), np.maximum(slopes, 0)
