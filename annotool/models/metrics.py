"""The measures of both papers, and of calibration.

Throughout, `truth` has shape (photos, tags) and holds `Verdict` numbers or booleans. Pairs whose
verdict is unknown are left out. A measure that is undefined, such as the precision of a tag that
no photo has, is NaN, and means pass over it. All measures are fractions, not percentages.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.metrics import precision_recall_curve

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.terms import Verdict

RECALL_LEVELS = np.linspace(0.05, 1.0, 20)
BAND_EDGES = (0.5, 0.7, 0.9, 1.0)


@dataclass(frozen=True)
class TopScores:
    """Mean precision and recall over tags, their harmonic mean, and the tags recalled (N+)."""

    precision: float
    recall: float
    f1: float
    recalled: int


@dataclass(frozen=True)
class Band:
    """The suggestions with a confidence from `low` to `high`, and how often they were right."""

    low: float
    high: float
    count: int
    confidence: float
    right: float


def defined_mean(values: FloatArray) -> float:
    """Return the mean of the values that are not NaN, or NaN if there is none."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan


def average_precisions(truth: IntArray | BoolArray, scores: FloatArray) -> FloatArray:
    """Return each tag's average precision, shape (tags,)."""
    result = np.full(truth.shape[1], np.nan)
    for tag, precision, recall in _curves(truth, scores):
        result[tag] = precision @ np.diff(recall, prepend=0)
    return result


def mean_average_precision(truth: IntArray | BoolArray, scores: FloatArray) -> float:
    """Return mAP over the tags that have a yes in `truth`."""
    return defined_mean(average_precisions(truth, scores))


def precision_recall_curves(truth: IntArray | BoolArray, scores: FloatArray) -> FloatArray:
    """Return each tag's precision on first reaching each of `RECALL_LEVELS`: (tags, levels)."""
    result = np.full((truth.shape[1], len(RECALL_LEVELS)), np.nan)
    for tag, precision, recall in _curves(truth, scores):
        result[tag] = precision[np.searchsorted(recall, RECALL_LEVELS - 1e-9)]
    return result


def f_scores(truth: IntArray | BoolArray, suggested: BoolArray) -> FloatArray:
    """Return each tag's F score (Semantic Context Learning, Eq. 12), shape (tags,)."""
    right, offered, wanted = _counts(truth, suggested)
    return np.where(wanted > 0, 2 * right / np.maximum(offered + wanted, 1), np.nan)


def top_scores(truth: IntArray | BoolArray, scores: FloatArray, count: int = 5) -> TopScores:
    """Give each photo its `count` best tags, and score them as the Corel5k literature does.

    A tag that is never given has precision zero.
    """
    best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    suggested = np.zeros(truth.shape, dtype=bool)
    np.put_along_axis(suggested, best, True, axis=1)
    right, offered, wanted = _counts(truth, suggested)
    precision = defined_mean((right / np.maximum(offered, 1))[wanted > 0])
    recall = defined_mean(right[wanted > 0] / wanted[wanted > 0])
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return TopScores(precision, recall, f1, int(np.count_nonzero(right)))


def calibration_bands(truth: IntArray | BoolArray, confidences: FloatArray) -> list[Band]:
    """Return, for each band, the mean confidence and the share that is right."""
    bands = []
    for low, high in pairwise(BAND_EDGES):
        below = confidences <= high if high == 1 else confidences < high
        inside = (truth != Verdict.UNKNOWN) & (confidences >= low) & below
        right = (truth[inside] == Verdict.YES).astype(float)
        bands.append(
            Band(low, high, len(right), defined_mean(confidences[inside]), defined_mean(right))
        )
    return bands


def _counts(
    truth: IntArray | BoolArray, suggested: BoolArray
) -> tuple[IntArray, IntArray, IntArray]:
    """Return, for each tag, the right suggestions, all suggestions and all yeses."""
    yes = truth == Verdict.YES
    offered = suggested & (truth != Verdict.UNKNOWN)
    return (offered & yes).sum(axis=0), offered.sum(axis=0), yes.sum(axis=0)


def _curves(
    truth: IntArray | BoolArray, scores: FloatArray
) -> Iterator[tuple[int, FloatArray, FloatArray]]:
    """Yield each tag that has a yes, with its precision and recall down the ranking.

    Photos with equal scores enter together, so the order of the rows cannot matter.
    """
    for tag in np.flatnonzero((truth == Verdict.YES).any(axis=0)):
        known = truth[:, tag] != Verdict.UNKNOWN
        precision, recall, _ = precision_recall_curve(truth[known, tag], scores[known, tag])
        yield int(tag), precision[-2::-1], recall[-2::-1]
