import numpy as np
import pytest
from scipy.special import expit

from annotool.models.calibration.recalibration import Recalibration
from annotool.models.calibration.remaining import AnsweredPage, Histogram, PastPage, Remaining
from annotool.models.calibration.spot_checks import count_mistakes
from annotool.models.inspection.page_choice import choose_page


def reviewed(random, size, level, error, pages):
    """Review with a model whose log-odds are off by `error`. Return the estimate and the rest."""
    true_odds = level + 2 * random.normal(size=size)
    yes, odds = random.random(size) < expit(true_odds), (true_odds + error) / 1.3
    undecided, answered, line = np.ones(size, bool), [], Recalibration()
    for _ in range(pages):
        photos = np.flatnonzero(undecided)
        shown = photos[choose_page(line.apply(expit(odds[photos])), 24, None, random)[0]]
        page = AnsweredPage(Histogram.of(odds[photos]), odds[shown], yes[shown])
        answered.append((page, yes[~undecided].sum()))
        undecided[shown] = False
        found = int(yes[~undecided].sum())
        past = [PastPage(page, found - before) for page, before in answered]
        remaining = Remaining.estimate(Histogram.of(odds[undecided]), past, found)
        line = remaining.recalibration
    return remaining, line.apply(expit(odds[undecided])), yes[undecided]


@pytest.mark.parametrize(
    ("size", "level", "widest"), [(2_000, -5.5, 12), (2_000, -1.5, 4), (20_000, -7, 40)]
)
def test_pages_correct_a_wrong_model_and_the_range_holds_the_truth(size, level, widest):
    random, held, widths, shown, right = np.random.default_rng(0), [], [], 0, 0
    for error in np.linspace(-2, 2, 12):
        remaining, confidences, yes = reviewed(random, size, level, error, pages=8)
        _, low, high = remaining.count()
        held.append(low <= yes.sum() <= high)
        widths.append((high + 3) / (low + 3))
        leading = np.argsort(-confidences)[:100]
        shown, right = shown + confidences[leading].mean() / 12, right + yes[leading].mean() / 12
    assert sum(held) >= 10 and np.median(widths) < widest
    assert shown == pytest.approx(right, abs=0.05)


def test_range_leaves_room_for_an_unmet_kind_until_noes_from_the_depths_rule_it_out():
    odds = np.r_[np.full(50, 3.0), np.full(100_000, -9.0)]
    page = AnsweredPage(Histogram.of(odds), odds[:24], np.ones(24, bool))
    unchecked, checked = (
        Remaining.estimate(Histogram.of(odds[24:]), [PastPage(page, 24)], 24, (0, noes))
        .count()
        .high
        for noes in (0, 50_000)
    )
    assert unchecked > 400 and unchecked > 2 * checked


def test_photos_are_drawn_as_often_as_their_stored_chance_says():
    random = np.random.default_rng(0)
    confidences = expit(2 * random.normal(size=150))
    times, stated = np.zeros(150), np.zeros(150)
    for _ in range(1_500):
        photos, chances = choose_page(confidences, 24, None, random)
        assert len(set(photos)) == 24
        times[photos] += 1 / 1_500
        stated[photos] = chances
    assert times == pytest.approx(stated, abs=0.05)
    assert 12 <= np.sum(stated == 1) < 24 and times.all()


def test_long_shots_are_varied_but_likely_photos_are_not_held_back():
    random = np.random.default_rng(0)
    rows = random.normal(size=(400, 64))
    rows[:100] += 2 * random.normal(size=64)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    in_series = np.arange(400) < 100

    def from_series(series, others):
        confidences = np.where(in_series, series, others)
        return in_series[choose_page(confidences, 24, rows.__getitem__, random)[0]].sum()

    assert from_series(0.06, 0.02) <= 4
    assert from_series(0.9, 0.02) >= 18


def test_spot_check_overrules_the_model_either_way():
    sure, unsure = np.full(500, 0.99), np.full(500, 0.55)
    _, low, high = count_mistakes(sure, sure[:20], np.arange(20) >= 6)
    assert 30 < low < 150 < high
    assert count_mistakes(unsure, unsure[:20], np.ones(20, bool)).high < 120


def test_recalibration_keeps_the_order_and_can_be_undone():
    odds, line = np.linspace(-12, 7, 500, dtype=np.float32), Recalibration(2.5, -1.0)
    confidences = line.apply(expit(odds))
    assert (np.diff(confidences) >= 0).all() and confidences.max() < 1
    assert line.model_log_odds(confidences) == pytest.approx(odds, abs=0.02)
