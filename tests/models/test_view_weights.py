import numpy as np
import pytest

from annotool.models import OptimalGraph
from annotool.models.metrics import mean_average_precision
from tests.models.scenes import SCENES

RANDOM = np.random.default_rng(1)
UNRELATED = RANDOM.normal(size=(8, 40))[RANDOM.integers(8, size=400)] + RANDOM.normal(
    size=(400, 40)
)


def alpha(views, y):
    return OptimalGraph(graph_strength=0).fit(views, y).alpha_


@pytest.mark.parametrize("only_yeses", [False, True])
@pytest.mark.parametrize("useless", [UNRELATED, RANDOM.normal(size=(400, 40))])
def test_weight_of_a_useless_view_falls_as_labels_come_in(useless, only_yeses):
    labels = [SCENES.labels(count) for count in (0, 40, 360)]
    if only_yeses:
        labels = [np.where(y == 1, 1, -1) for y in labels]

    none, few, many = (alpha([SCENES.views[0], useless], y)[1] for y in labels)

    assert none > 2 * few >= 2 * many
    assert many < 0.03


def test_five_views_of_noise_get_no_weight_and_cost_nothing():
    noise = [RANDOM.normal(size=(400, width)) for width in (2, 10, 40, 100, 500)]

    clean, noisy = (
        OptimalGraph().fit(SCENES.views + extra, SCENES.labels(300)) for extra in ([], noise)
    )

    assert noisy.alpha_[2:].sum() < 0.05
    assert noisy.alpha_.sum() == pytest.approx(1)
    assert SCENES.precision(noisy, 300) > SCENES.precision(clean, 300) - 0.01


def test_a_narrow_view_that_alone_knows_a_tag_is_found():
    days = RANDOM.random(400)
    times = np.column_stack(
        [wave(k * np.pi * days) for wave in (np.sin, np.cos) for k in (1, 2, 4)]
    )
    event = np.abs(days - 0.4) < 0.1
    y = np.column_stack([SCENES.labels(60), np.where(np.arange(400) < 60, event, -1)])

    model = OptimalGraph().fit([*SCENES.views, times], y)

    assert np.mean(model.predict()[60:, 4] == event[60:]) > 0.92


def test_one_or_two_yeses_hardly_move_the_weights():
    views, y = [*SCENES.views, UNRELATED], SCENES.labels(0)
    before = alpha(views, y)
    y[[0, 6], 0] = 1

    assert np.abs(alpha(views, y) - before).max() < 0.02


def test_three_photos_in_a_new_folder_do_not_set_the_weight_of_folders():
    folders = np.eye(8)[np.where(np.arange(400) < 390, 0, 1)]
    y = np.full((400, 24), -1, np.int8)
    for tag in range(24):
        # A review of the likeliest photos brings many yeses and hardly a no.
        having = SCENES.truth[:390, tag % 4]
        y[np.flatnonzero(having)[tag : tag + 36], tag] = 1
        y[390 + tag if tag < 3 else np.flatnonzero(having)[-tag], tag] = 0

    model = OptimalGraph().fit([*SCENES.views, folders], y)

    assert model.alpha_[2] < 1.5 * model.geometry_.prior[2]


def test_a_view_that_no_labelled_photo_has_leaves_the_scores_alone():
    late = np.where(np.arange(400)[:, None] < 200, np.nan, SCENES.views[1])

    alone, beside = (
        OptimalGraph().fit([SCENES.views[0], *extra], SCENES.labels(100)) for extra in ([], [late])
    )

    assert beside.alpha_[1] == 0
    assert np.abs(beside.predict_proba() - alone.predict_proba()).max() < 0.05


def test_useless_wide_views_cost_little_beside_narrow_ones():
    random = np.random.default_rng(0)
    causes = random.normal(size=(1000, 12))
    truth = causes @ random.normal(size=(12, 10)) > 3
    narrow = [
        causes @ random.normal(size=(12, width)) + 4 * random.normal(size=(1000, width))
        for width in (20, 37, 59)
    ]
    useless = [random.normal(size=(1000, 30)) @ random.normal(size=(30, 110)) for _ in range(5)]
    y = np.where(np.arange(1000)[:, None] < 100, truth, -1)

    clean, cluttered = (OptimalGraph().fit(narrow + extra, y) for extra in ([], useless))

    precisions = [
        mean_average_precision(truth[100:], m.predict_proba()[100:]) for m in (clean, cluttered)
    ]
    assert cluttered.geometry_.prior[:3].sum() < 0.4
    assert cluttered.alpha_[:3].sum() > 0.9
    assert precisions[1] > precisions[0] - 0.005
