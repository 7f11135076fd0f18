"""Weighs kernels by how likely they make the labels: a Gaussian process's marginal likelihood.

Unlike cross-validation it is smooth with few labels, and it stays valid when the model itself
chose which pairs to ask about.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.labels import Labels, alike
from annotool.progress import Report

STAGE = "Weighing features"
MOST_PHOTOS = 360
BUDGET = 2 * MOST_PHOTOS**3
ROUNDS = 12
PRIOR_NOISE = 0.25
INTERCEPT = 10.0


@dataclass(frozen=True)
class Batch:
    """Tags that are known on the same photos. targets: (tags, photos), centred."""

    photos: IntArray
    weights: FloatArray
    targets: FloatArray


def batches(labels: Labels) -> list[Batch]:
    """Return as much of the labels as is worth the time."""
    # For this purpose alone, a tag without noes takes the other tags' photos as its contrast.
    has_no = (labels.observed & ~labels.yes).any(axis=1, keepdims=True)
    weights = np.where(has_no, labels.weights * labels.observed, np.float32(1))
    shuffled = np.random.default_rng(0).permutation(len(labels.photos))
    priority = 2 * labels.observed.sum(axis=0) + labels.yes.any(axis=0)
    order = shuffled[np.argsort(-priority[shuffled], kind="stable")]
    weights = weights[:, order]
    weights *= np.cumsum(weights > 0, axis=1, dtype=np.int32) <= MOST_PHOTOS
    found = []
    for tags in alike(weights):
        used = np.flatnonzero(weights[tags[0]])
        yes = labels.yes[np.ix_(tags, order[used])]
        yes = yes[yes.any(axis=1) & ~yes.all(axis=1)]
        if len(yes):
            # Halfway to z-scores: rare tags count, but do not drown the others in their noise.
            targets = (yes - yes.mean(axis=1, keepdims=True)) / yes.std(
                axis=1, keepdims=True
            ) ** 0.5
            found.append(Batch(labels.photos[order[used]], weights[tags[0], used], targets))
    found.sort(key=lambda batch: -batch.targets.size)
    costs = np.cumsum([max(len(batch.photos), 100) ** 3 for batch in found])
    return found[: np.searchsorted(costs, BUDGET, side="right")]


def best_mixture(
    kernels: Callable[[IntArray], list[FloatArray]],
    data: list[Batch],
    prior: FloatArray,
    trust: float,
    report: Report,
) -> tuple[FloatArray, float]:
    """Return the kernels' weights, which sum to 1, and the variance of the noise beside them.

    kernels: gives the kernel matrices among some photos.
    prior: the weights to expect, which sum to 1. They count as much as `trust` labels.
    """
    if not data:
        return prior, PRIOR_NOISE
    stacks = []
    for batch in data:
        report(STAGE, 0, ROUNDS)
        stacks.append(np.array([*kernels(batch.photos), np.diag(1 / batch.weights)], np.float64))
    scale = np.concatenate([batch.targets.ravel() for batch in data]).std()
    expected = np.append(prior, PRIOR_NOISE) / (1 + PRIOR_NOISE)
    theta = expected
    for done in range(ROUNDS):
        # The likelihood's gradient is `explained` less `spent`, so their ratio is a fixed point.
        explained, spent = np.zeros((2, len(theta)))
        for batch, stack in zip(data, stacks, strict=True):
            report(STAGE, done, ROUNDS)
            inverse = np.linalg.inv(np.tensordot(theta, stack, 1) + INTERCEPT)
            dual = batch.targets @ inverse / scale
            explained += np.tensordot(stack, dual.T @ dual, 2)
            spent += len(dual) * np.tensordot(stack, inverse, 2)
        theta = (theta * np.maximum(explained, 0) + trust * expected) / (
            spent + trust / theta.sum()
        )
    return theta[:-1] / theta[:-1].sum(), float(theta[-1] / theta[:-1].sum())
