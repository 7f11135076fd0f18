"""Edge weights that rebuild each photo from a few others (OGL Eq. 22 to 24, context Eq. 2).

`lle_graph`, `l1_graph` and `low_rank_graph` are graph rules: they take points (n, d) and their
neighbours (n, k), and return weights (n, k) with each row on the simplex. The papers solve over
the whole collection, at a cubic cost; here each photo sees only its neighbours.
"""

from collections.abc import Callable

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.numerics.blocks import blocks

TINY = 1e-6
"""Keeps a system solvable when neighbours coincide."""
BLOCK_SWAPS = 6
MOST_SWAPS = 200


def nonnegative_solutions(grams: FloatArray, right_sides: FloatArray) -> FloatArray:
    """Minimise wᵀ G w / 2 − bᵀ w over w ≥ 0, for many positive definite G at once.

    grams: shape (n, k, k). right_sides: b, shape (n, k).

    The method is principal pivoting: guess which weights are free, solve, and change the guess
    where it breaks the optimality conditions.
    """
    solutions = np.zeros_like(right_sides)
    rows, free = np.arange(len(right_sides)), np.ones(right_sides.shape, bool)
    identity = np.eye(right_sides.shape[1], dtype=grams.dtype)
    systems = grams
    for swaps in range(MOST_SWAPS):
        weights = np.linalg.solve(systems, (right_sides * free)[..., None])[..., 0]
        solutions[rows] = np.maximum(weights, 0)
        slopes = np.einsum("nij,nj->ni", grams, weights) - right_sides
        wrong = np.where(free, weights, slopes) < -TINY
        if swaps >= BLOCK_SWAPS:
            # Changing all at once can go round in circles; changing only the first cannot.
            wrong &= wrong.cumsum(axis=1) == 1
        unsolved = wrong.any(axis=1)
        if not unsolved.any():
            break
        rows, grams, right_sides = rows[unsolved], grams[unsolved], right_sides[unsolved]
        free = (free ^ wrong)[unsolved]
        systems = np.where(free[:, :, None] & free[:, None, :], grams, identity)
    return solutions


def convex_weights(offset_grams: FloatArray, ridge: float) -> FloatArray:
    """Return the convex combination of each photo's neighbours that comes nearest to it.

    offset_grams: shape (n, k, k), products of the vectors from the photo to its neighbours.
    ridge: a penalty on the squared weights, in units of the neighbours' mean squared distance.
    """
    count = offset_grams.shape[1]
    scale = np.einsum("nii->n", offset_grams)[:, None, None] / count + TINY
    grams = offset_grams / scale + (ridge + TINY) * np.eye(count, dtype=offset_grams.dtype)
    # The minimum over the simplex is this minimum over all w ≥ 0, scaled to sum to 1.
    return _normalised(nonnegative_solutions(grams, np.ones(grams.shape[:2], grams.dtype)))


def lle_graph(points: FloatArray, neighbours: IntArray, ridge: float = 0.1) -> FloatArray:
    """Eq. 22, with weights kept non-negative so that the graph has a Laplacian."""

    def weigh(grams: FloatArray) -> FloatArray:
        offsets = grams[:, 1:, 1:] - grams[:, :1, 1:] - grams[:, 1:, :1] + grams[:, :1, :1]
        return convex_weights(offsets, ridge)

    return _by_neighbourhood(points, neighbours, weigh)


def l1_graph(points: FloatArray, neighbours: IntArray, sparsity: float = 0.1) -> FloatArray:
    """Eq. 23 as a non-negative lasso.

    sparsity: the penalty on ‖s‖₁, as a share of the penalty that would leave no edge at all.
    """

    def weigh(grams: FloatArray) -> FloatArray:
        products = grams[:, 0, 1:]
        right_sides = products - sparsity * products.max(axis=1, keepdims=True)
        systems = grams[:, 1:, 1:] + TINY * np.eye(right_sides.shape[1])
        return _normalised(nonnegative_solutions(systems, right_sides))

    return _by_neighbourhood(points, neighbours, weigh)


def low_rank_graph(points: FloatArray, neighbours: IntArray, noise: float = 0.5) -> FloatArray:
    """Eq. 24 in its closed form: the nuclear norm for the rank, and a squared error.

    Each neighbourhood X minimises ‖S‖_* + ‖X − X S‖² / 2τ, and the photo keeps its own row of |S|.
    noise: τ, as a share of the mean eigenvalue of XᵀX. Weaker directions count as error.
    """

    def weigh(grams: FloatArray) -> FloatArray:
        values, vectors = np.linalg.eigh(grams)
        floor = noise * values.mean(axis=1, keepdims=True) + TINY
        kept = 1 - floor / np.maximum(values, floor)
        return _normalised(np.abs(np.einsum("nr,njr->nj", vectors[:, 0] * kept, vectors[:, 1:])))

    return _by_neighbourhood(points, neighbours, weigh)


def _by_neighbourhood(
    points: FloatArray, neighbours: IntArray, weigh: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """Call `weigh` on Gram matrices (n, 1 + k, 1 + k) of each photo and then its neighbours."""
    weights = np.zeros(neighbours.shape, np.float32)
    if neighbours.size:
        members = np.column_stack([np.arange(len(points)), neighbours])
        # Gathering a number takes far longer than multiplying it.
        for rows in blocks(len(points), 200 * members.shape[1] * points.shape[1]):
            patches = points[members[rows]].astype(np.float64)
            weights[rows] = weigh(patches @ patches.mT)
    return weights


def _normalised(weights: FloatArray) -> FloatArray:
    """Scale rows to sum to 1. A photo that no neighbour helps to rebuild weighs them equally."""
    weights = weights + ~weights.any(axis=1, keepdims=True)
    scaled: FloatArray = weights / weights.sum(axis=1, keepdims=True)
    return scaled
