"""Tag names as a prior: how well each photo fits the name, times a slope that labels overrule."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.blocks import blocks
from annotool.models.labels import commonness
from annotool.progress import Report

STAGE = "Reading tag names"
ENOUGH_TAGS = 5
"""With fewer other names than this, their mean says more about them than about the photo."""
SLOPE = 0.15
SLOPE_SPREAD = 0.05
NOISE_WITHOUT_YES = 0.6
MEANINGFUL = 0.8
"""The share of names that are expected to describe their photos."""


@dataclass(frozen=True)
class Name:
    """One tag's photo-text similarities, standardised. A photo without one is average."""

    fits: FloatArray
    centre: float
    spread: float

    @classmethod
    def of(cls, cosines: FloatArray, levels: FloatArray) -> Self | None:
        """Return None for a tag without similarities. See `photo_levels` for `levels`."""
        lifted = np.asarray(cosines, np.float32) - levels
        known = lifted[np.isfinite(lifted)]
        if not len(known) or not np.ptp(known):
            return None
        centre, spread = float(known.mean()), float(known.std())
        return cls(_standardise(lifted, centre, spread).astype(np.float16), centre, spread)

    def of_others(self, cosines: FloatArray, levels: FloatArray) -> FloatArray:
        """Return the fits of photos from outside the collection."""
        return _standardise(cosines - levels, self.centre, self.spread)


def _standardise(lifted: FloatArray, centre: float, spread: float) -> FloatArray:
    standard = np.nan_to_num((lifted - centre) / spread, posinf=0, neginf=0).clip(-8, 8)
    # Like a probability, the fit is flat among poor matches. It has about unit variance again.
    return np.asarray(3 * np.log1p(np.exp(standard - 1)) - 1.2)


def names_of(name_scores: FloatArray, levels: FloatArray, report: Report) -> list[Name | None]:
    """Return each column of (photos, tags) as a `Name`."""
    names = []
    for tags in blocks(name_scores.shape[1], 800 * len(levels), report, STAGE):
        names += [
            Name.of(cosines, levels) for cosines in np.array(name_scores[:, tags].T, order="C")
        ]
    return names


def add_names(
    scores: FloatArray, slopes: FloatArray, names: list[Name | None], report: Report
) -> None:
    """Add the names' terms to all photos' scores (tags, photos)."""
    for tag, name in enumerate(names):
        if name:
            report(STAGE, tag, len(names))
            scores[tag] += slopes[tag] * name.fits


def photo_levels(name_scores: FloatArray, report: Report) -> FloatArray:
    """Return how well each photo fits any text at all, which says nothing about one tag."""
    levels = np.empty(len(name_scores), np.float32)
    for rows in blocks(len(name_scores), 400 * name_scores.shape[1], report, STAGE):
        known = np.isfinite(name_scores[rows])
        counts = known.sum(axis=1)
        total = np.sum(name_scores[rows], axis=1, where=known, dtype=np.float32)
        levels[rows] = total * (counts > ENOUGH_TAGS) / (counts + ENOUGH_TAGS)
    return levels


def check_name_scores(name_scores: FloatArray | None, photos: int, tags: int) -> None:
    if name_scores is not None and name_scores.shape != (photos, tags):
        raise AnnotoolError(f"The name scores need the shape {photos, tags}, like the labels.")


def fits_of(names: list[Name | None], photos: IntArray) -> FloatArray | None:
    """Return shape (tags, these photos), or None if no tag has a name."""
    if not any(names):
        return None
    blank = np.zeros(len(photos), np.float32)
    return np.array([name.fits[photos] if name else blank for name in names], np.float32)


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
                max((chances @ slopes + 4 * SLOPE) / (chances.sum() + 4), SLOPE / 2),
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
