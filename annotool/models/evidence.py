"""Weighs kernels by how likely they make the labels: a Gaussian process's marginal likelihood.

Unlike cross-validation it is smooth with few labels, and it stays valid when the model itself
chose which pairs to ask about.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.labels import Labels, alike
from annotool.models.name_slopes import NameBelief, SlopeEvidence
from annotool.models.names import Name, fits_of
from annotool.progress import Report

STAGE = "Weighing features"
MOST_PHOTOS = 360
BUDGET = 2 * MOST_PHOTOS**3
ROUNDS = (6, 20)
"""With few photos it stops short on purpose, since the very best mixture would overfit."""
PRIOR_NOISE = 0.25
ENOUGH_YESES = 15
INTERCEPT = 10.0


@dataclass(frozen=True)
class Batch:
    """Tags that are known on the same photos.

    targets: shape (tags, photos), centred, and less what the tags' names explain.
    named: the variance that the names explained, summed over the pairs.
    """

    photos: IntArray
    weights: FloatArray
    targets: FloatArray
    named: float
    yeses: int


def batches(labels: Labels, names: list[Name | None]) -> list[Batch]:
    """Return as much of the labels as is worth the time."""
    # For this purpose alone, a tag without noes takes the other tags' photos as its contrast.
    has_no = (labels.observed & ~labels.yes).any(axis=1, keepdims=True)
    weights = np.where(has_no, labels.weights * labels.observed, labels.yes.any(axis=0))
    # Failing those, it takes the background.
    alone = ~((weights > 0) & ~labels.yes).any(axis=1)
    weights[alone] = labels.weights[alone] > 0
    shuffled = np.random.default_rng(0).permutation(len(labels.photos))
    priority = 2 * labels.observed.sum(axis=0) + labels.yes.any(axis=0)
    order = shuffled[np.argsort(-priority[shuffled], kind="stable")]
    weights = weights[:, order]
    weights *= np.cumsum(weights > 0, axis=1, dtype=np.int32) <= MOST_PHOTOS
    found = []
    for tags in alike(weights):
        used = np.flatnonzero(weights[tags[0]])
        yes = labels.yes[np.ix_(tags, order[used])]
        varies = yes.any(axis=1) & ~yes.all(axis=1)
        if varies.any():
            photos = labels.photos[order[used]]
            fits = fits_of([names[tag] for tag in tags[varies]], photos)
            found.append(
                Batch(
                    photos,
                    weights[tags[0], used],
                    *_targets(yes[varies], fits),
                    int(yes[varies].sum()),
                )
            )
    found.sort(key=lambda batch: -batch.targets.size)
    costs = np.cumsum([max(len(batch.photos), 100) ** 3 for batch in found])
    return found[: np.searchsorted(costs, BUDGET, side="right")]


def _targets(yes: BoolArray, fits: FloatArray | None) -> tuple[FloatArray, float]:
    targets = yes - yes.mean(axis=1, keepdims=True)
    # Halfway to z-scores: rare tags count, but do not drown the others in their noise.
    gains = yes.std(axis=1, keepdims=True) ** -0.5
    if fits is None:
        return gains * targets, 0.0
    fits = fits - fits.mean(axis=1, keepdims=True)
    told = SlopeEvidence.of(yes, targets, fits, np.ones_like(fits))
    named = gains * NameBelief.learn(told).slopes(told)[:, None] * fits
    return gains * targets - named, float(np.sum(named**2))


def named_share(data: list[Batch]) -> float:
    """Return how much of the labels' variance the tags' names explain."""
    named = sum(batch.named for batch in data)
    return named / (named + sum(float(np.sum(batch.targets**2)) for batch in data) + 1e-9)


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
        report(STAGE, 0, 0)
        stacks.append(np.array([*kernels(batch.photos), np.diag(1 / batch.weights)], np.float64))
    scale = np.concatenate([batch.targets.ravel() for batch in data]).std() + 1e-9
    expected = np.append(prior, PRIOR_NOISE) / (1 + PRIOR_NOISE)
    theta = expected
    rounds = int(np.clip(len(data[0].photos) // 8, *ROUNDS))
    for done in range(rounds):
        # The likelihood's gradient is `explained` less `spent`, so their ratio is a fixed point.
        explained, spent = np.zeros((2, len(theta)))
        for batch, stack in zip(data, stacks, strict=True):
            report(STAGE, done, rounds)
            inverse = np.linalg.inv(np.tensordot(theta, stack, 1) + INTERCEPT)
            dual = batch.targets @ inverse / scale
            explained += np.tensordot(stack, dual.T @ dual, 2)
            spent += len(dual) * np.tensordot(stack, inverse, 2)
        theta = (theta * np.maximum(explained, 0) + trust * expected) / (
            spent + trust / theta.sum()
        )
        # Copies of one photo with equal labels would drive the noise to nothing.
        theta[-1] = max(theta[-1], 1e-3 * theta.sum())
    # The first few yeses say more of those photos' quirks than of the views.
    told = min(sum(batch.yeses for batch in data) / ENOUGH_YESES, 1) ** 2
    theta = told * theta / theta[:-1].sum() + (1 - told) * np.append(prior, PRIOR_NOISE)
    return theta[:-1] / theta[:-1].sum(), float(theta[-1] / theta[:-1].sum())
