"""Dense linear algebra on NumPy's LAPACK, which frees the interpreter lock, unlike SciPy's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.numerics.blocks import StageReport, blocks, product, quiet

WIDEST_EIGENPROBLEM = 1_300
STRIP = 512


def gram(rows: FloatArray, report: StageReport = quiet) -> FloatArray:
    """Return XᵀX in double precision."""
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for part in blocks(len(rows), min(total.size // 2, 1_000_000), report):
        total += rows[part].T @ rows[part]
    return total


def cholesky(matrix: FloatArray, report: StageReport = quiet) -> tuple[FloatArray, FloatArray]:
    """Return the upper triangular R with RᵀR = matrix, and R⁻¹, in single precision."""
    report(0, 0)
    factor = np.linalg.cholesky(matrix).T.astype(np.float32)
    return factor, _triangular_inverse(factor, report)


def _triangular_inverse(upper: FloatArray, report: StageReport) -> FloatArray:
    """Invert by halves, which is several times as fast as NumPy's general inverse."""
    if (half := len(upper) // 2) < 64:
        return np.linalg.inv(upper)
    inverse = np.zeros_like(upper)
    first = inverse[:half, :half] = _triangular_inverse(upper[:half, :half], report)
    second = inverse[half:, half:] = _triangular_inverse(upper[half:, half:], report)
    inverse[:half, half:] = -product(product(first, upper[:half, half:], report), second, report)
    return inverse


def times_upper(rows: FloatArray, upper: FloatArray) -> FloatArray:
    """Return `rows @ upper`, passing over most of the triangular matrix's zeros."""
    ends = range(STRIP, len(upper) + STRIP, STRIP)
    return np.hstack([rows[:, :end] @ upper[:end, end - STRIP : end] for end in ends])


def principal_axes(rows: FloatArray, count: int, report: StageReport = quiet) -> FloatArray:
    """Return at most `count` orthonormal columns along which the rows vary most, best first."""
    if rows.shape[1] <= max(WIDEST_EIGENPROBLEM, count):
        axes = np.linalg.eigh(gram(rows, report))[1][:, ::-1]
    else:
        from sklearn.utils.extmath import randomized_svd  # Slow to import.

        axes = randomized_svd(rows, count, n_iter=2, random_state=0)[2].T
    return np.ascontiguousarray(axes[:, :count], np.float32)


@dataclass(frozen=True)
class LinearMap:
    """The map X W + b. weights: W, shape (d, outputs). offsets: b, shape (outputs,)."""

    weights: FloatArray
    offsets: FloatArray

    @classmethod
    def fit(cls, x: FloatArray, f: FloatArray, penalty: float = 1.0) -> Self:
        """Minimise ‖X W + b − F‖² + η ‖W‖² (OGL Eq. 16 and 17), where η is the penalty."""
        centre = x.mean(axis=0)
        centred = x - centre
        system = gram(centred) + penalty * np.eye(len(centre))
        weights = np.linalg.solve(system, centred.T @ f).astype(np.float32)
        return cls(weights, f.mean(axis=0) - centre @ weights)

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(x @ self.weights + self.offsets)


def unit_rows(rows: FloatArray) -> FloatArray:
    """Return the rows at length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unit: FloatArray = rows / np.maximum(lengths, 1e-12)[:, None]
    return unit


def sigmoid(odds: FloatArray) -> FloatArray:
    # NumPy's tanh is vectorised and SciPy's expit is not.
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))
