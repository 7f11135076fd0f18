"""Ridge regression for many targets that each weigh the rows in their own way.

For each target it minimises Σ u (φ·c − y)² + ‖c‖². The targets share one factorisation, made for
the weights that most of them give. One that differs on a few rows adds a low-rank correction.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.numerics.algebra import cholesky, gram, times_upper
from annotool.models.numerics.blocks import StageReport, blocks, product, sample

LARGEST_GROUP = 48


@dataclass(frozen=True)
class WeightedRidge:
    """Features Φ, whitened so that I + Φᵀ U Φ is the identity under the shared weights.

    whitened: Φ R⁻¹, shape (rows, m). shared: shape (rows,). factor, inverse: R and R⁻¹.
    """

    whitened: FloatArray
    shared: FloatArray
    factor: FloatArray
    inverse: FloatArray

    @classmethod
    def of(cls, features: FloatArray, weights: FloatArray, report: StageReport) -> Self:
        """Factorise for the weights (rows, targets). The features are overwritten."""
        voters = np.sort(weights[:, sample(weights.shape[1], 63)], axis=1)
        shared = voters[:, voters.shape[1] // 2] if voters.size else voters.sum(axis=1)
        system, used = np.eye(features.shape[1]), np.flatnonzero(shared)
        for part in blocks(len(used), 100 * features.shape[1], report):
            system += gram(features[used[part]] * shared[used[part], None] ** 0.5, report)
        factor, inverse = cholesky(system, report)
        for part in blocks(len(features), inverse.size // 8, report):
            features[part] = times_upper(features[part], inverse)
        return cls(features, shared, factor, inverse)

    def extended(self, features: FloatArray) -> Self:
        """Return the same system with more rows, which have no shared weight."""
        whitened = np.vstack([self.whitened, features @ self.inverse])
        return replace(self, whitened=whitened, shared=np.pad(self.shared, (0, len(features))))

    def solve(
        self, weights: FloatArray, targets: FloatArray, groups: IntArray, report: StageReport
    ) -> tuple[FloatArray, FloatArray]:
        """Return the coefficients, and each weighted row's score when its group is left out.

        weights: shape (rows, t). targets: shape (rows, t, k), for k sets of targets.
        The results have the shapes (m, t, k) and (rows, t, k).
        """
        coefficients = np.zeros((len(self.factor), *targets.shape[1:]), np.float32)
        held_out, lengths = np.zeros_like(targets), _squares(self.whitened)
        is_whitened = np.zeros(weights.shape[1], bool)
        for same in equal_columns(weights):
            own, sets = weights[:, same[0]], (len(same), targets.shape[2])
            # Start from the shared system if that is nearer, or else from the one without rows.
            is_near = np.count_nonzero(own != self.shared) < np.count_nonzero(own)
            rows = np.flatnonzero(own + is_near * self.shared)
            if is_near and 2 * len(rows) > len(own):
                rows, x = np.arange(len(own)), self.whitened
            else:
                x = (
                    self.whitened[rows]
                    if is_near
                    else times_upper(self.whitened[rows], self.factor)
                )
            y = targets[np.ix_(rows, same)].reshape(len(rows), sets[0] * sets[1])
            change, squares = own - is_near * self.shared, lengths[rows] if is_near else _squares(x)
            found, errors = _solve(x, squares, y, own[rows], change[rows], groups[rows], report)
            coefficients[:, same], is_whitened[same] = found.reshape(len(found), *sets), is_near
            held_out[np.ix_(rows, same)] = (y - errors).reshape(len(rows), *sets)
        for k in range(targets.shape[2]):
            coefficients[:, is_whitened, k] = self.inverse @ coefficients[:, is_whitened, k]
        return coefficients, held_out


def equal_columns(matrix: FloatArray) -> list[IntArray]:
    """Return the columns' numbers in sets of equal columns."""
    sets: dict[bytes, list[int]] = {}
    for number, column in enumerate(matrix.T):
        sets.setdefault(column.tobytes(), []).append(number)
    return [np.array(same) for same in sets.values()]


def _solve(
    x: FloatArray,
    squares: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    change: FloatArray,
    groups: IntArray,
    report: StageReport,
) -> tuple[FloatArray, FloatArray]:
    """Return C = (I + Xᵀ Δ X)⁻¹ Xᵀ U Y, with Δ the change of weights, and the held-out errors."""
    # The inverse is I − Dᵀ M D, where D is the reweighted rows (Woodbury's identity) or I.
    d, delta = x[change != 0], change[change != 0]
    if len(d) <= x.shape[1]:
        along = product(x, d.T, report)
        middle = np.linalg.inv(along[change != 0] + np.diag(1 / delta.astype(float)))
    else:
        system = gram(d[delta > 0] * delta[delta > 0, None] ** 0.5, report)
        system -= gram(d[delta < 0] * (-delta[delta < 0, None]) ** 0.5, report)
        along, d = x, np.eye(x.shape[1], dtype=np.float32)
        middle = d - np.linalg.inv(system + d)
    middle = middle.astype(np.float32)
    corrected = product(along, middle, report)
    coefficients = product((weights[:, None] * y).T, x, report).T
    coefficients -= d.T @ (middle @ (d @ coefficients))
    residuals = y - product(x, coefficients, report)
    # With the hat matrix H, the errors of a group g that is left out are (I − H_gg)⁻¹ r_g.
    leverages = squares - np.einsum("ij,ij->i", corrected, along)
    errors = residuals / np.maximum(1 - weights * leverages, 1e-4)[:, None]
    for g in _stacked_groups(groups):
        hat = (x[g] @ x[g].mT - corrected[g] @ along[g].mT) * weights[g][:, None]
        errors[g] = np.linalg.inv(np.eye(g.shape[1], dtype=np.float32) - hat) @ residuals[g]
    return coefficients, errors


def _squares(rows: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _stacked_groups(groups: IntArray) -> list[IntArray]:
    """Return the rows of all groups of two or more, as one (groups, size) array for each size."""
    order = np.argsort(groups, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    starts = np.flatnonzero(place % LARGEST_GROUP == 0)
    sizes = np.diff(starts, append=len(order))
    return [
        order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])
    ]
