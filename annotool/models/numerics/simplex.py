"""Projection onto the simplex, which both papers' constrained steps come down to."""

import numpy as np

from annotool.arrays import FloatArray


def project_to_simplex(rows: FloatArray, total: float = 1.0) -> FloatArray:
    """Return the nearest point to each row that is non-negative and sums to `total` (OGL Eq. 14).

    rows: shape (n, k).
    """
    descending = np.sort(rows, axis=1)[:, ::-1]
    counts = np.arange(1, rows.shape[1] + 1, dtype=rows.dtype)
    # Keeping the j largest entries calls for the j-th of these shifts. The largest is right.
    shift = ((np.cumsum(descending, axis=1) - total) / counts).max(axis=1, keepdims=True)
    projected: FloatArray = np.maximum(rows - shift, 0)
    return projected
