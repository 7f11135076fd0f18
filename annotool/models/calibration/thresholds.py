"""Which confidences are worth showing, and when they can be believed."""

import numpy as np

from annotool.arrays import BoolArray, FloatArray
from annotool.models import tuning
from annotool.models.calibration.platt import HeldOut
from annotool.models.labels import TrainingLabels

EVEN = 0.5
SAMPLE = 4_000
FEW = 5
FIRST_SUGGESTIONS = 12
SUGGESTIONS_PER_YES = 20


def has_enough_labels(labels: TrainingLabels) -> BoolArray:
    """Return for each tag whether its labels can tell a confident score from a doubtful one."""
    noes = np.count_nonzero(labels.observed & ~labels.yes, axis=0)
    return np.asarray(np.minimum(np.count_nonzero(labels.yes, axis=0), noes) >= FEW)


def best_threshold(confidences: FloatArray) -> float:
    """Return the threshold with the best expected F score, which is half of that score."""
    ranked = np.sort(confidences[:: len(confidences) // SAMPLE + 1])[::-1]
    found = np.cumsum(ranked)
    half = np.max(found / (np.arange(1, len(ranked) + 1) + found[-1]))
    return max(float(half), tuning.LOWEST_THRESHOLD)


def opening_threshold(confidences: FloatArray, known: HeldOut) -> float:
    """Return the threshold of a tag that is not calibrated yet.

    It lets through the best look-alikes and the likely yeses, but no more than its yeses can
    vouch for.
    """
    rest = np.delete(confidences, known.photos)
    if not len(rest):
        return EVEN
    most = max(SUGGESTIONS_PER_YES * int(known.yes.sum()), len(rest) // 20, FIRST_SUGGESTIONS)
    places = [max(len(rest) - FIRST_SUGGESTIONS, len(rest) // 2), max(len(rest) - most, 0)]
    opening, last = np.partition(rest, places)[places].tolist()
    return float(max(min(opening, EVEN), last))
