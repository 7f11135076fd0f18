"""What goes on a review page: the likeliest photos, some doubtful ones, and a few by chance."""

from collections.abc import Callable

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.calibration import review_tuning as tuning

_CANDIDATES_PER_PLACE = 25


def choose_page(
    confidences: FloatArray,
    count: int,
    rows_of: Callable[[IntArray], FloatArray] | None,
    random: np.random.Generator,
) -> tuple[IntArray, FloatArray]:
    """Return up to `count` of these photos, and the chance that each had of being chosen.

    rows_of: gives some of the photos' features, as rows of about length 1, to vary long shots by.

    Some places are drawn by √(p (1 − p)), the best design for counting the yeses: the more, the
    likelier a draw is to meet one. Where pages of likely photos are waiting, more are drawn near
    p = ½. They would be seen anyway, and until then no answer says where the tag ends.
    """
    if len(confidences) <= count:
        return np.arange(len(confidences)), np.ones(len(confidences))
    variances = (confidences * (1 - confidences)).astype(float) + 1e-12
    beyond = np.argpartition(-confidences, count)[count:]
    met = np.average(confidences[beyond], weights=np.sqrt(variances[beyond]))
    least, most = tuning.DRAWN_SHARES
    least *= 1 + 2 * tuning.largeness(len(confidences))
    anywhere = float(np.clip(tuning.DRAWN_BY_YIELD * met, least, most))
    waiting = np.count_nonzero(confidences[beyond] >= 0.5) / max(count, 1)
    doubtful = tuning.DOUBTFUL_SHARE * min(waiting / tuning.PLENTY_OF_PAGES, 1)
    wanted = count * (anywhere + doubtful)
    drawn = round(wanted) if wanted >= 1 else int(random.random() < wanted)
    leaders = _leaders(confidences, count - drawn, rows_of)
    variances[leaders] = 0
    broad, narrow = np.sqrt(variances), variances**2
    weights = anywhere * broad / broad.sum() + doubtful * narrow / narrow.sum()
    # Sampling systematically down the ranking spreads the draws over it.
    order = np.argsort(-confidences)
    chances = _inclusion_chances(weights[order], drawn)
    places = np.searchsorted(np.cumsum(chances), random.uniform(1e-6, 1 - 1e-6) + np.arange(drawn))
    return np.r_[leaders, order[places]], np.r_[np.ones(len(leaders)), chances[places]]


def _leaders(
    confidences: FloatArray, count: int, rows_of: Callable[[IntArray], FloatArray] | None
) -> IntArray:
    """Return the likeliest photos. Each long shot is taken for a no, which lowers those like it."""
    size = min(_CANDIDATES_PER_PLACE * min(count, 100) + count, len(confidences) - 1)
    candidates = np.argpartition(-confidences, size)[: size + 1]
    candidates = candidates[np.lexsort((candidates, -confidences[candidates]))]
    likely = min(int(np.count_nonzero(confidences[candidates] >= 0.5)), count)
    if likely == count or rows_of is None:
        return candidates[:count]
    chosen, candidates = candidates[:likely].tolist(), candidates[likely:]
    priorities, rows = confidences[candidates].astype(float) + 1e-30, rows_of(candidates)
    for _ in range(count - likely):
        best = int(priorities.argmax())
        chosen.append(candidates[best])
        priorities *= 1 - (1 - confidences[candidates[best]]) * resemblance(rows, best) ** 2
        priorities[best] = -np.inf
    return np.array(chosen, int)


def resemblance(rows: FloatArray, photo: int) -> FloatArray:
    """Return how far an answer for one photo speaks for each: its cosine squared, below 1."""
    return np.asarray((rows @ rows[photo]).clip(0, 0.99) ** 2)


def _inclusion_chances(weights: FloatArray, count: int) -> FloatArray:
    """Return chances that sum to `count`, in proportion to the weights but 1 at most."""
    certain = np.zeros(len(weights), bool)
    while True:
        chances = weights * (count - certain.sum()) / max(weights[~certain].sum(), 1e-300)
        chances[certain] = 1
        if chances.max() <= 1:
            return np.asarray(chances)
        certain |= chances > 1
