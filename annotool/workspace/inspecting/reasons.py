"""Why a photo gets a suggestion: the model's own terms, few enough to read."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.terms import Verdict
from annotool.workspace.learning.suggestions import Learned

DECIMALS = 3
PHOTOS_EACH_WAY = 4
_RELATED_TAGS = 4


@dataclass(frozen=True)
class Term:
    name: str
    value: float


@dataclass(frozen=True, eq=False)
class Reasons:
    """Values are rounded to `DECIMALS` in such a way that they still add up exactly.

    score: the sum of `views`, `tags` and `others`.
    views: what the tagged photos add, split by view.
    photos, photo_terms, other_photos: that sum again, split by photo, the strongest support first.
    """

    score: float
    confidence: float
    views: list[Term]
    tags: list[Term]
    others: list[Term]
    photos: IntArray
    photo_verdicts: IntArray
    photo_terms: FloatArray
    other_photos: float


def find_reasons(learned: Learned, photo: PhotoId, tag: TagId) -> Reasons:
    """Explain a pair that the model has seen."""
    why = learned.model.explain(photo, learned.columns[tag])
    vocabulary = learned.labels.vocabulary
    related = [
        Term(vocabulary[other].name, float(why.tag_terms[place]))
        for place in np.sort(np.argsort(-np.abs(why.tag_terms))[:_RELATED_TAGS])
        if (other := learned.tags[why.tags[place]]) in vocabulary
    ]
    others = [
        Term("Other tags", float(why.tag_terms.sum()) - sum(t.value for t in related)),
        Term("Its name", why.name),
        Term("Parts of the photo", why.regions),
        Term("Photo graph", why.graph),
        Term("Latest decisions", why.recent),
        Term("Starting level", why.base),
    ]
    views = [Term(*pair) for pair in zip(learned.views, why.view_terms.tolist(), strict=True)]
    values = iter(_rounded(np.array([term.value for term in views + related + others])).tolist())
    views, related, others = (
        [Term(term.name, value) for term in terms if (value := next(values))]
        for terms in (views, related, others)
    )

    # A model also takes some untagged photos as very weak noes. Those would explain nothing.
    labels, terms = learned.labels, why.photo_terms.round(DECIMALS)
    is_tagged = labels.done[why.photos] | np.isin(why.photos, labels.standing().photos)
    # Nor would a no that adds or a yes that takes away, which only offset their neighbours.
    verdicts = labels.confirmed(why.photos, tag)[:, 0]
    supporting = np.flatnonzero((verdicts == Verdict.YES) & (terms > 0))
    opposing = np.flatnonzero(is_tagged & (verdicts != Verdict.YES) & (terms < 0))
    shown = np.concatenate([supporting[:PHOTOS_EACH_WAY], opposing[-PHOTOS_EACH_WAY:]])
    return Reasons(
        score=sum(term.value for term in views + related + others),
        confidence=why.confidence,
        views=views,
        tags=related,
        others=others,
        photos=why.photos[shown],
        photo_verdicts=verdicts[shown],
        photo_terms=terms[shown],
        other_photos=sum(term.value for term in views) - float(terms[shown].sum()),
    )


def _rounded(values: FloatArray) -> FloatArray:
    """Round the running total rather than each value, so that the errors do not pile up."""
    return np.diff(np.cumsum(values, dtype=float).round(DECIMALS), prepend=0).round(DECIMALS)
