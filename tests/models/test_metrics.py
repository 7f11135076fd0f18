import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score

from annotool.models import metrics


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    truth = rng.choice([-1, 0, 1], size=(200, 4), p=[0.2, 0.6, 0.2])
    return truth, np.round(rng.random(truth.shape) + 0.3 * (truth == 1), 1)


def test_average_precision_agrees_with_scikit_learn_on_known_pairs_with_ties(problem):
    truth, scores = problem
    expected = [
        average_precision_score(t[t >= 0], s[t >= 0])
        for t, s in zip(truth.T, scores.T, strict=True)
    ]
    np.testing.assert_allclose(metrics.average_precisions(truth, scores), expected)


def test_f_score_agrees_with_scikit_learn_on_known_pairs(problem):
    truth, scores = problem
    expected = [
        f1_score(t[t >= 0], s[t >= 0] > 0.7) for t, s in zip(truth.T, scores.T, strict=True)
    ]
    np.testing.assert_allclose(metrics.f_scores(truth, scores > 0.7), expected)


def test_tag_without_a_yes_is_left_out_of_the_mean():
    truth = np.array([[True, False], [False, False]])
    assert metrics.mean_average_precision(truth, np.array([[0.1, 0.5], [0.9, 0.2]])) == 0.5


def test_curve_gives_precision_where_each_recall_is_reached():
    truth = np.array([[1], [0], [0], [1], [0]])
    curve = metrics.precision_recall_curves(truth, -np.arange(5.0)[:, None])[0]
    np.testing.assert_allclose(curve, [1.0] * 10 + [0.5] * 10)


def test_top_scores_count_a_tag_never_given_as_precision_zero():
    truth = np.array([[1, 0, 0], [0, 1, 0], [0, 1, 1]])
    scores = np.array([[9.0, 0, 0], [9, 0, 0], [0, 9, 0]])
    top = metrics.top_scores(truth, scores, count=1)
    assert (top.precision, top.recall, top.f1, top.recalled) == (0.5, 0.5, 0.5, 2)


def test_bands_hold_each_known_pair_once_and_include_certainty():
    truth = np.array([[1, 0, 1, 1, -1, 1]])
    bands = metrics.calibration_bands(truth, np.array([[0.5, 0.6, 0.7, 1.0, 0.95, 0.2]]))
    assert [(band.count, band.right) for band in bands] == [(2, 0.5), (1, 1.0), (1, 1.0)]
    assert bands[0].confidence == pytest.approx(0.55)
