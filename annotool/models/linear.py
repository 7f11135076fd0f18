"""The linear fitting models of the OGL paper: ridge regression (Eq. 16, 17) and FastTag."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from annotool.arrays import FloatArray
from annotool.models.numerics.ridge import equal_columns
from annotool.models.regressors import TagRegressor


@dataclass(eq=False, repr=False)
class LinearRidge(TagRegressor):
    """Least squares with a weight for each pair and a free intercept. penalty: η."""

    penalty: float = 0.3

    def _fit(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> None:
        self.coef_ = np.zeros((y.shape[1], x.shape[1]))
        self.intercept_ = np.zeros(y.shape[1])
        for tags in equal_columns(weights):
            if (known := weights[:, tags[0]] > 0).any():
                ridge = Ridge(self.penalty).fit(
                    x[known], y[known][:, tags], weights[known, tags[0]]
                )
                self.coef_[tags], self.intercept_[tags] = ridge.coef_, ridge.intercept_

    def predict(self, x: FloatArray) -> FloatArray:
        return np.asarray(x @ self.coef_.T + self.intercept_)


@dataclass(eq=False, repr=False)
class FastTag(LinearRidge):
    """Fast image tagging (Chen, Zheng and Weinberger, ICML 2013), without stacking.

    A map B enriches a photo's tags, and ridge regression predicts the enriched tags. Together they
    minimise ‖B y − W x‖² + η ‖W‖² + γ E‖y − B ỹ‖², where ỹ is y with tags dropped at random.

    penalty: η. enrichment: γ. dropout: the chance that a tag is dropped.
    """

    enrichment: float = 3.0
    dropout: float = 0.1

    def _fit(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> None:
        # The best W for any B is B times the ridge solution, which leaves one linear system for B.
        super()._fit(x, y, weights)
        pairs, kept = y.T.astype(float) @ y, 1 - self.dropout
        corrupted = kept**2 * pairs + kept * self.dropout * np.diag(np.diag(pairs))
        system = self.enrichment * corrupted + y.T @ (weights * (y - self.predict(x)))
        enrich = self.enrichment * kept * pairs @ np.linalg.pinv(system)
        self.coef_, self.intercept_ = enrich @ self.coef_, enrich @ self.intercept_
