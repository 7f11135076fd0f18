"""The view weights α."""

import numpy as np
from scipy.optimize import nnls

from annotool.arrays import FloatArray
from annotool.models.labels import Labels
from annotool.models.points import Points


def label_guided_weights(points: Points, labels: Labels) -> FloatArray:
    """Weigh the views by how well their kernels agree with the labels."""
    count = len(points.views)
    equal = np.full(count, 1 / count)
    some = slice(None, None, len(labels.photos) // 1000 + 1)
    known, weights = points[labels.photos[some]], labels.weights[:, some]
    if len(known) < 3:
        return equal
    targets = labels.targets[:, some]
    means = (weights * targets).sum(axis=1) / (weights.sum(axis=1) + 1e-9)
    centred = weights * (targets - means[:, None])
    pairs = np.triu_indices(len(known), 1)
    kernels = np.array([known.view_kernel(view, known)[pairs] for view in range(count)])
    found = nnls((kernels - kernels.mean(axis=1, keepdims=True)).T, (centred.T @ centred)[pairs])[0]
    trust = len(known) / (len(known) + 10)
    return np.asarray(trust * found / found.sum() + (1 - trust) * equal) if found.any() else equal
