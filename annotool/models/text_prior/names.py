"""Zero-shot scores: how well each photo matches each tag's name.

Photo-text similarity is noisy, in ways that the other views do not share. So each view learns to
predict it by ridge regression, and a photo's score is its own match plus those predictions.

Where the similarities have `NameOdds`, a match is the chance of the tag, so that a common tag has
many good matches and an absent one has none. Otherwise only a tag's own photos can be compared, and
every tag's scores get the same mean and variance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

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


class NameOdds(NamedTuple):
    """By a tag's name alone, its log-odds on a photo are gain · similarity + offset."""

    gain: float
    offset: float


@dataclass(frozen=True)
class _Scale:
    """Turns one tag's similarities into matches that average 0. A photo without one is average."""

    odds: NameOdds
    tilt: float
    usual: float = 0.0

    @classmethod
    def of(cls, debiased: FloatArray, odds: NameOdds | None) -> Self | None:
        known = debiased[np.isfinite(debiased)]
        if not len(known) or not np.ptp(known):
            return None
        centre, spread = float(known.mean()), float(known.std())
        gain = tuning.STEEPNESS / spread
        odds = odds or NameOdds(gain, -gain * (centre + tuning.EVEN_MATCH * spread))
        tilt = tuning.MATCH_TILT / spread
        return cls(odds, tilt, float(cls(odds, tilt)(known).mean()))

    def chances(self, debiased: FloatArray) -> FloatArray:
        return sigmoid(self.odds.gain * debiased + self.odds.offset)

    def __call__(self, debiased: FloatArray) -> FloatArray:
        matches = self.chances(debiased) + self.tilt * debiased - self.usual
        return np.where(np.isfinite(matches), matches, 0)


@dataclass(frozen=True)
class NamePrior:
    """One tag's zero-shot scores, and the means to score other photos.

    coefficients: by view, those of its prediction.
    spread, mean: the scores are the sum of all terms over the first, plus the second.
    """

    zero_shot: FloatArray
    scale: _Scale
    coefficients: dict[int, FloatArray]
    spread: float
    mean: float

    def of_others(self, cosines: FloatArray, biases: FloatArray, points: Points) -> FloatArray:
        """Return the zero-shot scores of photos from outside the collection."""
        terms = (points.views[view] @ weights for view, weights in self.coefficients.items())
        return sum(terms, self.scale(cosines - biases)) / self.spread + self.mean


def name_priors(
    name_scores: FloatArray,
    biases: FloatArray,
    geometry: Geometry,
    weight: float,
    odds: Mapping[int, NameOdds],
    report: StageReport = quiet,
) -> list[NamePrior | None]:
    """Return each column as a `NamePrior`, or None if it has no similarities.

    biases: see `photo_biases`. weight: that of the views' predictions. odds: by column.
    """
    own, names = [odds.get(tag) for tag in range(name_scores.shape[1])], []
    for tags in blocks(len(own), 200 * len(geometry), report):
        names += _names(name_scores[:, tags], biases, geometry, weight, own[tags], report)
    return names


def _names(
    name_scores: FloatArray,
    biases: FloatArray,
    geometry: Geometry,
    weight: float,
    odds: Sequence[NameOdds | None],
    report: StageReport,
) -> list[NamePrior | None]:
    zero_shot, scales = np.zeros(name_scores.shape, np.float32, order="F"), []
    for tag, cosines in enumerate(name_scores.T):
        debiased = np.asarray(cosines, np.float32) - biases
        scales.append(scale := _Scale.of(debiased, odds[tag]))
        if scale:
            zero_shot[:, tag] = scale(debiased)
    names: list[NamePrior | None] = [None] * len(scales)
    if not len(scored := np.flatnonzero(zero_shot.any(axis=1))):
        return names
    examples = scored[sample(len(scored), EXAMPLES)]
    matches, coefficients = zero_shot[examples], {}
    alpha = geometry.prior * (geometry.prior >= LEAST_ALPHA * geometry.prior.max())
    for view in np.flatnonzero(alpha).tolist():
        rows = geometry.points.views[view]
        weights = LinearMap.fit(rows[examples], matches, tuning.VIEW_PREDICTION_PENALTY).weights
        coefficients[view] = weights * float(weight * alpha[view] / alpha.sum())
        zero_shot += product(rows, coefficients[view], report)
    for tag, scale in enumerate(scales):
        if scale:
            own = {view: weights[:, tag] for view, weights in coefficients.items()}
            spread, mean = float(zero_shot[examples, tag].std()) or 1.0, 0.0
            if odds[tag]:
                share = float(np.nanmean(scale.chances(name_scores[:, tag] - biases)))
                spread = (1 + weight) * tuning.CHANCE_UNIT
                # Scores that average 0 are calibrated for a tag with the usual share.
                mean = (share - tuning.USUAL_SHARE) / tuning.CHANCE_UNIT
            scores = (zero_shot[:, tag] / spread + mean).astype(np.float16)
            names[tag] = NamePrior(scores, scale, own, spread, mean)
    return names


def photo_biases(name_scores: FloatArray, report: StageReport = quiet) -> FloatArray:
    """Return each photo's bias towards any text at all, which says nothing about one tag."""
    biases = np.empty(len(name_scores), np.float32)
    for rows in blocks(len(name_scores), 400 * name_scores.shape[1], report):
        known = np.isfinite(name_scores[rows])
        counts = known.sum(axis=1)
        total = np.sum(name_scores[rows], axis=1, where=known, dtype=np.float32)
        biases[rows] = total * (counts > ENOUGH_TAGS) / (counts + ENOUGH_TAGS)
    return biases


def check_name_scores(name_scores: FloatArray, shape: tuple[int, ...]) -> None:
    if name_scores.shape != shape:
        raise AnnotoolError(f"The name scores need the shape {shape}, like the labels.")


def zero_shot_scores(names: Sequence[NamePrior | None], photos: IntArray) -> FloatArray:
    """Return shape (these photos, tags), with zeros for a tag that has no name."""
    zero_shot = np.zeros((len(photos), len(names)), np.float32)
    for tag, name in enumerate(names):
        if name:
            zero_shot[:, tag] = name.zero_shot[photos]
    return zero_shot
