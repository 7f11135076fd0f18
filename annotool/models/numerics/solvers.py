"""Conjugate gradients for many right-hand sides at once, which SciPy's `cg` cannot take."""

from collections.abc import Callable

import numpy as np

from annotool.arrays import FloatArray


def conjugate_gradients(
    system: Callable[[FloatArray], FloatArray],
    preconditioner: FloatArray,
    right: FloatArray,
    start: FloatArray,
    tolerance: float,
    most_steps: int,
) -> FloatArray:
    """Solve `system(F) = right` for each column. No step raises the quadratic cost.

    preconditioner: the inverse of the system's diagonal. Where it is 0, F keeps its start.
    tolerance: the share of its first residual at which a column is done.
    """
    solution, residual = start.copy(), right - system(start)
    direction = residual * preconditioner
    size = _dot(residual, direction)
    enough = tolerance**2 * size + 1e-20
    for _ in range(most_steps):
        active = size > enough
        if not active.any():
            break
        image = system(direction)
        step = active * size / np.maximum(_dot(direction, image), 1e-30)
        solution += step * direction
        residual -= step * image
        scaled = np.multiply(residual, preconditioner, out=image)
        size, before = _dot(residual, scaled), size
        direction *= active * size / np.maximum(before, 1e-30)
        direction += scaled
    return solution


def _dot(left: FloatArray, right: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("ij,ij->j", left, right))
