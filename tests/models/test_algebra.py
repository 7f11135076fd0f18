import numpy as np
import pytest
from numpy.testing import assert_allclose

from annotool.models.numerics import algebra

ROWS = np.random.default_rng(0).normal(size=(400, 300)).astype(np.float32)


def test_cholesky_gives_the_factor_and_its_inverse():
    matrix = algebra.gram(ROWS)
    factor, inverse = algebra.cholesky(matrix)

    assert_allclose(factor.T @ factor, ROWS.T @ ROWS, atol=1e-3)
    assert_allclose(inverse @ factor, np.eye(300), atol=1e-5)


@pytest.mark.parametrize("widest", [20, 300])
def test_principal_axes_are_the_leading_singular_vectors(monkeypatch, widest):
    monkeypatch.setattr(algebra, "WIDEST_EIGENPROBLEM", widest)
    rows = ROWS * 0.6 ** np.arange(300, dtype=np.float32)

    axes = algebra.principal_axes(rows, 10)

    assert_allclose(np.abs(np.linalg.svd(rows)[2][:4] @ axes[:, :4]), np.eye(4), atol=0.02)
    assert np.isfinite(algebra.principal_axes(0 * rows[:3], 10)).all()


def test_linear_map_follows_equations_16_and_17():
    x, centring = ROWS[:90, :50], np.eye(90) - 1 / 90
    scores = x[:, :3] ** 2
    weights = np.linalg.solve(x.T @ centring @ x + np.eye(50), x.T @ centring @ scores)

    learned = algebra.LinearMap.fit(x, scores)

    assert_allclose(learned.weights, weights, atol=1e-4)
    assert_allclose(learned.offsets, (scores - x @ weights).mean(axis=0), atol=1e-4)
