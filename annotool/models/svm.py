"""One support vector machine for each tag, as a fitting model."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.errors import AnnotoolError
from annotool.models.blocks import blocks
from annotool.models.fitting import Predictor

MOST_PHOTOS = 15_000
"""The kernel between this many takes 1.8 GB."""


@dataclass(frozen=True)
class SupportVectors:
    """Soft-margin SVMs on the kernel exp(−γ ‖a − b‖²). The margins score 0 and 1.

    cost: C. gamma: γ.
    """

    cost: float = 3.0
    gamma: float = 0.5

    def __call__(self, x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
        # Slow to import, and no default needs them.
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        if len(x) > MOST_PHOTOS:
            raise AnnotoolError(f"The SVM learns from at most {MOST_PHOTOS:,} tagged photos.")
        if not len(x):
            return lambda rows: np.zeros((len(targets), len(rows)), np.float32)
        kernel = rbf_kernel(x, gamma=self.gamma)
        duals = np.zeros(targets.shape, np.float32)
        offsets = np.zeros((len(targets), 1), np.float32)
        for tag, (target, weight) in enumerate(zip(targets, weights, strict=True)):
            known = np.flatnonzero(weight)
            if len(np.unique(target[known])) == 2:
                machine = SVC(C=self.cost, kernel="precomputed")
                machine.fit(kernel[np.ix_(known, known)], target[known], weight[known])
                duals[tag, known[machine.support_]] = machine.dual_coef_[0] / 2
                offsets[tag] = (machine.intercept_[0] + 1) / 2
            elif target[known].any():
                # With nothing to separate the yeses from, rank by likeness to them.
                duals[tag, known] = 1 / len(known)

        def predict(rows: FloatArray) -> FloatArray:
            scores = np.empty((len(targets), len(rows)), np.float32)
            for block in blocks(len(rows), len(x) * (x.shape[1] + 100)):
                scores[:, block] = duals @ rbf_kernel(x, rows[block], gamma=self.gamma) + offsets
            return scores

        return predict
