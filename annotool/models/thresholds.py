"""Which confidences are worth showing, and when they can be believed."""

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.labels import Labels

EVEN = 0.5
LOWEST = 0.25
SAMPLE = 4_000
FEW = 5
FIRST_SUGGESTIONS = 12


def has_enough_labels(labels: Labels) -> BoolArray:
    """Return for each tag whether its labels can tell a confident score from a doubtful one."""
    noes = np.count_nonzero(labels.observed & ~labels.yes, axis=1)
    return np.asarray(np.minimum(np.count_nonzero(labels.yes, axis=1), noes) >= FEW)


def best_threshold(confidences: FloatArray) -> float:
    """Return the threshold with the best expected F score, which is half of that score."""
    ranked = np.sort(confidences[:: len(confidences) // SAMPLE + 1])[::-1]
    found = np.cumsum(ranked)
    return max(float(np.max(found / (np.arange(1, len(ranked) + 1) + found[-1]))), LOWEST)


def opening_threshold(confidences: FloatArray, decided: IntArray) -> float:
    """Return the confidence that lets through a new tag's best look-alikes and likely yeses."""
    rest = np.delete(confidences, decided)
    if not len(rest):
        return EVEN
    place = max(len(rest) - FIRST_SUGGESTIONS, len(rest) // 2)
    return min(float(np.partition(rest, place)[place]), EVEN)
