import numpy as np

from annotool.models import tuning
from annotool.models.context.known_tags import held_out_residuals, known_tag_slopes
from annotool.models.labels import TrainingLabels
from annotool.terms import Verdict

BEACH, SEA, FOREST, DOG = range(4)


def scenes(photos):
    rng = np.random.default_rng(0)
    beach, dog, odd = rng.uniform(size=(3, photos)) < [[0.5], [0.5], [0.1]]
    return np.column_stack([beach, beach ^ odd, ~beach, dog]).astype(np.int8)


def dense_slopes(y, graph):
    labels = TrainingLabels.of(y, None, None, np.arange(len(y)))
    return known_tag_slopes(labels, np.full(y.shape, 0.5), graph).toarray().T


def test_slopes_are_the_ridge_regression_on_the_other_tags_errors():
    y = scenes(200)
    others = np.delete(y, SEA, axis=1) - 0.5
    system = others.T @ others + tuning.KNOWN_TAG_PENALTY * np.eye(3)

    slopes = dense_slopes(y, np.zeros((4, 4)))[SEA]

    expected = np.linalg.solve(system, others.T @ (y[:, SEA] - 0.5))
    np.testing.assert_allclose(slopes[[BEACH, FOREST]], expected[:2], rtol=0.05)
    assert slopes[BEACH] > 0.2 and slopes[FOREST] < -0.2 and slopes[SEA] == 0


def test_tags_that_tell_nothing_of_each_other_get_hardly_a_slope():
    y = np.random.default_rng(0).integers(2, size=(200, 30))

    assert np.abs(dense_slopes(y, np.zeros((30, 30)))).sum(axis=1).mean() < 0.05


def test_concept_graph_speaks_for_tags_never_decided_on_one_photo():
    y = np.full((4, 2), Verdict.UNKNOWN)
    y[:2, BEACH] = y[2:, SEA] = [Verdict.YES, Verdict.NO]

    assert dense_slopes(y, 1 - np.eye(2))[SEA, BEACH] > 0.05


def test_a_verdict_counts_as_far_as_it_was_unexpected():
    found = held_out_residuals(np.array([True, True, False]), np.array([0.25, 1.5, 0.75]))

    np.testing.assert_allclose(found, [0.75, 0, -0.75], atol=1e-3)
