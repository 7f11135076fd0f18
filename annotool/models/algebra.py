"""Dense factorisations that can pause: one LAPACK call of this size would hold the worker."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.blocks import blocks, product
from annotool.progress import Report

PANEL = 128
STRIP = 512
WIDEST_EIGENPROBLEM = 800


def gram(rows: FloatArray, report: Report, stage: str) -> FloatArray:
    """Return `rows.T @ rows` in double precision."""
    width = rows.shape[1]
    total = np.zeros((width, width))
    for first in range(0, width, STRIP):
        strip = slice(first, first + STRIP)
        for part in blocks(len(rows), STRIP * (width - first), report, stage):
            total[strip, first:] += rows[part, strip].T @ rows[part, first:]
        total[first:, strip] = total[strip, first:].T
    return total


def times_upper(rows: FloatArray, upper: FloatArray, report: Report, stage: str) -> None:
    """Multiply the rows, in place, by an upper triangular matrix."""
    for first in reversed(range(0, len(upper), STRIP)):
        strip, known = slice(first, first + STRIP), slice(first + STRIP)
        columns = np.ascontiguousarray(upper[known, strip])
        for part in blocks(len(rows), columns.size + 100 * STRIP, report, stage):
            rows[part, strip] = rows[part, known] @ columns


def cholesky(matrix: FloatArray, report: Report, stage: str) -> tuple[FloatArray, FloatArray]:
    """Return the upper triangular R with RᵀR = matrix, and its inverse, in single precision."""
    size = len(matrix)
    factor, inverse = np.zeros((size, size), np.float32), np.zeros((size, size))
    for first in range(0, size, PANEL):
        new, columns = slice(first, first + PANEL), matrix[:first, first : first + PANEL]
        # Going by strips of the inverse skips most of the zeros below its diagonal.
        strips = [slice(start, min(start + STRIP, first)) for start in range(0, first, STRIP)]
        above = np.empty(columns.shape)
        for strip in strips:
            report(stage, first, size)
            above[strip] = inverse[: strip.stop, strip].T @ columns[: strip.stop]
        corner = np.linalg.cholesky(matrix[new, new] - above.T @ above).T
        factor[:first, new], factor[new, new] = above, corner
        inverse[new, new] = np.linalg.inv(corner)
        above = -above @ inverse[new, new]
        for strip in strips:
            report(stage, first, size)
            inverse[strip, new] = inverse[strip, strip.start : first] @ above[strip.start :]
    return factor, inverse.astype(np.float32)


def principal_axes(rows: FloatArray, count: int, report: Report, stage: str) -> FloatArray:
    """Return orthonormal columns (d, min(count, d)) along which the rows vary most, best first."""
    width = rows.shape[1]
    if width <= max(WIDEST_EIGENPROBLEM, count):
        spread = gram(rows, report, stage).astype(np.float32)
        report(stage, 0, 0)
        return np.ascontiguousarray(np.linalg.eigh(spread)[1][:, ::-1][:, :count])
    # Subspace iteration narrows a wide problem down first.
    axes: FloatArray = np.random.default_rng(0).standard_normal((width, count), np.float32)
    for _ in range(3):
        images = product(rows.T, product(rows, axes, report, stage), report, stage)
        # The old axes stand in for directions that too few rows leave empty.
        axes = images + 1e-3 * (np.linalg.norm(images, axis=0).max() + 1) * axes / width**0.5
        for _ in range(2):
            overlaps = gram(axes.astype(np.float64), report, stage)
            axes = product(axes, cholesky(overlaps, report, stage)[1], report, stage)
    turn = principal_axes(product(rows, axes, report, stage), count, report, stage)
    return product(axes, turn, report, stage)


@dataclass(frozen=True)
class LinearMap:
    """Scores `x W + b`. weights: shape (d, tags). offsets: shape (tags,)."""

    weights: FloatArray
    offsets: FloatArray

    @classmethod
    def learn(
        cls, x: FloatArray, scores: FloatArray, report: Report, stage: str, penalty: float = 1.0
    ) -> Self:
        """Fit scores (tags, photos) by OGL's Eq. 16 and 17, in which the penalty is η."""
        centre = x.mean(axis=0)
        centred = x - centre
        system = gram(centred, report, stage) + penalty * np.eye(len(centre))
        root = cholesky(system, report, stage)[1]
        weights = root @ (root.T @ product(scores, centred, report, stage).T)
        return cls(weights, scores.mean(axis=1) - centre @ weights)

    def __call__(self, x: FloatArray) -> FloatArray:
        """Return shape (tags, photos)."""
        return np.asarray((x @ self.weights + self.offsets).T)


def unit_rows(rows: FloatArray) -> FloatArray:
    """Return the rows at length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unit: FloatArray = rows / np.maximum(lengths, 1e-12)[:, None]
    return unit


def sigmoid(odds: FloatArray) -> FloatArray:
    # NumPy's tanh is vectorised and SciPy's expit is not.
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))
