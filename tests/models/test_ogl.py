from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.sparse import csr_array

from annotool.models import Geometry, OptimalGraph
from annotool.models.labels import TrainingLabels
from annotool.models.limits import Limits
from annotool.models.numerics.blocks import quiet
from annotool.models.ogl.graph import Candidates, gamma_for
from annotool.models.ogl.printed import WeightStep, linear_term
from annotool.models.ogl.scores import Laplacian, ScoreStep
from annotool.models.reconstruction import lle_graph
from tests.models.scenes import SCENES

GEOMETRY = Geometry.of(SCENES.views)
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(30, 4)).astype(np.float32)
CANDIDATES = Candidates.of(X, 8, Limits(), quiet)
GAMMA = gamma_for(CANDIDATES.distances, 5)
S = CANDIDATES.matrix(CANDIDATES.edges(CANDIDATES.distances, GAMMA)).toarray()
L = np.diag((S + S.T).sum(axis=1) / 2) - (S + S.T) / 2
Y = RANDOM.choice([-1, -1, -1, 0, 1], (30, 3))
G = RANDOM.random((3, 30), np.float32)


def f_step(start, fitting_weight, is_hard=False, linear=None):
    labels = TrainingLabels.of(Y, None, None, np.arange(30))
    step = ScoreStep(labels, start.T, fitting_weight, 0.5, is_hard, 1e-5, linear)
    return step.solve(slice(None), start.T, Laplacian.of(csr_array(S), quiet))[0].T


def on_simplex(cost, size):
    sums_to_one = {"type": "eq", "fun": lambda x: x.sum() - 1}
    start = np.full(size, 1 / size)
    return minimize(cost, start, bounds=[(0, 1)] * size, constraints=sums_to_one, tol=1e-12).x


def test_hard_labels_give_the_harmonic_scores_of_equation_10():
    for y, scores in zip(Y.T, f_step(0 * G, 0, is_hard=True), strict=True):
        known = y >= 0
        harmonic = -np.linalg.solve(L[~known][:, ~known], L[~known][:, known] @ y[known])
        assert_allclose(scores[known], y[known])
        assert_allclose(scores[~known], harmonic, atol=1e-3)


@pytest.mark.parametrize("omega", [0, 0.7])
def test_noisy_labels_solve_equation_21_with_the_fitting_term(omega):
    for y, start, scores in zip(Y.T, G, f_step(G, omega), strict=True):
        system = np.diag((y >= 0) + omega) + L
        assert_allclose(scores, np.linalg.solve(system, (y == 1) + omega * start), atol=1e-3)


def test_joint_linear_term_solves_equation_19():
    centring = np.eye(30) - 1 / 30
    b = centring - centring @ X @ np.linalg.solve(X.T @ centring @ X + np.eye(4), X.T @ centring)

    for y, scores in zip(Y.T, f_step(0 * G, 0, linear=partial(linear_term, X, 0.7)), strict=True):
        assert_allclose(scores, np.linalg.solve(np.diag(y >= 0) + L + 0.7 * b, y == 1), atol=1e-3)


def test_s_step_minimises_equation_13():
    gaps = CANDIDATES.squared_distances(G.T, quiet)
    costs = gaps + CANDIDATES.distances

    edges = CANDIDATES.edges(costs, GAMMA)

    assert_allclose(gaps, ((G.T[:, None] - G.T[CANDIDATES.neighbours]) ** 2).sum(axis=2), atol=1e-5)
    for row in range(5):
        best = on_simplex(lambda s, row=row: costs[row] @ s + float(GAMMA[row]) * s @ s, 8)
        assert_allclose(edges[row], best, atol=1e-3)


def test_each_photo_keeps_its_number_of_neighbours():
    assert set((S > 1e-6).sum(axis=1)) == {5}
    assert_allclose(S.sum(axis=1), 1, atol=1e-5)
    assert not S.diagonal().any()


def test_alpha_step_minimises_equation_15():
    costs = np.array([1.0, 1.5, 4.0])

    assert_allclose(
        WeightStep(costs[:, None, None], 1, 1).solve(np.ones((1, 1))),
        on_simplex(lambda a: costs @ a + a @ a, 3),
        atol=1e-4,
    )


def test_graph_view_is_close_to_the_dense_diffusion():
    masses = np.maximum(np.diag(L), 0.5)[:, None] / 4

    rows = Laplacian.of(csr_array(S), quiet).diffuse(X, 4)

    assert_allclose(rows, np.linalg.solve(masses * np.eye(30) + L, masses * X), atol=0.15)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"trust_labels": True, "graph_strength": 2},
        {"fitting_weight": 0},
        {"fitting_weight": 0, "trust_labels": True, "beta": 0.1, "gamma": 1e-4},
        {"beta": 1, "mu": 0.1, "gamma": 1},
        {"joint_linear": True},
        {"graph_rule": lle_graph},
    ],
)
def test_alternation_never_raises_the_objective(settings):
    model = OptimalGraph(rounds=6, **settings).fit(GEOMETRY, SCENES.labels(24))

    assert len(model.objective_) > 1
    assert np.all(np.diff(model.objective_) <= 1e-6 * model.objective_[0])
    assert_allclose(model.graph_.sum(axis=1), 1, atol=1e-4)
    # With the printed γ each photo keeps one neighbour, and the graph falls apart.
    assert (SCENES.precision(model, 24) > 0.85) == (settings.get("gamma") != 1e-4)


def test_graph_improves_on_the_fitting_model_while_labels_are_few():
    alone, with_graph = (
        OptimalGraph(graph_strength=strength).fit(GEOMETRY, SCENES.labels(6))
        for strength in (0, None)
    )

    assert SCENES.precision(with_graph, 6) > SCENES.precision(alone, 6) + 0.05


def test_labels_draw_edges_towards_photos_with_the_same_tags():
    differs = (SCENES.truth[:, None] != SCENES.truth).any(axis=2)

    by_views, by_labels = (
        OptimalGraph(mu=mu).fit(GEOMETRY, SCENES.labels(100)).graph_ for mu in (100, 0.5)
    )

    assert (by_labels * differs).sum() < 0.7 * (by_views * differs).sum()


def test_printed_alpha_prefers_the_view_with_the_smallest_distances_even_if_it_is_noise():
    views = [SCENES.views[0], RANDOM.normal(size=(400, 2))]

    printed, guided = (
        OptimalGraph(beta=beta, view_weights=weights).fit(views, SCENES.labels(200)).alpha_
        for beta, weights in ((0.1, [1, 1]), (None, None))
    )

    assert printed[1] > 0.9
    assert guided[1] < 0.05
