"""How well each photo fits each tag's name.

Photo-text similarity is noisy, in ways that the other views do not share. So each view learns to
predict it, and a photo's fit is its own match together with the views' opinions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.algebra import LinearMap, sigmoid
from annotool.models.blocks import blocks, product, sample
from annotool.models.points import Points
from annotool.progress import Report

STAGE = "Reading tag names"
ENOUGH_TAGS = 5
"""With fewer other names than this, their mean says more about them than about the photo."""
EVEN_MATCH = 2.0
STEEPNESS = 1.2
"""A match rises like a probability, and is a half at `EVEN_MATCH` deviations above the mean."""
OPINION_WEIGHT = 2.0
"""How much the views' opinions together count, beside a photo's own match."""
EXAMPLES = 5_000
PENALTY = 8.0
LEAST_ALPHA = 0.1
"""A view that starts with less than this share of the best one's α is not asked."""
PAIRS_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class _Scale:
    """Turns one tag's similarities into matches that average 0. A photo without one is average."""

    centre: float
    spread: float
    usual: float = 0.0

    @classmethod
    def of(cls, lifted: FloatArray) -> Self | None:
        known = lifted[np.isfinite(lifted)]
        if not len(known) or not np.ptp(known):
            return None
        centre, spread = float(known.mean()), float(known.std())
        return cls(centre, spread, float(cls(centre, spread)(known).mean()))

    def __call__(self, lifted: FloatArray) -> FloatArray:
        odds = STEEPNESS * ((lifted - self.centre) / self.spread - EVEN_MATCH)
        return np.where(np.isfinite(odds), sigmoid(odds) - self.usual, 0)


@dataclass(frozen=True)
class Name:
    """One tag's fits, with unit variance, and what it takes to work them out for other photos.

    opinions: by view, the weights that give its term. spread: that of the sum of all terms.
    """

    fits: FloatArray
    scale: _Scale
    opinions: dict[int, FloatArray]
    spread: float

    def of_others(self, cosines: FloatArray, levels: FloatArray, points: Points) -> FloatArray:
        """Return the fits of photos from outside the collection."""
        terms = (points.views[view] @ weights for view, weights in self.opinions.items())
        return sum(terms, self.scale(cosines - levels)) / self.spread


def names_of(
    name_scores: FloatArray, levels: FloatArray, points: Points, prior: FloatArray, report: Report
) -> list[Name | None]:
    """Return each column of (photos, tags) as a `Name`, or None if it has no similarities.

    levels: from `photo_levels`. prior: α before there is any label.
    """
    step, names = max(1, PAIRS_AT_ONCE // len(levels)), []
    for first in range(0, name_scores.shape[1], step):
        names += _some_names(name_scores[:, first : first + step], levels, points, prior, report)
    return names


def _some_names(
    name_scores: FloatArray, levels: FloatArray, points: Points, prior: FloatArray, report: Report
) -> list[Name | None]:
    fits, scales = np.zeros(name_scores.T.shape, np.float32), []
    for tag, cosines in enumerate(name_scores.T):
        report(STAGE, tag, len(fits))
        lifted = np.asarray(cosines, np.float32) - levels
        scales.append(scale := _Scale.of(lifted))
        if scale:
            fits[tag] = scale(lifted)
    scored = np.flatnonzero(fits.any(axis=0))
    if not len(scored):
        return [None] * len(fits)
    examples = scored[sample(len(scored), EXAMPLES)]
    matches, opinions = fits[:, examples], {}
    alpha = prior * (prior >= LEAST_ALPHA * prior.max())
    for view in np.flatnonzero(alpha).tolist():
        rows = points.views[view]
        weights = LinearMap.learn(rows[examples], matches, report, STAGE, PENALTY).weights
        opinions[view] = weights * float(OPINION_WEIGHT * alpha[view] / alpha.sum())
        fits += product(rows, opinions[view], report, STAGE).T
    names: list[Name | None] = [None] * len(fits)
    for tag, scale in enumerate(scales):
        if scale:
            own = {view: weights[:, tag] for view, weights in opinions.items()}
            spread = float(fits[tag, examples].std()) or 1.0
            names[tag] = Name((fits[tag] / spread).astype(np.float16), scale, own, spread)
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
