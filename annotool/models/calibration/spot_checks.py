"""How many of a set of guesses are wrong, from a random sample of them."""

import numpy as np
from scipy.special import expit, logit, softmax

from annotool.arrays import BoolArray, FloatArray
from annotool.models.calibration.remaining import Count
from annotool.models.calibration.review_tuning import SLIP

_SHIFTS = np.linspace(-7, 5, 97)
_SHIFT_SPREAD = 1.2
_SAMPLES = 4_000


def count_mistakes(confidences: FloatArray, shown: FloatArray, yes: BoolArray) -> Count:
    """Estimate the noes among guesses with these confidences.

    shown, yes: the confidences and the answers of the spot check.

    The true log-odds are the shown ones plus a shift, whose prior is wide enough for the spot
    check to overrule the model.
    """
    if not len(confidences):
        return Count(0.0, 0, 0)

    def shifted(values: FloatArray) -> FloatArray:
        return np.asarray(expit(logit(values.clip(0.01, 0.99)) + _SHIFTS[:, None]))

    says_yes = SLIP + (1 - 2 * SLIP) * shifted(shown)
    likelihood = np.log(np.where(yes, says_yes, 1 - says_yes)).sum(axis=1)
    posterior = softmax(likelihood - 2.5 * np.log1p((_SHIFTS / _SHIFT_SPREAD) ** 2 / 4))
    typical = np.quantile(confidences, (np.arange(64) + 0.5) / 64)
    random = np.random.default_rng(0)
    shares = random.choice(1 - shifted(typical).mean(axis=1), _SAMPLES, p=posterior)
    counts = random.binomial(len(confidences), shares)
    low, high = np.quantile(counts, [0.05, 0.95], method="inverted_cdf")
    return Count(float(counts.mean()), int(low), int(high))
