import numpy as np
import pytest

from annotool.models import Geometry, OptimalGraph
from tests.models.scenes import SCENES, Scenes

HARD = Scenes.draw(2400, blur=3)
GEOMETRY = Geometry.of(HARD.views)


def worst_band(model, y):
    confidences, truth = model.predict_proba()[y < 0], HARD.truth[y < 0]
    bands = np.digitize(confidences, [0.2, 0.5, 0.7, 0.9])
    return max(abs(np.mean((truth - confidences)[bands == band])) for band in set(bands))


def test_confidences_come_true_as_often_as_they_say():
    y = HARD.labels(300)

    assert worst_band(OptimalGraph().fit(GEOMETRY, y), y) < 0.06


def test_confidences_stay_honest_when_the_labels_come_from_reviewing():
    y, reviewed = HARD.labels(12), np.zeros(HARD.truth.shape, bool)
    model, tags = OptimalGraph().fit(GEOMETRY, y), np.arange(4)
    for _ in range(3):
        page = np.argsort(-model.predict_proba() * (y < 0), axis=0)[:20]
        y[page, tags], reviewed[page, tags] = HARD.truth[page, tags], True
        model.update(tags, y, reviewed=reviewed)

    assert worst_band(OptimalGraph().fit(GEOMETRY, y, reviewed=reviewed), y) < 0.1


def test_confidences_keep_the_order_of_the_scores_even_when_sure():
    easy = Scenes.draw(blur=0.7)
    model = OptimalGraph().fit(easy.views, easy.labels(200))

    for scores, confidences in zip(model.decision_function().T, model.confidences_, strict=True):
        assert confidences.dtype == np.float32
        assert 0 < confidences.min() < confidences.max() < 1
        assert np.all(np.diff(confidences[np.argsort(scores)]) > -1e-6)
        assert len(set(confidences)) > 390


def test_copies_are_held_out_together():
    marks = np.random.default_rng(0).random(100) < 0.5
    views = [np.repeat(view[:100], 3, axis=0) for view in SCENES.views]

    known = OptimalGraph().fit(views, np.repeat(marks, 3)[:, None].astype(int)).held_out_[0]

    assert known.confidences[known.yes].mean() == pytest.approx(
        known.confidences[~known.yes].mean(), abs=0.1
    )


def test_a_tag_is_calibrated_once_it_has_enough_yeses_and_noes():
    y = SCENES.labels(60)
    y[12:, 0] = -1
    y[y[:, 1] == 0, 1] = -1

    assert list(OptimalGraph().fit(SCENES.views, y).calibrated_) == [False, False, True, True]


def test_what_a_keyword_list_leaves_out_is_still_suggested():
    listed = np.arange(400) < 300
    given = SCENES.truth & listed[:, None] & (np.random.default_rng(0).random((400, 4)) < 0.7)

    suggested = OptimalGraph().fit(SCENES.views, np.where(given, 1, -1), listed=listed).predict()

    assert suggested[:300][(SCENES.truth & ~given)[:300]].mean() > 0.6
    assert suggested[:300][~SCENES.truth[:300]].mean() < 0.05


def test_a_few_yeses_do_not_vouch_for_much_of_the_collection():
    y = HARD.labels(0)[:, 2:3]
    y[np.flatnonzero(HARD.truth[:, 2])[:15]] = 1

    suggested = OptimalGraph().fit(GEOMETRY, y, reviewed=y == 1).predict()

    assert 12 <= suggested[y < 0].sum() <= 300
