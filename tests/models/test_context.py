from dataclasses import replace

import numpy as np
import pytest

from annotool.models import SemanticContext
from annotool.models.metrics import mean_average_precision
from annotool.models.svm import SupportVectors
from annotool.models.tagprop import TagProp
from annotool.terms import Verdict

RNG = np.random.default_rng(0)
SCENES = np.arange(400) % 4
VIEW = RNG.normal(size=(4, 30))[SCENES] + 2 * RNG.normal(size=(400, 30))
TRUTH = SCENES[:, None] == np.arange(4)


def unknown(photos, tags):
    return np.full((photos, tags), Verdict.UNKNOWN)


def tagged(count):
    y = unknown(400, 4)
    y[:count] = TRUTH[:count]
    return y


def precision(model, count):
    scores = model.fit([VIEW], tagged(count)).decision_function()
    return mean_average_precision(TRUTH[count:], scores[count:])


@pytest.mark.parametrize("start", [None, SupportVectors(), TagProp()])
def test_exemplars_improve_on_their_start_while_labels_are_few(start):
    model = SemanticContext(fitting_model=start)

    assert precision(model, 8) > precision(replace(model, graph_strength=0), 8) + 0.02


def test_printed_rules_score_from_exemplars_alone():
    model = SemanticContext(exemplars=12, reconstruction_ridge=0, graph_strength=np.inf)
    y = unknown(400, 20)
    y[:40] = np.random.default_rng(0).integers(2, size=(40, 20))

    scores = model.fit([VIEW], y).decision_function()[40:]

    assert np.linalg.matrix_rank(scores, tol=1e-4) <= 12


def test_alternation_never_raises_the_objective():
    values = SemanticContext(semantic_weight=5).fit([VIEW], tagged(20)).objective_

    assert values[-1] < values[0]
    assert np.diff(values).max() <= 1e-6 * abs(values[0])


def test_concept_graph_links_tags_never_given_together_and_moves_after_feedback():
    sun, sunset, forest = range(3)
    y = unknown(400, 3)
    y[[0, 4, 8, 12], sun] = y[[16, 20, 24, 28], sunset] = y[[1, 5, 9, 13], forest] = Verdict.YES

    before = SemanticContext().fit([VIEW], y).concept_graph_
    y[np.arange(32, 112, 4), sunset] = Verdict.NO
    y[np.arange(33, 113, 4), sunset] = Verdict.YES
    after = SemanticContext().fit([VIEW], y).concept_graph_

    assert not before.cooccurrence.any() and not after.cooccurrence.any()
    assert before.weights[sun, sunset] > 0.01
    assert before.weights[forest, sunset] == 0
    assert after.weights[forest, sunset] > after.weights[sun, sunset]


def test_tags_without_labels_are_linked_to_nothing():
    y = np.hstack([tagged(20), unknown(400, 2)])

    assert not SemanticContext().fit([VIEW], y).concept_graph_.weights[4:].any()


@pytest.mark.parametrize(
    "view",
    [VIEW[:1], VIEW[:2], np.ones((30, 5)), np.where(SCENES[:, None] == 3, np.nan, VIEW)],
    ids=["one photo", "two photos", "identical photos", "missing rows"],
)
@pytest.mark.parametrize("tags", [0, 1, 3])
@pytest.mark.parametrize("yeses", [0, 1, 400])
def test_degenerate_collections_give_finite_scores(view, tags, yeses):
    y = unknown(len(view), tags)
    y[:yeses] = Verdict.YES

    model = SemanticContext().fit([view], y)

    assert np.isfinite(model.decision_function()).all()
    assert np.isfinite(model.concept_graph_.weights).all()


def test_one_yes_ranks_its_own_scene_first():
    y = unknown(400, 1)
    y[0] = Verdict.YES

    scores = SemanticContext().fit([VIEW], y).decision_function()

    assert mean_average_precision(TRUTH[1:, :1], scores[1:]) > 2 * TRUTH.mean()


def test_trusted_labels_keep_their_verdicts():
    scores = SemanticContext(trust_labels=True).fit([VIEW], tagged(20)).decision_function()

    np.testing.assert_allclose(scores[:20], TRUTH[:20], atol=1e-6)


def test_exemplars_count_for_less_as_labels_come_in():
    few, many = (SemanticContext().fit([VIEW], tagged(n)).graph_strength_ for n in (8, 200))

    assert few > 5 * many > 0


def test_rescaling_a_view_keeps_the_exemplars_and_the_confidences():
    plain, rescaled = (SemanticContext().fit([VIEW * scale], tagged(20)) for scale in (1, 1 / 777))

    assert set(plain.graph_.indices) == set(rescaled.graph_.indices)
    np.testing.assert_allclose(plain.predict_proba(), rescaled.predict_proba(), atol=1e-3)
