"""How well each photo fits each tag's name.

Photo-text similarity is noisy, in ways that the other views do not share. So each view learns to
predict it, and a photo's fit is its own match together with the views' opinions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models import tuning
from annotool.models.numerics.algebra import LinearMap, sigmoid
from annotool.models.numerics.blocks import StageReport, blocks, product, quiet, sample
from annotool.models.preprocessing.geometry import Geometry
from annotool.models.preprocessing.points import Points

ENOUGH_TAGS = 5
"""With fewer other names than this, their mean says more about them than about the photo."""
EXAMPLES = 5_000
LEAST_ALPHA = 0.1
"""A view that starts with less than this share of the best one's α is not asked."""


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
        deviations = (lifted - self.centre) / self.spread
        bent = sigmoid(tuning.STEEPNESS * (deviations - tuning.EVEN_MATCH))
        return np.where(np.isfinite(bent), bent + tuning.MATCH_TILT * deviations - self.usual, 0)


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
    name_scores: FloatArray,
    levels: FloatArray,
    geometry: Geometry,
    weight: float,
    report: StageReport = quiet,
) -> list[Name | None]:
    """Return each column as a `Name`, or None if it has no similarities.

    levels: see `photo_levels`. weight: that of the views' opinions.
    """
    parts = blocks(name_scores.shape[1], 200 * len(geometry), report)
    return [
        n for tags in parts for n in _names(name_scores[:, tags], levels, geometry, weight, report)
    ]


def _names(
    name_scores: FloatArray,
    levels: FloatArray,
    geometry: Geometry,
    weight: float,
    report: StageReport,
) -> list[Name | None]:
    fits, scales = np.zeros(name_scores.shape, np.float32, order="F"), []
    for tag, cosines in enumerate(name_scores.T):
        lifted = np.asarray(cosines, np.float32) - levels
        scales.append(scale := _Scale.of(lifted))
        if scale:
            fits[:, tag] = scale(lifted)
    names: list[Name | None] = [None] * len(scales)
    if not len(scored := np.flatnonzero(fits.any(axis=1))):
        return names
    examples = scored[sample(len(scored), EXAMPLES)]
    matches, opinions = fits[examples], {}
    alpha = geometry.prior * (geometry.prior >= LEAST_ALPHA * geometry.prior.max())
    for view in np.flatnonzero(alpha).tolist():
        rows = geometry.points.views[view]
        weights = LinearMap.fit(rows[examples], matches, tuning.OPINION_PENALTY).weights
        opinions[view] = weights * float(weight * alpha[view] / alpha.sum())
        fits += product(rows, opinions[view], report)
    for tag, scale in enumerate(scales):
        if scale:
            own = {view: weights[:, tag] for view, weights in opinions.items()}
            spread = float(fits[examples, tag].std()) or 1.0
            names[tag] = Name((fits[:, tag] / spread).astype(np.float16), scale, own, spread)
    return names


def photo_levels(name_scores: FloatArray, report: StageReport = quiet) -> FloatArray:
    """Return how well each photo fits any text at all, which says nothing about one tag."""
    levels = np.empty(len(name_scores), np.float32)
    for rows in blocks(len(name_scores), 400 * name_scores.shape[1], report):
        known = np.isfinite(name_scores[rows])
        counts = known.sum(axis=1)
        total = np.sum(name_scores[rows], axis=1, where=known, dtype=np.float32)
        levels[rows] = total * (counts > ENOUGH_TAGS) / (counts + ENOUGH_TAGS)
    return levels


def check_name_scores(name_scores: FloatArray, shape: tuple[int, ...]) -> None:
    if name_scores.shape != shape:
        raise AnnotoolError(f"The name scores need the shape {shape}, like the labels.")


def fits_of(names: Sequence[Name | None], photos: IntArray) -> FloatArray:
    """Return shape (these photos, tags), with zeros for a tag that has no name."""
    fits = np.zeros((len(photos), len(names)), np.float32)
    for tag, name in enumerate(names):
        if name:
            fits[:, tag] = name.fits[photos]
    return fits
