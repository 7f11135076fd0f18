"""Which views find one tag."""

import numpy as np
from scipy.stats import rankdata

from annotool.catalog.vocabulary import TagId
from annotool.terms import Verdict
from annotool.workspace.learning.suggestions import Learned

FEWEST_YESES = 3
_MOST_PHOTOS = 1_000


def views_of_tag(learned: Learned, tag: TagId) -> dict[str, float]:
    """Return how often each view alone ranks a photo with the tag above another (the ROC area).

    A photo's score is its mean cosine to the yeses, other than itself and its near-duplicates.
    The result is empty while the tag has too few yeses.
    """
    geometry, random = learned.model.geometry_, np.random.default_rng(0)
    is_yes = learned.labels.confirmed(tags=tag)[: learned.photo_count, 0] == Verdict.YES
    yeses = np.flatnonzero(is_yes)
    yeses = yeses[np.unique(geometry.groups[yeses], return_index=True)[1]]
    yeses, others = (
        np.sort(random.permutation(photos)[:_MOST_PHOTOS])
        for photos in (yeses, np.flatnonzero(~is_yes))
    )
    if len(yeses) < FEWEST_YESES or not len(others):
        return {}
    areas, count = {}, len(yeses)
    views = zip(
        learned.views, geometry.points[yeses].views, geometry.points[others].views, strict=True
    )
    for name, own, rest in views:
        total = own.sum(axis=0)
        held_out = (own @ total - np.einsum("ij,ij->i", own, own)) / (count - 1)
        ranks = rankdata(np.r_[held_out, rest @ total / count])
        areas[name] = float((ranks[:count].mean() - (count + 1) / 2) / len(others))
    return areas
