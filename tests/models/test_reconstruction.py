import numpy as np
import pytest
from scipy.optimize import minimize, nnls
from sklearn.linear_model import Lasso

from annotool.models.numerics.neighbours import nearest_others
from annotool.models.reconstruction import (
    l1_graph,
    lle_graph,
    low_rank_graph,
    nonnegative_solutions,
)

POINTS = np.random.default_rng(0).normal(size=(25, 8))
NEIGHBOURS = nearest_others(POINTS, 5)[0]


def test_nonnegative_solutions_match_scipy():
    rng = np.random.default_rng(0)
    systems = rng.normal(size=(300, 9, 8)) + 2 * rng.normal(size=(300, 9, 1))
    goals = rng.normal(size=(300, 9))

    found = nonnegative_solutions(systems.mT @ systems, np.einsum("nij,ni->nj", systems, goals))

    expected = [nnls(system, goal)[0] for system, goal in zip(systems, goals, strict=True)]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("photo", range(5))
def test_lle_weights_are_the_nearest_convex_combination(photo):
    best = minimize(
        lambda w: np.sum((POINTS[photo] - w @ POINTS[NEIGHBOURS[photo]]) ** 2),
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )

    np.testing.assert_allclose(lle_graph(POINTS, NEIGHBOURS, ridge=0)[photo], best.x, atol=1e-4)


@pytest.mark.parametrize("photo", range(5))
def test_l1_weights_are_the_lasso_over_the_neighbours(photo):
    others = POINTS[NEIGHBOURS[photo]]
    penalty = 0.3 * (others @ POINTS[photo]).max() / POINTS.shape[1]
    lasso = Lasso(penalty, fit_intercept=False, positive=True, tol=1e-10)
    best = lasso.fit(others.T, POINTS[photo]).coef_

    weights = l1_graph(POINTS, NEIGHBOURS, sparsity=0.3)[photo]

    np.testing.assert_allclose(weights, best / best.sum(), atol=1e-4)


def test_low_rank_weights_match_singular_value_thresholding():
    patch = POINTS[[0, *NEIGHBOURS[0]]]
    gram = patch @ patch.T
    noise, step = 0.5 * np.trace(gram) / len(gram), 1 / np.linalg.norm(gram, 2)
    best = np.zeros_like(gram)
    for _ in range(1000):
        left, values, right = np.linalg.svd(best + step * (gram - gram @ best))
        best = left * np.maximum(values - step * noise, 0) @ right

    row = np.abs(best[0, 1:])
    np.testing.assert_allclose(low_rank_graph(POINTS, NEIGHBOURS)[0], row / row.sum(), atol=1e-4)


@pytest.mark.parametrize("rule", [lle_graph, l1_graph, low_rank_graph])
@pytest.mark.parametrize("points", [POINTS, np.ones((6, 3)), np.zeros((6, 3)), POINTS[:2]])
def test_rows_lie_on_the_simplex(rule, points):
    weights = rule(points.astype(np.float32), nearest_others(points, 4)[0])

    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-5)
