import numpy as np

from annotool.models import known_tags
from annotool.models.known_tags import learn_known_tags, surprises
from annotool.models.labels import Labels
from annotool.terms import Verdict

BEACH, SEA, FOREST, DOG = range(4)


def scenes(photos):
    rng = np.random.default_rng(0)
    beach, dog, odd = rng.uniform(size=(3, photos)) < [[0.5], [0.5], [0.1]]
    return np.column_stack([beach, beach ^ odd, ~beach, dog]).astype(np.int8)


def dense_slopes(y, graph):
    labels = Labels.of(y, None, None, np.arange(len(y)))
    known = learn_known_tags(labels, np.full(y.T.shape, 0.5), graph)
    slopes = np.zeros(graph.shape)
    np.put_along_axis(slopes, known.related, known.slopes, axis=1)
    return slopes


def test_slopes_are_the_ridge_regression_on_the_other_tags_errors():
    y = scenes(200)
    others = np.delete(y, SEA, axis=1) - 0.5
    system = others.T @ others + known_tags.PENALTY * np.eye(3)

    slopes = dense_slopes(y, np.zeros((4, 4)))[SEA]

    expected = np.linalg.solve(system, others.T @ (y[:, SEA] - 0.5))
    np.testing.assert_allclose(np.delete(slopes, SEA), expected, atol=1e-5)
    assert slopes[BEACH] > 0.2 and slopes[FOREST] < -0.2 and slopes[SEA] == 0


def test_cross_validation_silences_tags_that_tell_nothing_of_each_other():
    y = np.random.default_rng(0).integers(2, size=(200, 30))

    assert np.abs(dense_slopes(y, np.zeros((30, 30)))).max() < 0.03


def test_concept_graph_speaks_for_tags_never_decided_on_one_photo():
    y = np.full((4, 2), Verdict.UNKNOWN)
    y[:2, BEACH] = y[2:, SEA] = [Verdict.YES, Verdict.NO]

    assert dense_slopes(y, 1 - np.eye(2))[SEA, BEACH] > 0.05


def test_a_verdict_counts_as_far_as_it_was_unexpected():
    verdicts = np.array([Verdict.YES, Verdict.YES, Verdict.NO, Verdict.UNKNOWN])

    found = surprises(verdicts, np.array([0.25, 1.5, 0.75, 0.75]))

    np.testing.assert_allclose(found, [0.75, 0, -0.75, 0])
