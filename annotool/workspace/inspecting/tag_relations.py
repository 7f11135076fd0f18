"""What the photos say of pairs of tags: one tag under two names, one inside another, or rivals."""

import numpy as np
from scipy import sparse
from scipy.stats import beta

from annotool.arrays import FloatArray, IntArray

_FEWEST_PHOTOS = 3
_MOST_OVERLAP = 0.1
_LEAST_LIKENESS = 0.3
_LEAST_CONTAINED = 0.8
_MOST_SHARE_OF_A_PARENT = 0.7
_LEAST_MISSED_MEETINGS = 5
"""Rivals would have met on this many photos by chance."""


def likeness(yes: sparse.csr_array, rows: FloatArray, concept_weights: FloatArray) -> FloatArray:
    """Return, from 0 to 1, how hard it is to tell each two tags apart: shape (tags, tags).

    yes: shape (photos, tags). rows: the same photos' features, centred.

    It is the product of the cosine of the tags' mean photos; the cosine of their links in the
    concept graph; 1 / F, for the F statistic of the difference of the means, which is about 1 for
    two halves of one tag; and n / (n + 5), for the harmonic mean n of their photos.
    """
    counts = np.maximum(yes.sum(axis=0), 1)
    means = (yes.T @ rows) / counts[:, None]
    products = means @ means.T
    squares = np.diag(products)
    spreads = (yes.T @ np.einsum("ij,ij->i", rows, rows)) / counts - squares
    errors = spreads / np.maximum(counts - 1, 1)
    f = (squares[:, None] + squares - 2 * products) / np.maximum(errors[:, None] + errors, 1e-9)
    links = np.sqrt(concept_weights)
    # A faint link that all tags share, so that two without any count as alike.
    company = _cosines(links @ links.T + 0.01)
    n = 2 / (1 / counts[:, None] + 1 / counts)
    return np.asarray(_cosines(products).clip(0) * company / np.maximum(f, 1) * n / (n + 5))


def _cosines(products: FloatArray) -> FloatArray:
    lengths = np.sqrt(np.maximum(np.diag(products), 1e-12))
    return np.asarray(products / lengths / lengths[:, None])


def synonym_scores(pair_counts: FloatArray, alike: FloatArray) -> FloatArray:
    """Score the pairs that seem one tag: alike and seldom given together, or never given apart.

    pair_counts: the photos with both tags, and on the diagonal with each. Other pairs score 0.
    """
    uses = np.diag(pair_counts)
    fewer, more = np.minimum.outer(uses, uses), np.maximum.outer(uses, uses)
    is_split = (pair_counts <= _MOST_OVERLAP * fewer) & (alike >= _LEAST_LIKENESS)
    # Tags that always come together may also be two things that do, so they rank last.
    is_doubled = (pair_counts >= 0.97 * more) & (fewer >= 10)
    scores = np.where(is_split, alike, is_doubled * _LEAST_LIKENESS * fewer / (fewer + 5))
    return np.asarray(np.triu(scores * (fewer >= _FEWEST_PHOTOS), 1))


def nesting_scores(pair_counts: FloatArray, tagged: int) -> FloatArray:
    """Score each (narrower, broader) pair of which the first hardly comes without the second.

    The score rises steeply with a lower bound on that share. It also rises with how much of the
    broader tag the narrower is, which is more for a kind of thing than for a thing in a setting.
    A tag that most of the `tagged` photos have would contain the others by chance.
    """
    uses = np.diag(pair_counts)
    pairs = (pair_counts >= 0.9 * uses[:, None]) & (uses >= 1.2 * uses[:, None]) & (pair_counts > 0)
    pairs &= uses <= _MOST_SHARE_OF_A_PARENT * tagged
    narrow, broad = np.nonzero(pairs)
    both = pair_counts[narrow, broad]
    contained = beta.ppf(0.2, both + 0.5, uses[narrow] - both + 0.5)
    scores = np.zeros(pair_counts.shape)
    scores[pairs] = contained**4 * (contained >= _LEAST_CONTAINED) * np.sqrt(both / uses[broad])
    return scores


def rivals(pair_counts: FloatArray, tagged: int, among: IntArray) -> IntArray:
    """Return tags, chosen greedily by use, of which no two were ever given together.

    tagged: the photos on which they could have met.
    """
    uses = np.diag(pair_counts)
    chosen: list[int] = []
    for tag in among[np.argsort(-uses[among], kind="stable")].tolist():
        by_chance = uses[tag] * uses[chosen].sum() / max(tagged, 1)
        if not chosen or (
            not pair_counts[tag, chosen].any() and by_chance >= _LEAST_MISSED_MEETINGS
        ):
            chosen.append(tag)
    return np.array(chosen, int)
