import numpy as np
from scipy.special import expit

from annotool.models.quality import estimate_quality
from annotool.models.results import HeldOut


def collection(seed, count=4000):
    """Return confidences that are somewhat too high, and the truth."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-3, 3, count)
    return expit(log_odds + 0.5), rng.random(count) < expit(log_odds), rng


def estimate(confidences, truth, decided, groups=None):
    groups = np.arange(len(truth)) if groups is None else groups
    held_out = HeldOut(decided, truth[decided], confidences[decided])
    return estimate_quality(held_out, confidences, 0.5, groups)


def test_ranges_hold_the_truth_although_only_borderline_photos_were_decided():
    covered = []
    for seed in range(30):
        confidences, truth, _ = collection(seed)
        quality = estimate(confidences, truth, np.argsort(abs(confidences - 0.5))[:100])
        offered = confidences >= 0.5
        covered += [
            quality.precision.low < truth[offered].mean() < quality.precision.high,
            quality.recall.low < offered[truth].mean() < quality.recall.high,
        ]
        assert quality.precision.high - quality.precision.low < 0.35
    assert np.mean(covered) >= 0.8


def test_more_decisions_narrow_the_range():
    confidences, truth, _ = collection(0)
    few, many = (estimate(confidences, truth, np.arange(n)).precision for n in (30, 2000))
    assert many.high - many.low < (few.high - few.low) / 2


def test_copies_of_a_photo_change_nothing():
    confidences, truth, _ = collection(0, count=400)
    easy = int(np.argmax(confidences[:50] * truth[:50]))
    rows = np.append(np.arange(400), np.full(200, easy))
    decided = np.append(np.arange(50), np.arange(400, 500))
    plain = estimate(confidences, truth, np.arange(50))
    copied = estimate(confidences[rows], truth[rows], decided, groups=rows)
    np.testing.assert_allclose(
        [copied.precision.low, copied.recall.value, copied.missing],
        [plain.precision.low, plain.recall.value, plain.missing],
        rtol=1e-6,
    )
