import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

from annotool.models import OptimalGraph
from annotool.models.linear import FastTag, LinearRidge
from annotool.models.svm import SupportVectors
from annotool.models.tagprop import DOUBT, TagProp
from annotool.terms import Verdict

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 40, 6)) / 6**0.5
Y = (X[:, :3].T + 0.3 * RNG.normal(size=(3, 40)) > 0).astype(float)
ALL_KNOWN = np.ones_like(Y)
MODELS = [LinearRidge(), FastTag(), SupportVectors(), TagProp(), Ridge(), KNeighborsRegressor(1)]


def scores_of(model, y=Y, weights=ALL_KNOWN, x=X, new=NEW):
    return model.fit(x, y.T, weights.T).predict(new).T


def test_linear_ridge_is_the_papers_closed_form():
    centring = np.eye(40) - 1 / 40
    slopes = np.linalg.solve(X.T @ centring @ X + 0.7 * np.eye(6), X.T @ centring @ Y.T)
    intercepts = (Y.T - X @ slopes).mean(axis=0)

    scores = scores_of(LinearRidge(0.7))

    np.testing.assert_allclose(scores.T, NEW @ slopes + intercepts, atol=1e-5)


def test_fasttag_is_where_its_two_steps_settle():
    pairs, ridge, enrich = Y @ Y.T, LinearRidge(0.3), np.eye(3)
    corrupted = 0.64 * pairs + 0.16 * np.diag(np.diag(pairs))
    for _ in range(60):
        fitted = scores_of(ridge, enrich @ Y, new=X)
        enrich = (2 * 0.8 * pairs + fitted @ Y.T) @ np.linalg.inv(2 * corrupted + pairs)

    scores = scores_of(FastTag(0.3, enrichment=2, dropout=0.2))

    np.testing.assert_allclose(scores, scores_of(ridge, enrich @ Y), atol=1e-4)


def test_svm_scores_are_the_margins_moved_to_zero_and_one():
    margins = SVC(C=3, gamma=0.5).fit(X, Y[1]).decision_function(NEW)

    scores = scores_of(SupportVectors())

    np.testing.assert_allclose(scores[1], (margins + 1) / 2, atol=2e-3)


def test_tagprop_votes_with_the_likeliest_sharpness():
    def likelihood(sharpness):
        shares = softmax(-sharpness * (cdist(X, X) + np.diag([np.inf] * 40)), axis=1)
        chances = DOUBT + (1 - 2 * DOUBT) * Y @ shares.T
        return np.log(chances[Y == 1]).mean() + np.log1p(-chances[Y == 0]).mean()

    best = max(np.geomspace(0.5, 50, 300), key=likelihood)

    scores = scores_of(TagProp())

    np.testing.assert_allclose(scores, Y @ softmax(-best * cdist(X, NEW), axis=0), atol=0.01)


@pytest.mark.parametrize("model", [LinearRidge(), SupportVectors()])
def test_unknown_pairs_teach_nothing(model):
    weights = ALL_KNOWN.copy()
    weights[0, 25:] = 0

    scores = scores_of(model, Y * weights, weights)

    np.testing.assert_allclose(
        scores[0], scores_of(model, Y[:, :25], weights[:, :25], X[:25])[0], 1e-4
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("tagged", [0, 1, 2, 20])
def test_any_number_of_labels_gives_finite_confidences(model, tagged):
    y = np.full((40, 5), Verdict.UNKNOWN)
    y[:tagged, :3] = Y.T[:tagged]
    y[:tagged, 3] = Verdict.YES

    assert np.isfinite(OptimalGraph(fitting_model=model).fit([X], y).predict_proba()).all()


def test_a_photos_own_weak_no_does_not_outvote_its_neighbours_in_tagprop():
    x, targets = np.array([[0.0], [0.1], [0.5], [9.0], [9.1]]), np.array([[1.0, 1, 0, 0, 0]])
    weights = np.array([[1, 1, 0.025, 1, 1]])

    assert scores_of(TagProp(), targets, weights, x, x)[0, 2] > 0.9


@pytest.mark.parametrize("model", [None, *MODELS])
def test_any_regressor_learns_and_survives_pickling(model):
    fitted = OptimalGraph(fitting_model=model).fit([X], Y.T.astype(int))

    scores = pickle.loads(pickle.dumps(fitted)).predict_proba([NEW])

    np.testing.assert_array_equal(scores, fitted.predict_proba([NEW]))
    assert np.corrcoef(scores[:, 0], NEW[:, 0])[0, 1] > 0.3


def test_a_fitting_models_settings_are_nested_parameters():
    model = OptimalGraph(fitting_model=LinearRidge()).set_params(fitting_model__penalty=2)

    assert clone(model).get_params()["fitting_model__penalty"] == 2
