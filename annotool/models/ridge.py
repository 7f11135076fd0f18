"""Kernel ridge regression with a weight for each pair: the default fitting model."""

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.fitting import Predictor

PENALTY = 0.2


def kernel_ridge(x: FloatArray, targets: FloatArray, weights: FloatArray) -> Predictor:
    kernel = np.exp(x @ x.T - 1).astype(np.float64)
    means = (weights * targets).sum(axis=1) / (weights.sum(axis=1) + 10)
    dual = np.zeros_like(targets)
    systems: dict[bytes, list[int]] = {}
    for tag, row in enumerate(weights):
        systems.setdefault(row.tobytes(), []).append(tag)
    for tags in systems.values():
        known = np.flatnonzero(weights[tags[0]])
        system = kernel[np.ix_(known, known)] + np.diag(PENALTY / weights[tags[0], known])
        residuals = targets[np.ix_(tags, known)] - means[tags, None]
        dual[np.ix_(tags, known)] = np.linalg.solve(system, residuals.T).T
    return lambda rows: dual @ np.exp(x @ rows.T - 1) + means[:, None]
