"""One support vector machine for each tag, as a fitting model."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from annotool.arrays import FloatArray
from annotool.errors import AnnotoolError
from annotool.models.regressors import TagRegressor

MOST_PHOTOS = 15_000
"""The kernel between this many takes 1.8 GB."""


@dataclass(eq=False, repr=False)
class SupportVectors(TagRegressor):
    """Soft-margin SVMs on the kernel exp(−γ ‖a − b‖²). The margins score 0 and 1.

    cost: C. gamma: γ.
    """

    cost: float = 3.0
    gamma: float = 0.5

    def _fit(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> None:
        if len(x) > MOST_PHOTOS:
            raise AnnotoolError(f"The SVM learns from at most {MOST_PHOTOS:,} tagged photos.")
        kernel = rbf_kernel(x, gamma=self.gamma)
        self.x_, self.dual_, self.intercept_ = x, np.zeros(y.shape), np.zeros(y.shape[1])
        for tag, (target, weight) in enumerate(zip(y.T, weights.T, strict=True)):
            known = np.flatnonzero(weight)
            if len(np.unique(target[known])) == 2:
                machine = SVC(C=self.cost, kernel="precomputed")
                machine.fit(kernel[np.ix_(known, known)], target[known], weight[known])
                self.dual_[known[machine.support_], tag] = machine.dual_coef_[0] / 2
                self.intercept_[tag] = (machine.intercept_[0] + 1) / 2
            elif target[known].any():
                # With nothing to separate the yeses from, rank by likeness to them.
                self.dual_[known, tag] = 1 / len(known)

    def predict(self, x: FloatArray) -> FloatArray:
        return np.asarray(rbf_kernel(x, self.x_, gamma=self.gamma) @ self.dual_ + self.intercept_)
