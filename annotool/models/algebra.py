"""Dense factorisations that can pause: one LAPACK call of this size would hold the worker."""

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.blocks import blocks, product
from annotool.progress import Report

PANEL = 96
WIDEST_EIGENPROBLEM = 800


def gram(rows: FloatArray, report: Report, stage: str) -> FloatArray:
    """Return `rows.T @ rows` in double precision."""
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for part in blocks(len(rows), total.size // 3, report, stage):
        total += rows[part].T @ rows[part]
    return total


def cholesky(matrix: FloatArray, report: Report, stage: str) -> tuple[FloatArray, FloatArray]:
    """Return the upper triangular R with RᵀR = matrix, and its inverse, in single precision."""
    size = len(matrix)
    factor, inverse = np.zeros((size, size)), np.zeros((size, size))
    for first in range(0, size, PANEL):
        report(stage, first, size)
        new, known = slice(first, first + PANEL), inverse[:first, :first]
        factor[:first, new] = above = known.T @ matrix[:first, new]
        factor[new, new] = np.linalg.cholesky(matrix[new, new] - above.T @ above).T
        inverse[new, new] = np.linalg.inv(factor[new, new])
        inverse[:first, new] = -(known @ above) @ inverse[new, new]
    return factor.astype(np.float32), inverse.astype(np.float32)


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


def unit_rows(rows: FloatArray) -> FloatArray:
    """Return the rows at length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unit: FloatArray = rows / np.maximum(lengths, 1e-12)[:, None]
    return unit
