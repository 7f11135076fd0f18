"""What both estimators promise."""

import copy
import doctest
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from annotool.errors import AnnotoolError, Cancelled
from annotool.models import Geometry, OptimalGraph, SemanticContext
from annotool.models.metrics import mean_average_precision
from tests.models.scenes import SCENES, Scenes

GEOMETRY = Geometry.of(SCENES.views)
VIEW = SCENES.views[0]


@pytest.fixture(params=[OptimalGraph, SemanticContext])
def estimator(request):
    return request.param


@pytest.mark.parametrize("by_update", [False, True])
def test_one_yes_brings_its_look_alikes_and_other_tags_stay_silent(estimator, by_update):
    y = SCENES.labels(0)
    model = estimator().fit(GEOMETRY, y)
    y[0, 0] = 1

    suggested = (model.update([0], y[:, :1]) if by_update else model.fit(GEOMETRY, y)).predict()

    assert suggested[1:, 0].sum() >= 5
    assert SCENES.truth[suggested[:, 0], 0].mean() > 3 * SCENES.truth[:, 0].mean()
    assert not suggested[:, 1:].any()


def test_a_rejection_lowers_the_look_alikes_and_undoing_it_leaves_no_trace(estimator):
    y = SCENES.labels(24)
    model = estimator().fit(GEOMETRY, y)
    before = model.predict_proba()
    alike = GEOMETRY.view_neighbours(60, 0, 5)[0]

    y[60, 0] = 0
    after = copy.copy(model).update([0], y[:, :1])
    assert after.predict_proba()[alike, 0].mean() < before[alike, 0].mean() - 0.02
    assert_array_equal(model.predict_proba(), before)

    y[60, 0] = -1
    assert_allclose(after.update([0], y[:, :1]).predict_proba(), before, atol=1e-3)


def test_many_updates_end_near_a_refit(estimator):
    model = estimator().fit(GEOMETRY, SCENES.labels(12))
    for count in range(20, 121, 20):
        model.update(range(4), SCENES.labels(count))

    refit = estimator().fit(GEOMETRY, SCENES.labels(120))

    assert SCENES.precision(model, 120) > SCENES.precision(refit, 120) - 0.01
    assert np.abs(model.predict_proba() - refit.predict_proba())[120:].mean() < 0.07
    assert_array_equal(model.held_out_[0].photos, np.arange(120))


def test_marking_done_updates_many_tags_as_it_does_each_alone():
    truth = np.random.default_rng(0).random((400, 30)) < 0.2
    y = np.where(np.arange(400)[:, None] < 40, truth, -1)
    together = OptimalGraph().fit(GEOMETRY, y)
    singly = copy.copy(together)
    y[50:53] = truth[50:53]

    together.update(range(30), y)
    for tag in range(30):
        singly.update([tag], y[:, [tag]])

    assert_allclose(together.predict_proba(), singly.predict_proba(), atol=2e-3)


def test_labels_can_be_withdrawn_and_tags_added_after_the_fit(estimator):
    model = estimator().fit(GEOMETRY, SCENES.labels(60)[:, :3])

    model.update([0, 3], np.column_stack([SCENES.labels(0)[:, 0], SCENES.labels(30)[:, 3]]))

    assert not model.predict()[:, 0].any()
    assert mean_average_precision(SCENES.truth[:, 3:], model.predict_proba()[:, 3:]) > 0.85


def test_accepting_a_tag_raises_its_companion_on_that_photo(estimator):
    marks = np.random.default_rng(0).random(400) < 0.3
    y = np.where(np.arange(400)[:, None] < 200, marks[:, None], [-1, -1])
    model = estimator().fit(GEOMETRY, y)
    before = model.confidences_[1]
    y[300, 0] = 1

    model.update([0], y[:, :1])

    assert list(np.flatnonzero(np.abs(model.confidences_[1] - before) > 1e-4)) == [300]
    assert model.confidences_[1][300] > before[300] + 0.05
    assert list(model.explain(300, 1).tags) == [0]


def test_explanation_adds_up_to_the_score(estimator):
    y, names = SCENES.labels(40), SCENES.truth + np.random.default_rng(0).normal(size=(400, 4))
    drafts = []
    model = estimator().fit(GEOMETRY, y[:, :3], name_scores=names[:, :3], early=drafts.append)
    y[90, [0, 3]] = 1
    updated = copy.copy(model).update([0, 3], y[:, [0, 3]], name_scores=names[:, [0, 3]])

    for each in (*drafts, model, updated):
        for tag, scores in enumerate(each.decision_function().T):
            why = each.explain(90, tag)
            fixed = why.base + why.name + why.graph + why.recent + why.tag_terms.sum()
            assert fixed + why.photo_terms.sum() == pytest.approx(scores[90], abs=1e-4)
            assert fixed + why.view_terms.sum() == pytest.approx(scores[90], abs=1e-4)
    assert SCENES.truth[model.explain(90, 0).photos[:2], 0].all()


def test_without_a_graph_the_fitting_models_terms_are_the_whole_score(estimator):
    model = estimator(graph_strength=0).fit(GEOMETRY, SCENES.labels(40))

    why = model.explain(90, 0)

    assert why.base + why.photo_terms.sum() == pytest.approx(why.score, abs=1e-4)


def test_new_photos_are_scored_about_as_well_as_by_a_refit(estimator):
    y = SCENES.labels(18)
    model = estimator().fit([view[:300] for view in SCENES.views], y[:300])

    new = model.predict_proba([view[300:] for view in SCENES.views])

    refit = estimator().fit(GEOMETRY, y)
    assert mean_average_precision(SCENES.truth[300:], new) > SCENES.precision(refit, 300) - 0.02
    assert np.abs(new - refit.predict_proba()[300:]).mean() < 0.05


def test_fit_depends_neither_on_the_past_nor_on_the_order_of_the_tags(estimator):
    y = SCENES.labels(30)
    used = estimator().fit(GEOMETRY, SCENES.labels(90)).update(range(4), y)

    fresh = estimator().fit(SCENES.views, y).predict_proba()

    assert_array_equal(used.fit(GEOMETRY, y).predict_proba(), fresh)
    assert_allclose(
        estimator().fit(GEOMETRY, y[:, ::-1]).predict_proba()[:, ::-1], fresh, atol=2e-3
    )


def test_draft_is_usable_and_stays_as_it_was(estimator):
    drafts = []

    model = estimator().fit(GEOMETRY, SCENES.labels(40), early=drafts.append)

    assert drafts[0].graph_.nnz == 0 < model.graph_.nnz
    assert SCENES.precision(drafts[0].update(range(4), SCENES.labels(50)), 50) > 0.85
    assert_allclose(
        drafts[0].predict_proba(SCENES.views)[50:], drafts[0].predict_proba()[50:], atol=1e-3
    )


def test_a_cancelled_refit_leaves_the_model_as_it_was(estimator):
    def cancel(stage, done, total):
        if stage == "Working out confidences":
            raise Cancelled

    model = estimator().fit(GEOMETRY, SCENES.labels(9))
    before = model.predict_proba(), model.predict_proba(SCENES.views)

    with pytest.raises(Cancelled):
        model.fit([VIEW[:50]], SCENES.labels(20)[:50, :2], report=cancel)

    assert_array_equal((model.predict_proba(), model.predict_proba(SCENES.views)), before)


def test_random_state_chooses_the_samples(estimator):
    first, again, other = (
        estimator(random_state=seed).fit(GEOMETRY, SCENES.labels(30)) for seed in (1, 1, 2)
    )

    assert_array_equal(first.predict_proba(), again.predict_proba())
    assert 0 < np.abs(first.predict_proba() - other.predict_proba()).mean() < 0.05


def test_the_docstring_example_runs(estimator):
    outcome = doctest.testmod(sys.modules[estimator.__module__])

    assert outcome.attempted and not outcome.failed


def test_some_rows_of_the_confidences_are_those_of_the_whole(estimator):
    model = estimator().fit(GEOMETRY, SCENES.labels(30)).update([1], SCENES.labels(50)[:, [1]])

    rows = model.confidences_.at(np.array([90, 35]), [3, 1])

    assert_allclose(rows, np.array([*model.confidences_]).T[[90, 35]][:, [3, 1]], atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("view", "y"),
    [
        (VIEW[:1], [[1]]),
        (VIEW[:2], [[1], [-1]]),
        (VIEW[:2], [[1], [0]]),
        (VIEW[:5], np.zeros((5, 0), int)),
        (VIEW[:5], [[0]] * 5),
        (np.ones((30, 5)), [[1], [0]] + [[-1]] * 28),
        (np.full((9, 5), np.nan), [[1], [0]] + [[-1]] * 7),
        (np.tile(VIEW[:2], (30, 1)), [[1], [0]] * 20 + [[-1]] * 20),
    ],
)
def test_tiny_and_featureless_collections_give_finite_confidences(estimator, view, y):
    y = np.array(y)
    model = estimator().fit([view], y, early=lambda draft: None).update(range(y.shape[1]), y)

    for confidences in (model.predict_proba(), model.predict_proba([view])):
        assert confidences.shape == y.shape
        assert np.all((confidences > 0) & (confidences < 1))


def test_a_tag_on_every_photo_is_suggested_everywhere(estimator):
    y = SCENES.labels(60)
    y[:60, 0] = 1

    assert estimator().fit(GEOMETRY, y).predict()[:, 0].mean() > 0.99


def test_a_part_of_the_graph_without_labels_gets_no_suggestions(estimator):
    apart = Scenes.draw(blur=0.1)
    y = apart.labels(2)[:, :1]

    model = estimator().fit(apart.views, y)

    assert_array_equal(model.confidences_[0] > 0.5, apart.truth[:, 0])
    assert not model.predict()[~apart.truth[:, 0]].any()


def test_photos_are_scored_from_the_views_that_have_them(estimator):
    views = [view.copy() for view in SCENES.views]
    views[0][::5], views[1][1::5], views[1][395] = np.nan, np.nan, np.nan

    model = estimator().fit(views, SCENES.labels(60))

    assert SCENES.precision(model, 60) > 0.9
    assert model.predict_proba()[395].max() < 0.5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": SCENES.labels(9)[:9]}, "shape"),
        ({"y": SCENES.labels(9)[:, 0]}, "shape"),
        ({"y": 2 * SCENES.labels(9)}, "integers"),
        ({"y": SCENES.labels(9) / 2}, "integers"),
        ({"listed": np.ones(3, bool)}, "listed"),
        ({"reviewed": np.ones(400, bool)}, "reviewed"),
        ({"name_scores": np.ones((400, 3))}, "name scores"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(arguments, cause):
    with pytest.raises(AnnotoolError, match=cause):
        OptimalGraph().fit(GEOMETRY, **{"y": SCENES.labels(9), **arguments})


@pytest.mark.parametrize("tags", [[5], [-1], [0, 1], [0, 0]])
def test_update_refuses_tags_that_do_not_match_its_columns(tags):
    model = OptimalGraph(graph_strength=0).fit(GEOMETRY, SCENES.labels(9))

    with pytest.raises(AnnotoolError, match="one column for each tag"):
        model.update(tags, SCENES.labels(9)[:, :1])


def test_trusted_labels_are_followed_more_closely(estimator):
    y = SCENES.labels(100)
    y[1, 0] = 1
    again = [view[1:2] for view in SCENES.views]

    doubting, trusting = (estimator(trust_labels=trust).fit(GEOMETRY, y) for trust in (False, True))

    assert doubting.explain(1, 0).score < trusting.explain(1, 0).score == pytest.approx(1)
    assert doubting.decision_function(again)[0, 0] + 0.1 < trusting.decision_function(again)[0, 0]


def test_scikit_learn_can_clone_an_estimator(estimator):
    fitted = estimator().set_params(neighbours=5).fit(GEOMETRY, SCENES.labels(9).tolist())

    twin = clone(fitted)

    assert twin.neighbours == 5
    check_is_fitted(fitted)
    with pytest.raises(NotFittedError):
        twin.predict()
