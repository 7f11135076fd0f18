"""From scores to confidences."""

import numpy as np
from scipy.special import expit

from annotool.arrays import FloatArray


def confidence(scores: FloatArray) -> FloatArray:
    return np.asarray(expit(8 * (scores - 0.45)), np.float32)
