"""Smoothing over a graph: the linear systems (diag(a) + L) F = B of OGL's F step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray
from annotool.models.blocks import blocks
from annotool.progress import Report, silent

STAGE = "Spreading tags over the graph"


@dataclass(frozen=True)
class Laplacian:
    """L = D − (S + Sᵀ)/2, for which Σ s_ij ‖f_i − f_j‖² = 2 tr(Fᵀ L F).

    slabs: (S + Sᵀ)/2 in runs of rows. degrees: shape (photos, 1).
    """

    slabs: tuple[tuple[slice, csr_array], ...]
    degrees: FloatArray

    @classmethod
    def of(cls, graph: csr_array, report: Report) -> Self:
        report(STAGE, 0, 0)
        reverse = graph.T.tocsr()
        slabs = tuple(
            (rows, csr_array((graph[rows] + reverse[rows]) * np.float32(0.5)))
            for rows in blocks(graph.shape[0], 100_000, report, STAGE)
        )
        degrees = np.concatenate([slab.sum(axis=1) for _, slab in slabs], dtype=np.float32)
        return cls(slabs, degrees[:, None])

    def __call__(self, scores: FloatArray, report: Report) -> FloatArray:
        """Return L F, for F of shape (photos, columns)."""
        result = np.empty_like(scores)
        for rows, slab in self.slabs:
            report(STAGE, 0, 0)
            np.subtract(self.degrees[rows] * scores[rows], slab @ scores, out=result[rows])
        return result


def conjugate_gradients(
    system: Callable[[FloatArray], FloatArray],
    scaling: FloatArray,
    right: FloatArray,
    start: FloatArray,
    tolerance: float,
    most_steps: int,
    report: Report = silent,
) -> FloatArray:
    """Solve `system(F) = right` for all columns at once. No step raises the quadratic cost.

    scaling: the inverse of the system's diagonal. Where it is 0, F keeps its start.
    tolerance: the share of its first residual at which a column is done.
    """
    solution, residual = start.copy(), right - system(start)
    report(STAGE, 0, 0)
    direction = residual * scaling
    size = _dot(residual, direction)
    enough = tolerance**2 * size + 1e-20
    for _ in range(most_steps):
        active = size > enough
        if not active.any():
            break
        image = system(direction)
        step = active * size / np.maximum(_dot(direction, image), 1e-30)
        report(STAGE, 0, 0)
        solution += step * direction
        residual -= step * image
        report(STAGE, 0, 0)
        scaled = np.multiply(residual, scaling, out=image)
        size, before = _dot(residual, scaled), size
        direction *= active * size / np.maximum(before, 1e-30)
        direction += scaled
    return solution


def diffuse(laplacian: Laplacian, rows: FloatArray, strength: float, report: Report) -> FloatArray:
    """Return rows that each lie near their own place and near their neighbours' mean."""
    masses = np.maximum(laplacian.degrees, 0.5) / strength
    return conjugate_gradients(
        lambda values: masses * values + laplacian(values, report),
        1 / (masses + laplacian.degrees),
        masses * rows,
        rows,
        tolerance=0.05,
        most_steps=8,
        report=report,
    )


def _dot(left: FloatArray, right: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("ij,ij->j", left, right))
