"""TagProp (Guillaumin, Mensink, Verbeek and Schmid, ICCV 2009), as a fitting model."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import fminbound
from scipy.sparse import csr_array
from scipy.special import softmax

from annotool.arrays import FloatArray, IntArray
from annotool.models.fitting import Predictor
from annotool.models.neighbours import nearest, nearest_others

DOUBT = 1e-5
"""The paper's ε: the chance that a neighbour passes on the wrong verdict."""
SAME_PHOTO = 1e-4
LOG_SHARPNESS = (-2.0, 5.0)


@dataclass(frozen=True)
class TagProp:
    """A vote among the nearest tagged photos, each weighted by exp(−w d).

    The sharpness w maximises the leave-one-out likelihood of the labels, with yeses and noes
    counting equally in all. The paper's learned metric is α here, and its sigmoid for each tag is
    the estimator's calibration.
    """

    neighbours: int = 200

    def __call__(self, x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
        if not len(x):
            return lambda rows: np.zeros((len(targets), len(rows)), np.float32)
        yes, no = (weights * targets).T, (weights * (1 - targets)).T

        def vote(found: IntArray, distances: FloatArray, log_sharpness: float) -> FloatArray:
            shares = softmax(-np.exp(log_sharpness) * np.sqrt(distances), axis=1)
            starts = np.arange(len(found) + 1) * found.shape[1]
            voters = csr_array((shares.ravel(), found.ravel(), starts), shape=(len(found), len(x)))
            votes: FloatArray = (voters @ yes) / (voters @ (yes + no) + DOUBT)
            return votes

        def loss(log_sharpness: float) -> float:
            chances = DOUBT + (1 - 2 * DOUBT) * vote(found, distances, log_sharpness)
            missed = np.sum(yes * np.log(chances)) / max(yes.sum(), 1)
            return -float(missed + np.sum(no * np.log1p(-chances)) / max(no.sum(), 1))

        best = 0.0
        if len(x) > 1:
            found, distances = nearest_others(x, self.neighbours)
            best = float(fminbound(loss, *LOG_SHARPNESS, xtol=0.02))

        def predict(rows: FloatArray) -> FloatArray:
            found, distances = nearest(rows, x, self.neighbours)
            # A photo would outvote all others on itself, however weak its own label.
            itself = distances[:, 0] < SAME_PHOTO
            distances[itself, 0] = distances[itself, :2].max(axis=1)
            return vote(found, distances, best).T

        return predict
