"""The linear fitting models of the OGL paper: ridge regression (Eq. 16, 17) and FastTag."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.fitting import Predictor


@dataclass(frozen=True)
class LinearRidge:
    """Least squares on the joined views, with a weight for each pair and a free intercept.

    penalty: η.
    """

    penalty: float = 0.3

    def __call__(self, x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
        from sklearn.linear_model import Ridge  # Slow to import, and no default needs it.

        slopes = np.zeros((len(targets), x.shape[1]), np.float32)
        intercepts = np.zeros(len(targets), np.float32)
        patterns, pattern_of_tag = np.unique(weights, axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            tags, known = pattern_of_tag == number, pattern > 0
            if known.any():
                ridge = Ridge(self.penalty)
                ridge.fit(x[known], targets[np.ix_(tags, known)].T, pattern[known])
                slopes[tags], intercepts[tags] = ridge.coef_, ridge.intercept_
        return lambda rows: slopes @ rows.T + intercepts[:, None]


@dataclass(frozen=True)
class FastTag:
    """Fast image tagging (Chen, Zheng and Weinberger, ICML 2013), without stacking.

    A map B enriches a photo's tags, and ridge regression predicts the enriched tags. Together they
    minimise ‖B y − W x‖² + η ‖W‖² + γ E‖y − B ỹ‖², where ỹ is y with tags dropped at random.

    penalty: η. enrichment: γ. dropout: the chance that a tag is dropped.
    """

    penalty: float = 0.3
    enrichment: float = 3.0
    dropout: float = 0.1

    def __call__(self, x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
        # The best W for any B is B times the ridge solution, which leaves one linear system for B.
        predict = LinearRidge(self.penalty)(x, targets, weights)
        y, kept = targets.astype(np.float64), 1 - self.dropout
        pairs = y @ y.T
        corrupted = kept**2 * pairs + kept * self.dropout * np.diag(np.diag(pairs))
        misfit = y @ (weights * (y - predict(x))).T
        enrich = (
            self.enrichment * kept * pairs @ np.linalg.pinv(self.enrichment * corrupted + misfit)
        )
        return lambda rows: enrich @ predict(rows)
