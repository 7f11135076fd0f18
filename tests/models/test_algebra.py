import numpy as np
import pytest
from numpy.testing import assert_allclose

from annotool.models import algebra
from annotool.progress import silent

ROWS = np.random.default_rng(0).normal(size=(90, 50)).astype(np.float32)


@pytest.fixture(autouse=True)
def many_small_pieces(monkeypatch):
    monkeypatch.setattr(algebra, "PANEL", 8)
    monkeypatch.setattr(algebra, "STRIP", 12)
    monkeypatch.setattr(algebra, "WIDEST_EIGENPROBLEM", 20)


def test_factorisation_in_pieces_equals_the_whole():
    matrix = algebra.gram(ROWS, silent, "")
    factor, inverse = algebra.cholesky(matrix, silent, "")
    rows = ROWS.copy()
    algebra.times_upper(rows, inverse, silent, "")

    assert_allclose(matrix, ROWS.T @ ROWS, atol=1e-4)
    assert_allclose(factor, np.linalg.cholesky(matrix).T, atol=1e-5)
    assert_allclose(inverse @ factor, np.eye(50), atol=1e-5)
    assert_allclose(rows, ROWS @ inverse, atol=1e-5)


def test_principal_axes_of_a_wide_view_are_its_leading_singular_vectors():
    rows = ROWS * 0.6 ** np.arange(50, dtype=np.float32)

    axes = algebra.principal_axes(rows, 10, silent, "")

    assert_allclose(np.abs(np.linalg.svd(rows)[2][:4] @ axes[:, :4]), np.eye(4), atol=0.02)


@pytest.mark.parametrize("rows", [ROWS[:3], 0 * ROWS])
def test_principal_axes_are_orthonormal_however_few_the_rows(rows):
    axes = algebra.principal_axes(rows, 10, silent, "")

    assert_allclose(axes.T @ axes, np.eye(10), atol=1e-4)
    assert_allclose(rows @ axes @ axes.T, rows, atol=0.02)


def test_linear_map_follows_equations_16_and_17():
    scores, centring = ROWS[:, :3] ** 2, np.eye(90) - 1 / 90
    weights = np.linalg.solve(ROWS.T @ centring @ ROWS + np.eye(50), ROWS.T @ centring @ scores)

    learned = algebra.LinearMap.learn(ROWS, scores.T, silent, "")

    assert_allclose(learned.weights, weights, atol=1e-4)
    assert_allclose(learned.offsets, (scores - ROWS @ weights).mean(axis=0), atol=1e-4)
