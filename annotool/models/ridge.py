"""Ridge regression for many tags that each weigh the photos in their own way.

For each tag it minimises Σ u (φ·c − y)² + ‖c‖². The tags share one factorisation, made for the
weights that most of them give. A tag that differs on a few photos adds a low-rank correction
(Woodbury's identity). Held-out scores come in closed form.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.algebra import cholesky, gram, times_upper
from annotool.models.blocks import blocks, product, sample
from annotool.models.labels import alike
from annotool.progress import Report

STAGE = "Learning the tags"
LARGEST_GROUP = 48


@dataclass(frozen=True)
class RidgeFit:
    """The results for some sets of targets.

    coefficients: shape (sets, tags, m), to multiply whitened features with.
    held_out: shape (sets, tags, rows): each weighted row's score when its group is left out.
    """

    coefficients: FloatArray
    held_out: FloatArray


@dataclass(frozen=True)
class Ridge:
    """Features, turned so that the system for the shared weights is the identity.

    whitened: shape (rows, m); it is `features @ whitener`, and `whitened @ factor` undoes that.
    shared: shape (rows,): the shared weights.
    """

    whitened: FloatArray
    shared: FloatArray
    factor: FloatArray
    whitener: FloatArray

    @classmethod
    def of(cls, features: FloatArray, shared: FloatArray, report: Report) -> Self:
        """Factorise. The features are overwritten."""
        system = np.eye(features.shape[1])
        used = np.flatnonzero(shared)
        for part in blocks(len(used), 50 * features.shape[1], report, STAGE):
            rows = features[used[part]]
            rows *= shared[used[part], None] ** 0.5
            system += gram(rows, report, STAGE)
        factor, whitener = cholesky(system, report, STAGE)
        times_upper(features, whitener, report, STAGE)
        return cls(features, shared, factor, whitener)

    def features(self, rows: IntArray, report: Report) -> FloatArray:
        """Return some rows as they were before whitening."""
        features = self.whitened[rows]
        times_upper(features, self.factor, report, STAGE)
        return features

    def on_rows(self, rows: IntArray) -> Self:
        """Return the same system on fewer rows, which must include all with a shared weight."""
        return type(self)(self.whitened[rows], self.shared[rows], self.factor, self.whitener)

    def solve(
        self, weights: FloatArray, targets: FloatArray, groups: IntArray, report: Report
    ) -> RidgeFit:
        """Solve for weights (tags, rows) and targets (sets, tags, rows)."""
        width = self.whitened.shape[1]
        coefficients = np.empty((*targets.shape[:2], width), np.float32)
        held_out = np.empty_like(targets)
        shared = _System(self.whitened, self.shared, groups, report)
        for tags in alike(weights):
            own = weights[tags[0]]
            differing, known = np.count_nonzero(own != self.shared), np.flatnonzero(own)
            if differing <= min(len(known), width):
                coefficients[:, tags], held_out[:, tags] = shared.solve(own, targets[:, tags])
                continue
            part = self._solve_alone(
                known, own[known], targets[:, tags][..., known], groups, report
            )
            scores = _apply(part.coefficients, self.whitened.T, report)
            scores[..., known] = part.held_out
            coefficients[:, tags], held_out[:, tags] = part.coefficients, scores
        return RidgeFit(coefficients, held_out)

    def _solve_alone(
        self,
        rows: IntArray,
        weights: FloatArray,
        targets: FloatArray,
        groups: IntArray,
        report: Report,
    ) -> RidgeFit:
        """Solve for tags that have too little in common with the others."""
        features = self.features(rows, report)
        if len(rows) <= features.shape[1]:
            system = _System(features, np.zeros_like(weights), groups[rows], report)
            coefficients, held_out = system.solve(weights, targets)
        else:
            own = Ridge.of(features, weights, report)
            system = _System(own.whitened, weights, groups[rows], report)
            coefficients, held_out = system.solve(weights, targets)
            coefficients = _apply(coefficients, own.whitener.T, report)
        return RidgeFit(_apply(coefficients, self.factor.T, report), held_out)


def shared_weights(weights: FloatArray) -> FloatArray:
    """Return for each row the weight that most tags give it, if most agree."""
    if not len(weights):
        return np.zeros(weights.shape[1], np.float32)
    voters = np.sort(weights[sample(len(weights), 63)], axis=0)
    return np.asarray(voters[len(voters) // 2])


class _System:
    """Features whose system is the identity under the weights `start`."""

    def __init__(
        self, features: FloatArray, start: FloatArray, groups: IntArray, report: Report
    ) -> None:
        self._features, self._start, self._report = features, start, report
        self._leverages = np.einsum("ij,ij->i", features, features)
        self._groups = [(rows, _overlaps(features, features, rows)) for rows in _stacks(groups)]

    def solve(self, weights: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
        features, report = self._features, self._report
        # The inverse system is I − Σ ± d dᵀ, with one direction d for each reweighted row.
        directions, signs = self._corrections(weights)
        along = product(features, directions.T, report, STAGE)
        signed = along * signs
        coefficients = _apply(targets * weights, features, report)
        coefficients -= (coefficients @ directions.T * signs) @ directions
        residuals = targets - _apply(coefficients, features.T, report)
        leverages = self._leverages - np.einsum("ij,ij->i", along, signed)
        errors = residuals / np.maximum(1 - weights * leverages, 1e-4)
        for rows, overlaps in self._groups:
            hat = (overlaps - _overlaps(along, signed, rows)) * weights[rows][:, None]
            inverse = np.linalg.inv(np.eye(rows.shape[1], dtype=np.float32) - hat)
            stacked = residuals.reshape(-1, len(weights)).T[rows]
            errors[..., rows] = np.moveaxis(inverse @ stacked, 2, 0).reshape(
                *targets.shape[:2], *rows.shape
            )
        return coefficients, targets - errors

    def _corrections(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        change = weights - self._start
        directions, signs = self._features[:0], weights[:0]
        # Weight is added before any is taken away, so both steps are positive definite.
        for sign in (1, -1):
            rows = np.flatnonzero(sign * change > 0)
            if len(rows):
                changed = self._features[rows]
                moved = changed - (changed @ directions.T * signs) @ directions
                inner = sign * product(moved, changed.T, self._report, STAGE)
                inner = inner + np.diag(1 / np.abs(change[rows], dtype=np.float64))
                whitener = cholesky(inner, self._report, STAGE)[1]
                directions = np.vstack(
                    [directions, product(whitener.T, moved, self._report, STAGE)]
                )
                signs = np.append(signs, np.full(len(rows), sign, np.float32))
        return directions, signs


def _apply(stack: FloatArray, matrix: FloatArray, report: Report) -> FloatArray:
    rows = stack.reshape(stack.shape[0] * stack.shape[1], stack.shape[2])
    return product(rows, matrix, report, STAGE).reshape(*stack.shape[:2], matrix.shape[1])


def _overlaps(left: FloatArray, right: FloatArray, rows: IntArray) -> FloatArray:
    parts = blocks(len(rows), 200 * rows.shape[1] * left.shape[1])
    return np.concatenate([left[rows[part]] @ right[rows[part]].mT for part in parts])


def _stacks(groups: IntArray) -> list[IntArray]:
    """Return the rows of all groups of two or more, as one (groups, size) array for each size."""
    order = np.argsort(groups, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    starts = np.flatnonzero(place % LARGEST_GROUP == 0)
    sizes = np.diff(starts, append=len(order))
    return [
        order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])
    ]
