"""What to ask the curator next, so that each answer teaches the model most."""

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.base import TagModel
from annotool.models.inspection.page_choice import resemblance
from annotool.models.kernel_ridge import rbf_from_cosine

CANDIDATES = 300
"""How many uncertain photos the queue is chosen from."""
REMEMBERED = 300
"""How many decided photos the choice keeps its distance from."""
ANSWER_NOISE = 0.3
"""The variance of an answer, on the scale of the kernel, whose diagonal is about 1."""
SURVEYED = 5_000
"""How many photos are looked at to find those that are uncertain over all tags."""


def leading(values: FloatArray, allowed: BoolArray, count: int) -> IntArray:
    """Return the allowed photos with the `count` highest values, the highest first."""
    photos = np.flatnonzero(allowed)
    if count < len(photos):
        photos = np.sort(photos[np.argpartition(-values[photos], count)[:count]])
    return photos[np.argsort(-values[photos], kind="stable")]


def once_each(photos: IntArray, groups: IntArray) -> IntArray:
    """Keep the first photo of each group of near-duplicates, in the given order."""
    return photos[np.sort(np.unique(groups[photos], return_index=True)[1])]


def informative_photos(
    model: TagModel, tags: IntArray, allowed: BoolArray, seen: IntArray, count: int
) -> IntArray:
    """Return up to `count` allowed photos whose full tagging would teach most about `tags`.

    seen: the photos that are tagged already. With no tags the result is a varied sample.
    """
    photos = np.flatnonzero(allowed)
    photos = np.random.default_rng(0).permutation(photos)[: max(SURVEYED, count)]
    uncertainty = np.zeros(len(allowed), np.float32)
    # Photos that are alike in doubt keep their shuffled order, not that of the folder.
    uncertainty[photos] = np.linspace(1.001e-3, 1e-3, len(photos))
    confidences = model.confidences_.at(photos, tags.tolist())
    spreads = confidences * (1 - confidences)
    # A rare tag has as much say as a common one.
    uncertainty[photos] += spreads @ (spreads.sum(axis=0) + 1) ** -0.5
    groups = model.geometry_.groups
    answered = np.zeros(len(groups), bool)
    answered[groups[seen]] = True
    # The twin of a decided photo teaches nothing, so it comes only when nothing else is left.
    uncertainty = np.where(answered[groups], uncertainty * 1e-6, uncertainty)
    size = max(CANDIDATES, 2 * count)
    # Drawn by their doubt, since the most doubtful may all be from one series.
    draws = uncertainty**2 / np.random.default_rng(0).exponential(size=len(uncertainty))
    candidates = once_each(leading(draws, uncertainty > 0, 20 * size), groups)[:size]
    if not len(candidates):
        return candidates
    remembered = seen[:: len(seen) // REMEMBERED + 1]
    rows = model.geometry_.points[np.concatenate([candidates, remembered])].joined(model.alpha_)
    covariance = _covariance(rows, len(candidates))
    return candidates[
        _greedy(covariance, rows[: len(candidates)], uncertainty[candidates].astype(float), count)
    ]


def _covariance(rows: FloatArray, count: int) -> FloatArray:
    """Return the covariance of the first rows' scores, given answers for the other rows."""
    kernel = rbf_from_cosine(rows @ rows.T, 1, 0).astype(np.float64)
    across = kernel[count:, :count]
    system = kernel[count:, count:] + ANSWER_NOISE * np.eye(len(rows) - count)
    return kernel[:count, :count] - across.T @ np.linalg.solve(system, across)


def _greedy(
    covariance: FloatArray, rows: FloatArray, uncertainty: FloatArray, count: int
) -> IntArray:
    """Choose one by one the photo whose answer removes most variance where there is doubt."""
    chosen: list[int] = []
    for _ in range(min(count, len(uncertainty))):
        variance = np.diag(covariance) + ANSWER_NOISE
        gain = uncertainty * (np.square(covariance) @ uncertainty) / variance
        gain[chosen] = -1
        best = int(gain.argmax())
        chosen.append(best)
        uncertainty = uncertainty * (1 - resemblance(rows, best))
        covariance = covariance - np.outer(covariance[best], covariance[best] / variance[best])
    return np.array(chosen, int)
