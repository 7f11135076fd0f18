"""How many photos with a tag remain to be found, from the answers to its review pages.

The model's log-odds l go wrong in review, because it learns from photos that it chose. But each
page is a fair test of the log-odds that chose it. So take the chance of a photo at page t as

    p = σ(a_t + b_t l),

and the number L that remain now as the unknown. At page t there were L plus those found since,
which fixes a_t, because p must sum to that over the photos then undecided. The slope b_t follows an
autoregression, which settles as the tag gains yeses. A forward filter on a grid gives the posterior
of (b, L), and with it both the count and true confidences. The count also allows for kinds of photo
that score low and were never met, as far as the noes from deep in the ranking leave room for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit, ndtr

from annotool.arrays import BoolArray, FloatArray
from annotool.models.calibration import review_tuning as tuning
from annotool.models.calibration.platt import logistic_posterior
from annotool.models.calibration.recalibration import Recalibration

_SLOPES = np.geomspace(0.25, 7, 19)
_OFFSET_STEPS = 56
_COUNT_STEPS = 80


class Count(NamedTuple):
    """An estimate, and bounds that hold the truth nine times in ten."""

    value: float
    low: int
    high: int

    @property
    def range(self) -> tuple[int, int]:
        return self.low, self.high


@dataclass(frozen=True, eq=False)
class Histogram:
    """Some photos' log-odds in bins, the highest first, and the narrowest among those."""

    levels: FloatArray
    counts: FloatArray

    @classmethod
    def of(cls, log_odds: FloatArray) -> Self:
        """There must be at least one photo."""
        size = len(log_odds)
        edges = np.unique(np.r_[np.geomspace(1, size, 28), np.linspace(0, size, 13)].round())
        sums = np.add.reduceat(np.sort(log_odds)[::-1], edges[:-1].astype(int), dtype=float)
        return cls(sums / np.diff(edges), np.diff(edges))

    @cached_property
    def size(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def spread(self) -> float:
        mean = self.levels @ self.counts / self.size
        return float(((self.levels - mean) ** 2 @ self.counts / self.size) ** 0.5)

    def share(self, yeses: FloatArray | float) -> FloatArray:
        """Return the log-odds of the share that these yeses are: the scale of all counts here."""
        return np.asarray(np.log((yeses + 0.5) / (np.maximum(self.size - yeses, 0) + 0.5)))

    def yeses(self, share: FloatArray) -> FloatArray:
        """Undo `share`."""
        return np.asarray((expit(share) * (self.size + 1) - 0.5).clip(0, self.size))

    @cached_property
    def offsets(self) -> FloatArray:
        """Shape (slopes, steps): values of a that run from next to no yes to next to all."""
        lowest, highest = -7 - _SLOPES * self.levels[0], 5 - _SLOPES * self.levels[-1]
        return np.asarray(np.linspace(lowest, highest, _OFFSET_STEPS).T)

    def at(self, table: FloatArray, yeses: FloatArray) -> FloatArray:
        """Read a table shaped like `offsets` where p sums to each of these numbers."""
        wanted, rows = self.share(yeses), zip(self._shares, table, strict=True)
        return np.array([np.interp(wanted, shares, row) for shares, row in rows])

    @cached_property
    def _shares(self) -> FloatArray:
        return self.share(_chances(self.offsets, self.levels) @ self.counts)


def _chances(offsets: FloatArray, log_odds: FloatArray) -> FloatArray:
    """Return p, shape (slopes, offsets, photos)."""
    return np.asarray(expit(offsets[..., None] + _SLOPES[:, None, None] * log_odds))


@dataclass(frozen=True, eq=False)
class AnsweredPage:
    """The log-odds of all that was undecided, and those of the page with their answers."""

    undecided: Histogram
    log_odds: FloatArray
    yes: BoolArray

    @cached_property
    def log_likelihood(self) -> FloatArray:
        chances = _chances(self.undecided.offsets, self.log_odds)
        says_yes = tuning.SLIP + (1 - 2 * tuning.SLIP) * chances
        return np.asarray(np.log(np.where(self.yes, says_yes, 1 - says_yes)).sum(axis=-1))

    @cached_property
    def deep_noes(self) -> int:
        """The noes from below the leading tenth of the ranking."""
        levels, counts = self.undecided.levels, self.undecided.counts
        line = levels[np.searchsorted(np.cumsum(counts), self.undecided.size / 10)]
        return int(np.count_nonzero(~self.yes & (self.log_odds <= line)))


class PastPage(NamedTuple):
    """A page as seen from now.

    found_since: the yeses that have come, from this page on, to the photos that it was chosen from.
    coverage: the share of what remains that lies among those photos, and not among newer ones.
    """

    page: AnsweredPage
    found_since: int
    coverage: float = 1.0


@dataclass(frozen=True, eq=False)
class Remaining:
    """The posterior, on a grid of slopes and of `shares` of the undecided photos.

    blur: the standard deviation, on the scale of the shares, of what the grid leaves out.
    deep_noes: the noes that could have met a kind of photo that the model overlooks.
    """

    undecided: Histogram
    shares: FloatArray
    weights: FloatArray
    blur: float
    found: int
    deep_noes: int

    @classmethod
    def estimate(
        cls,
        undecided: Histogram,
        pages: Sequence[PastPage],
        found: int,
        given: tuple[int, int] = (0, 0),
    ) -> Self:
        """Filter the pages, the oldest first.

        found: the tag's yeses.
        given: the yeses and the noes from outside review. The more of both there are, the more the
            model's own calibration is believed.
        """
        unbiased = min(given)
        shares = np.linspace(undecided.share(0), undecided.share(undecided.size), _COUNT_STEPS)
        left = undecided.yeses(shares)
        known = 1.0 + np.maximum([*(found - past.found_since for past in pages), found], 0)
        spreads = np.array([*(past.page.undecided.spread for past in pages), undecided.spread])
        first, transitions = _slope_process(known, spreads, unbiased)
        weights = first[:, None]
        for (page, since, coverage), transition in zip(pages, transitions, strict=True):
            fit = page.undecided.at(page.log_likelihood, coverage * left + since)
            weights = weights * np.exp(fit - fit.max())
            weights = transition @ (weights / weights.max()) + 1e-200
        weights = weights * _count_prior(undecided, shares, found, unbiased, len(pages))
        steady, early = tuning.COUNT_BLUR
        blur = (steady**2 + early**2 * len(pages) / (len(pages) + 1) / known[-1]) ** 0.5
        deep_noes = given[1] + sum(past.page.deep_noes for past in pages)
        return cls(undecided, shares, weights / weights.sum(), blur, found, deep_noes)

    def count(self, part: Histogram | None = None) -> Count:
        """Return the median and the range of the yeses among the undecided, or a part of them."""
        if part is None:
            part, shares, weights = self.undecided, self.shares, self.weights.sum(axis=0)
        else:
            shares = part.share(_chances(self._offsets, part.levels) @ part.counts)
            weights, edges = np.histogram(shares, _COUNT_STEPS, weights=self.weights)
            shares = (edges[1:] + edges[:-1]) / 2
        met, chance = part.yeses(shares), tuning.UNMET_CHANCE * tuning.largeness(part.size)
        if chance:
            sizes = np.array([0, *tuning.UNMET_SIZES])[:, None]
            unmet = sizes * (self.found + met)
            priors = np.where(sizes, chance / len(tuning.UNMET_SIZES), 1 - chance)
            priors = (
                priors * np.exp(-self.deep_noes * unmet / part.size) * (met + unmet <= part.size)
            )
            shares = part.share(met + unmet).ravel()
            weights = (weights * priors / priors.sum(axis=0)).ravel()
        grid = np.linspace(part.share(0) - 1, part.share(part.size) + 1, 2 * _COUNT_STEPS)
        below = ndtr((grid[:, None] - shares) / self.blur) @ weights
        low, median, high = part.yeses(np.interp([0.05, 0.5, 0.95], below, grid)).tolist()
        return Count(median, int(low), int(np.ceil(high)))

    @cached_property
    def recalibration(self) -> Recalibration:
        """The one slope and offset that come closest to the posterior mean of p."""
        levels, counts = self.undecided.levels, self.undecided.counts
        mean = np.tensordot(self.weights, _chances(self._offsets, levels))
        centre = float(np.average(levels, weights=counts * mean * (1 - mean) + 1e-12))
        design = np.column_stack([levels - centre, np.ones(len(levels))])
        start = np.array([1, logit(np.clip(mean @ counts / counts.sum(), 1e-9, 1 - 1e-9))])
        (slope, level), _ = logistic_posterior(design, mean, counts, start, np.array([3.0, 30.0]))
        slope = max(float(slope), float(_SLOPES[0]))
        return Recalibration(slope, float(level) - slope * centre)

    @cached_property
    def _offsets(self) -> FloatArray:
        return self.undecided.at(self.undecided.offsets, self.undecided.yeses(self.shares))


def _slope_process(
    known: FloatArray, spreads: FloatArray, unbiased: float
) -> tuple[FloatArray, FloatArray]:
    """Return the prior of the first slope, and the transition (next, last) to each later one.

    known, spreads: at each page and now, the tag's yeses plus 1, and the spread of the log-odds.
    """
    level, by_spread = tuning.SLOPE_MEAN
    steady, early = tuning.SLOPE_SPREAD
    memory, by_growth = tuning.SLOPE_MEMORY
    biased = 1 - np.minimum(unbiased / (known + 3), 1)
    means = biased * (level - by_spread * np.log(spreads + 0.05))
    scores = (np.log(_SLOPES) - means[:, None]) / np.sqrt(steady**2 + early**2 / known)[:, None]
    scores = scores.clip(-25, 25)
    growth = np.array([min(pair) / max(pair) for pair in pairwise(known)])
    kept = (memory * growth**by_growth)[:, None, None]
    steps = (scores[1:, :, None] - kept * scores[:-1, None, :]) ** 2 / (1 - kept**2)
    transitions = np.exp(-steps / 2) + 1e-30
    return np.exp(-(scores[0] ** 2) / 2), transitions / transitions.sum(axis=1, keepdims=True)


def _count_prior(
    undecided: Histogram, shares: FloatArray, found: int, unbiased: float, pages: int
) -> FloatArray:
    """Return what to expect of L before the pages: the model's own sum, and about `found`."""
    bias, widest = tuning.COUNT_PRIOR
    reviewed = 1 - min(unbiased / (found + 1), 1)
    centre = undecided.share(float(expit(undecided.levels) @ undecided.counts))
    variance = 1 / (unbiased + widest**-2) + 0.1**2 + (0.6 * reviewed) ** 2
    # Untested, the sum says little: it grows with the collection, and a rare tag does not.
    variance += (1 + 2 * tuning.largeness(undecided.size)) ** 2 / (1 + pages + unbiased) ** 3
    log_prior = -((shares - centre - bias * reviewed * (pages > 0)) ** 2) / (2 * variance)
    from_found = np.abs(np.log((undecided.yeses(shares) + 3) / (found + 3)))
    log_prior -= tuning.NEAR_FOUND * from_found * reviewed * pages / (pages + 1)
    return np.asarray(np.exp(log_prior - log_prior.max()) + 1e-12)
