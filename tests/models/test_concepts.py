import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import squareform

from annotool.models.context import concepts

YES = np.array([[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]], dtype=bool)


def test_cooccurrence_is_the_harmonic_mean_of_the_two_conditionals():
    weights = concepts.cooccurrence(concepts.count_pairs(YES))

    second_given_first, first_given_second = 2 / 4, 2 / 2
    assert weights[0, 1] == pytest.approx(2 / (1 / second_given_first + 1 / first_given_second))
    assert weights[1, 2] == 0
    assert not np.diag(weights).any()


@pytest.mark.parametrize("agreement", [0.0, 3.0])
def test_w_step_finds_the_least_cost_among_graphs_within_the_total(agreement):
    rng = np.random.default_rng(0)
    start = squareform(rng.uniform(size=10) * (rng.uniform(size=10) > 0.5))
    scores = rng.normal(size=(30, 5)) + agreement * rng.normal(size=(30, 1))
    distances = concepts.tag_distances(concepts.standardise(scores), np.ones(5, bool))

    best = minimize(
        lambda edges: concepts.concept_cost(squareform(edges), start, distances),
        squareform(start),
        bounds=[(0, None)] * 10,
        constraints={"type": "ineq", "fun": lambda edges: start.sum() / 2 - edges.sum()},
        tol=1e-12,
    )

    weights = concepts.update_concepts(start, distances)
    np.testing.assert_allclose(weights, squareform(best.x), atol=1e-5)


def test_tags_never_given_together_are_linked_only_when_their_scores_agree():
    rng = np.random.default_rng(0)
    sunny = rng.normal(size=(200, 1))
    scores = sunny * [1, 0.01, -1] + rng.normal(size=(200, 3)) * [0.2, 0.002, 0.2]

    graph = concepts.learn_concept_graph(np.eye(3, dtype=bool), scores)

    assert not graph.cooccurrence.any()
    assert graph.weights[0, 1] > 0.05
    assert not graph.weights[2].any()


def test_tags_with_flat_scores_are_linked_to_nothing():
    scores = np.zeros((50, 4))
    scores[:, 0] = np.arange(50)

    graph = concepts.learn_concept_graph(np.zeros((0, 4), dtype=bool), scores)

    assert not graph.weights.any()


@pytest.mark.parametrize("tags", [0, 1])
def test_fewer_than_two_tags_have_no_edges(tags):
    graph = concepts.learn_concept_graph(np.ones((2, tags), dtype=bool), np.ones((2, tags)))

    np.testing.assert_array_equal(graph.weights, np.zeros((tags, tags)))
