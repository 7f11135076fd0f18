"""Other regressors as the fitting model, in place of kernel ridge."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import has_fit_parameter

from annotool.arrays import FloatArray
from annotool.models.labels import TrainingLabels
from annotool.models.numerics.blocks import StageReport
from annotool.models.text_prior.slopes import Regression, name_slopes


class TagRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor of many tags, whose `sample_weight` has a number for each (photo, tag) pair."""

    def fit(self, x: FloatArray, y: FloatArray, sample_weight: FloatArray | None = None) -> Self:
        """Learn from rows x (photos, d), and y (photos, tags), which is 1 for yes and 0 for no."""
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        self._fit(x, y, np.broadcast_to(weights.reshape(len(y), -1), y.shape))
        return self

    def _fit(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> None:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class OnePerTag(TagRegressor):
    """Any scikit-learn regressor, fitted to each tag's known photos."""

    regressor: Any

    def _fit(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> None:
        self.fitted_ = [clone(self.regressor) for _ in y.T]
        for model, target, weight in zip(self.fitted_, y.T, weights.T, strict=True):
            known = weight > 0
            takes_weights = has_fit_parameter(model, "sample_weight")
            extra = {"sample_weight": weight[known]} if takes_weights else {}
            model.fit(x[known], target[known], **extra)

    def predict(self, x: FloatArray) -> FloatArray:
        return np.reshape([model.predict(x) for model in self.fitted_], (-1, len(x))).T


@dataclass(frozen=True)
class CrossValidated:
    """A `fitting_model`, learned from the embedding z and the graph view g side by side."""

    model: TagRegressor

    @classmethod
    def fit(
        cls,
        model: Any,
        z: FloatArray,
        g: FloatArray,
        labels: TrainingLabels,
        zero_shot: FloatArray,
        report: StageReport,
    ) -> tuple[Self, Regression]:
        """Learn once, and again for each fold. The names explain what the model leaves."""
        model = model if isinstance(model, TagRegressor) else OnePerTag(model)
        x, y = _rows(z[labels.photos], g[labels.photos]), labels.targets
        held_out, folds = np.zeros_like(y), labels.folds()
        for done, hidden in enumerate(folds):
            report(done, len(folds))
            fold = clone(model).fit(x[~hidden], y[~hidden], labels.weights[~hidden])
            held_out[hidden] = fold.predict(x[hidden])
        slopes, trust, prior = name_slopes(labels, zero_shot, y - held_out, zero_shot, None)
        learned = Regression(y[:0], slopes, held_out + slopes * zero_shot, prior, trust)
        return cls(clone(model).fit(x, y, labels.weights)), learned

    def predict(self, z: FloatArray, g: FloatArray) -> FloatArray:
        return np.asarray(self.model.predict(_rows(z, g)), np.float32)


def _rows(z: FloatArray, g: FloatArray) -> FloatArray:
    return np.hstack([z, g]) * np.float32(0.5**0.5) if g.size else z
