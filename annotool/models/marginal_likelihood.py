"""Weighs kernels by how likely they make the labels, under a Gaussian process.

The labels' covariance is Σ θ_k K_k + σ² U⁻¹. Unlike cross-validation the likelihood is smooth with
few labels, and it stays valid when the model itself chose which pairs to ask about.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from annotool.arrays import FloatArray, IntArray
from annotool.models import tuning
from annotool.models.labels import TrainingLabels
from annotool.models.numerics.algebra import cholesky
from annotool.models.numerics.blocks import StageReport
from annotool.models.numerics.ridge import equal_columns

MOST_PHOTOS = 360
FREE_INTERCEPT = 1.0


@dataclass(frozen=True)
class LabelBatch:
    """Tags that are known on the same photos. The targets (photos, tags) are centred."""

    photos: IntArray
    weights: FloatArray
    targets: FloatArray
    yeses: int


def batches_of(labels: TrainingLabels, targets: FloatArray) -> list[LabelBatch]:
    """Return as much of the labels as is worth the time, the largest sets of tags first."""
    # A tag without noes takes the other tags' photos as its contrast, or else the background.
    has_no = (labels.observed & ~labels.yes).any(axis=0, keepdims=True)
    weights = np.where(has_no, labels.weights * labels.observed, labels.yes.any(1, keepdims=True))
    alone = ~((weights > 0) & ~labels.yes).any(axis=0)
    weights[:, alone] = labels.weights[:, alone] > 0
    priority = 2 * labels.observed.sum(axis=1) + labels.yes.any(axis=1)
    order = np.argsort(np.random.default_rng(0).random(len(priority)) - priority)
    weights[order] *= np.cumsum(weights[order] > 0, axis=0, dtype=np.int32) <= MOST_PHOTOS
    found = []
    for tags in equal_columns(weights):
        rows = np.flatnonzero(weights[:, tags[0]])
        yes, own = labels.yes[np.ix_(rows, tags)], targets[np.ix_(rows, tags)]
        if (varies := yes.any(axis=0) & ~yes.all(axis=0)).any():
            # Halfway to z-scores: rare tags count, but do not drown the others in their noise.
            own = (own - own.mean(axis=0))[:, varies] / yes[:, varies].std(axis=0) ** 0.5
            found.append(
                LabelBatch(labels.photos[rows], weights[rows, tags[0]], own, yes[:, varies].sum())
            )
    found.sort(key=lambda batch: -batch.targets.size)
    costs = np.cumsum([max(len(batch.photos), 100) ** 3 for batch in found])
    return found[: np.searchsorted(costs, 2 * MOST_PHOTOS**3, side="right")]


class MarginalLikelihood:
    """The likelihood of the batches, given `kernels`, which returns each K_k among some photos."""

    def __init__(
        self,
        kernels: Callable[[IntArray], list[FloatArray]],
        batches: list[LabelBatch],
        report: StageReport,
    ) -> None:
        self._report = report
        self._stacks = [np.array([*kernels(b.photos), np.diag(1 / b.weights)]) for b in batches]
        scale = np.concatenate([batch.targets.ravel() for batch in batches]).std() + 1e-9
        self._targets = [(batch.targets / scale).astype(np.float32) for batch in batches]
        self.yeses = sum(batch.yeses for batch in batches)
        self._trust = min(self.yeses / tuning.ENOUGH_YESES, 1) ** 3

    def cost(self, theta: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log likelihood of θ, whose last number is σ², and its gradient."""
        value, gradient = 0.0, np.zeros_like(theta)
        for y, stack in zip(self._targets, self._stacks, strict=True):
            self._report(0, 0)
            covariance = np.tensordot(theta.astype(np.float32), stack, 1) + FREE_INTERCEPT
            factor, root = cholesky(covariance)
            inverse = root @ root.T
            dual, determinant = inverse @ y, 2 * np.log(np.diag(factor), dtype=float).sum()
            value += np.sum(dual * y, dtype=float) + y.shape[1] * determinant
            gradient += np.tensordot(stack, y.shape[1] * inverse - dual @ dual.T)
        return self._trust * value / 2, self._trust * gradient / 2

    def most_probable(self, prior: FloatArray, spread: float) -> FloatArray:
        """Return θ and last σ², under a log-normal prior around the weights `prior`."""
        expected = np.log(np.append(prior + 1e-9, tuning.NOISE) / (1 + tuning.NOISE))

        spreads = np.append(np.full(len(prior), spread), tuning.NOISE_SPREAD)

        def posterior(logs: FloatArray) -> tuple[float, FloatArray]:
            (value, gradient), offsets = self.cost(np.exp(logs)), (logs - expected) / spreads
            return value + offsets @ offsets / 2, np.exp(logs) * gradient + offsets / spreads

        # Copies of one photo with equal labels would drive the noise to nothing.
        bounds = [(-25, 3)] * len(prior) + [(-5, 3)]
        best = minimize(
            posterior, expected, jac=True, bounds=bounds, tol=1e-5, options={"maxiter": 15}
        )
        return np.exp(best.x)
