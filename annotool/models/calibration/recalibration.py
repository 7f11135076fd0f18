"""A correction of a tag's confidences: a line from the model's log-odds to the true ones."""

from typing import NamedTuple

import numpy as np

from annotool.arrays import FloatArray

_SURE = 8.0
"""Above these log-odds they rise only slowly, so that no confidence rounds to 1."""


def log_odds(confidences: FloatArray) -> FloatArray:
    chances = np.clip(confidences, 1e-30, 1 - 1e-7, dtype=np.float32)
    return np.asarray(np.log(chances / (1 - chances)))


class Recalibration(NamedTuple):
    slope: float = 1.0
    offset: float = 0.0

    def apply(self, confidences: FloatArray) -> FloatArray:
        if self == Recalibration():
            return confidences
        odds = np.maximum(self.slope * log_odds(confidences) + self.offset, -60)
        sure = odds > _SURE
        odds[sure] = _SURE + np.log1p(odds[sure] - _SURE)
        return np.asarray(1 / (1 + np.exp(-odds)))

    def model_log_odds(self, confidences: FloatArray) -> FloatArray:
        """Return the log-odds that `apply` made these confidences from."""
        odds = log_odds(confidences)
        if self != Recalibration():
            sure = odds > _SURE
            odds[sure] = _SURE + np.expm1(odds[sure] - _SURE)
        return np.asarray(((odds - self.offset) / self.slope).clip(-20, 20))
