"""TagProp (Guillaumin, Mensink, Verbeek and Schmid, ICCV 2009), as a fitting model."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import fminbound
from scipy.special import softmax

from annotool.arrays import FloatArray, IntArray
from annotool.models.numerics.neighbours import nearest, nearest_others, neighbour_matrix
from annotool.models.regressors import TagRegressor

DOUBT = 1e-5
"""The paper's ε: the chance that a neighbour passes on the wrong verdict."""
SAME_PHOTO = 1e-4


@dataclass(eq=False, repr=False)
class TagProp(TagRegressor):
    """A vote among the nearest tagged photos, each weighted by exp(−w d).

    The sharpness w maximises the leave-one-out likelihood of the labels, with yeses and noes
    counting equally in all. The paper's learned metric is α here, and its sigmoid for each tag is
    the estimator's calibration.
    """

    neighbours: int = 200

    def _fit(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> None:
        self.x_, self.yes_, self.no_ = x, weights * y, weights * (1 - y)
        found, distances = nearest_others(x, self.neighbours)

        def loss(log_sharpness: float) -> float:
            chances = DOUBT + (1 - 2 * DOUBT) * self._vote(found, distances, np.exp(log_sharpness))
            missed = np.sum(self.yes_ * np.log(chances)) / max(self.yes_.sum(), 1)
            return -float(missed + np.sum(self.no_ * np.log1p(-chances)) / max(self.no_.sum(), 1))

        self.sharpness_ = np.exp(fminbound(loss, -2, 5, xtol=0.02)) if len(x) > 1 else 1.0

    def predict(self, x: FloatArray) -> FloatArray:
        found, distances = nearest(x, self.x_, self.neighbours)
        # A photo would outvote all others on itself, however weak its own label.
        itself = distances[:, 0] < SAME_PHOTO
        distances[itself, 0] = distances[itself, :2].max(axis=1)
        return self._vote(found, distances, self.sharpness_)

    def _vote(self, found: IntArray, distances: FloatArray, sharpness: float) -> FloatArray:
        shares = softmax(-sharpness * np.sqrt(distances), axis=1)
        voters = neighbour_matrix(shares, found, len(self.x_))
        return np.asarray((voters @ self.yes_) / (voters @ (self.yes_ + self.no_) + DOUBT))
