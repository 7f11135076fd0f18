import numpy as np
import pytest

from annotool.models import Geometry, OptimalGraph
from annotool.models.linear import LinearRidge
from annotool.models.metrics import mean_average_precision
from tests.models.scenes import SCENES, Scenes

HARD = Scenes.draw(blur=4)
GEOMETRY = Geometry.of(HARD.views)
NONSENSE = 0.05 + 0.01 * np.random.default_rng(0).normal(size=(400, 4))
NAMES = NONSENSE + 0.03 * HARD.truth


def precision(count, names, **settings):
    model = OptimalGraph(**settings).fit(GEOMETRY, HARD.labels(count), name_scores=names)
    return HARD.precision(model, count)


@pytest.mark.parametrize("tags", [1, 2, 4])
def test_a_name_gives_suggestions_before_any_label(tags):
    model = OptimalGraph().fit(GEOMETRY, HARD.labels(0)[:, :tags], name_scores=NAMES[:, :tags])

    assert model.predict().any(axis=0).all()
    assert HARD.truth[:, :tags][model.predict()].mean() > 0.9


def test_the_views_correct_a_noisy_name_before_any_label():
    noisy = NONSENSE + 0.012 * SCENES.truth

    model = OptimalGraph(graph_strength=0).fit(SCENES.views, SCENES.labels(0), name_scores=noisy)

    assert SCENES.precision(model, 0) > mean_average_precision(SCENES.truth, noisy) + 0.1


@pytest.mark.parametrize("fitting_model", [None, LinearRidge()])
def test_good_names_help_and_nonsense_does_no_harm(fitting_model):
    without = precision(100, None, fitting_model=fitting_model)

    assert precision(100, NAMES, fitting_model=fitting_model) > without + 0.15
    assert precision(100, NONSENSE, fitting_model=fitting_model) > without - 0.01


def test_decisions_overrule_one_misleading_name_among_good_ones():
    names = np.column_stack([NAMES[:, :3], NONSENSE[:, 3]])
    model = OptimalGraph(graph_strength=0).fit(GEOMETRY, HARD.labels(0), name_scores=names)
    best = names.argmax(axis=0)
    assert model.explain(best[3], 3).name > model.explain(best[0], 0).name / 2

    model.update(range(4), HARD.labels(300))

    assert model.explain(best[3], 3).name < model.explain(best[0], 0).name / 4


def test_names_that_mean_nothing_end_without_weight():
    model = OptimalGraph().fit(GEOMETRY, HARD.labels(300), name_scores=NONSENSE)

    for tag, best in enumerate(NONSENSE.argmax(axis=0)):
        assert abs(model.explain(best, tag).name) < 0.05


def test_a_new_tag_brings_its_name_and_a_renamed_one_changes_it():
    model, blank = OptimalGraph().fit(GEOMETRY, HARD.labels(0)[:, :0]), HARD.labels(0)[:, :1]

    for tag in (0, 1):
        model.update([0], blank, name_scores=NAMES[:, [tag]])
        assert HARD.truth[model.predict()[:, 0], tag].mean() > 0.9


def test_photos_and_tags_may_lack_name_scores():
    names = NAMES.copy()
    names[:100], names[:, 0] = np.nan, np.nan

    model = OptimalGraph().fit(GEOMETRY, HARD.labels(0), name_scores=names)

    assert np.isfinite(model.predict_proba()).all()
    assert list(model.predict().any(axis=0)) == [False, True, True, True]
    assert not model.predict()[:100].any()


def test_new_photos_are_scored_by_name_too():
    model = OptimalGraph().fit(GEOMETRY, HARD.labels(0), name_scores=NAMES)

    again = model.predict_proba(HARD.views, name_scores=NAMES)

    assert np.abs(again - model.predict_proba()).mean() < 0.02


@pytest.mark.parametrize("done", [0, 20])
def test_one_wrong_no_does_not_end_a_name_but_many_noes_do(done):
    y, names = HARD.labels(0)[:, :1], NAMES[:, :1]
    best = np.argsort(-names[:, 0])
    y[best[0]], y[np.flatnonzero(~HARD.truth[:, 0])[:done]] = 0, 0

    suggested = OptimalGraph().fit(GEOMETRY, y, name_scores=names).predict()[:, 0]
    assert suggested.sum() >= 5
    assert HARD.truth[suggested, 0].mean() > 0.9

    y[best[:40]] = 0
    assert not OptimalGraph().fit(GEOMETRY, y, name_scores=names).predict().any()


def test_a_long_run_of_yeses_does_not_end_the_name():
    scenes = Scenes.draw(2400, blur=5)
    names = scenes.truth[:, 2:3] + 0.5 * np.random.default_rng(0).normal(size=(2400, 1))
    y = scenes.labels(0)[:, :1]
    alone = OptimalGraph().fit(scenes.views, y, name_scores=names)
    first = np.argsort(-alone.confidences_[0])[:190]
    y[first, 0] = scenes.truth[first, 2]

    taught = OptimalGraph().fit(scenes.views, y, reviewed=y >= 0, name_scores=names)

    rest = np.where(y < 0, scenes.truth[:, 2:3], -1)
    before, after = (mean_average_precision(rest, m.predict_proba()) for m in (alone, taught))
    assert (y == 0).sum() < 5
    assert after > before - 0.02


def test_an_example_outweighs_a_name_that_it_does_not_fit():
    y, names = SCENES.labels(0)[:, :1], NONSENSE[:, :1] + 0.05 * SCENES.truth[:, 1:2]
    y[0] = 1

    confidences = OptimalGraph().fit(SCENES.views, y, name_scores=names).confidences_[0]

    assert SCENES.truth[np.argsort(-confidences)[:20], 0].mean() > 0.8
    assert confidences[SCENES.truth[:, 1]].max() < 0.5
