"""Splits a score into the model's own terms."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.incremental.out_of_sample import FitState
from annotool.models.incremental.scores import IncrementalScores
from annotool.models.kernel_ridge import KernelRidge
from annotool.models.preprocessing.points import Points


@dataclass(frozen=True)
class Explanation:
    """Why a pair has its score. Every term is a part of the score:

        score = base + name + regions + graph + recent + photo_terms.sum() + tag_terms.sum()

    base: how common the tag is. A `fitting_model` cannot be split, and is all in here.
    name: how well the photo fits the tag's name.
    regions: what was learned of the parts of photos; 0 for a fit without `Matches`.
    graph: what smoothing over similar photos adds.
    recent: what the decisions since the last full fit add.
    photos, photo_terms: the photos that were learned from, the strongest support first.
    view_terms: shape (views,): the sum of `photo_terms` again, split by view.
    tags, tag_terms: the related tags, the strongest support first.
    """

    score: float
    confidence: float
    base: float
    name: float
    regions: float
    graph: float
    recent: float
    photos: IntArray
    photo_terms: FloatArray
    view_terms: FloatArray
    tags: IntArray
    tag_terms: FloatArray


def explain(
    fit: FitState, current: IncrementalScores, points: Points, photo: int, tag: int
) -> Explanation:
    row, state, alpha = np.array([photo]), current.tags[tag], fit.embedding.alpha
    base, photos, tag_terms = 0.0, row[:0], np.zeros(0)
    terms: FloatArray = np.zeros((len(alpha), 0))
    if fit.predictor and tag < len(fit.base_slopes):
        z, g = fit.embedding.by_view(points[row]), fit.graph_view[row]
        if isinstance(fit.predictor, KernelRidge):
            # The graph view is made of all the views, in the proportions α.
            terms = fit.predictor.terms(z, alpha[:, None] * g, tag)
            # The background photos belong to how common the tag is.
            is_labelled = np.isin(fit.predictor.photos, fit.labelled)
            photos, terms = fit.predictor.photos[is_labelled], terms[:, is_labelled]
        whole = fit.predictor.predict(z.sum(axis=0, keepdims=True, dtype=np.float32), g)
        base = float(whole[0, tag] - terms.sum())
        slopes = current.known_tags.T[[tag]].toarray()[0]
        residuals = current.residual_matrix(row, {tag, *np.flatnonzero(slopes).tolist()}).toarray()[
            0
        ]
        tag_terms = residuals * slopes * (residuals[tag] == 0)
    score = float(current.scores(row, [tag])[0, 0])
    slope = state.slope + sum(fit.base_slopes[tag : tag + 1])
    name = slope * float(state.name.zero_shot[photo]) if state.name else 0.0
    regions = float(fit.regions[tag].added[photo]) if tag in fit.regions else 0.0
    recent = float(current.features[photo] @ state.change)
    by_photo = np.argsort(-terms.sum(axis=0))
    by_tag = np.flatnonzero(tag_terms)[np.argsort(-tag_terms[tag_terms != 0])]
    return Explanation(
        score=score,
        confidence=float(current.at(row, [tag])[0, 0]),
        base=base,
        name=name,
        regions=regions,
        graph=float(score - base - name - regions - recent - terms.sum() - tag_terms.sum()),
        recent=recent,
        photos=photos[by_photo],
        photo_terms=terms.sum(axis=0)[by_photo],
        view_terms=terms.sum(axis=1),
        tags=by_tag,
        tag_terms=tag_terms[by_tag],
    )
