"""Scores for photos from outside the fitted collection (OGL, section 4.1)."""

from dataclasses import dataclass, field

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models import tuning
from annotool.models.incremental.scores import IncrementalScores, update_features
from annotool.models.kernel_ridge import Kernel, KernelRidge
from annotool.models.numerics.algebra import LinearMap, unit_rows
from annotool.models.numerics.blocks import blocks
from annotool.models.numerics.neighbours import nearest
from annotool.models.preprocessing.points import Embedding, Points
from annotool.models.regressors import CrossValidated
from annotool.models.text_prior.names import check_name_scores, photo_biases
from annotool.models.text_prior.region_classifier import RegionTerm

NEIGHBOURS = 20


@dataclass(frozen=True)
class FitState:
    """What new photos and explanations need of a fit. A draft has only the first five.

    labelled: the photos that had any label.
    width: how many axes of the embedding the linear model sees.
    graph_view: g, for all photos. to_graph_view: its linear prediction from the embedding.
    predictor: the fitting model.
    base_slopes: how much the names count in the base scores of `IncrementalScores`.
    correction: from the embedding to what the graph added to the fitting model (Eq. 16 and 17).
    regions: by tag, what regions added. New photos have none.
    """

    embedding: Embedding
    labelled: IntArray
    width: int
    kernel: Kernel
    graph_view: FloatArray
    to_graph_view: LinearMap | None = None
    predictor: KernelRidge | CrossValidated | None = None
    base_slopes: tuple[float, ...] = ()
    correction: LinearMap | None = None
    regions: dict[int, RegionTerm] = field(default_factory=dict)


def out_of_sample_scores(
    fit: FitState, current: IncrementalScores, points: Points, name_scores: FloatArray | None
) -> FloatArray:
    """Return shape (new photos, tags). Without name scores, each photo fits each name averagely."""
    z = fit.embedding.apply(points)
    g = z[:, :0]
    if fit.to_graph_view:
        known = unit_rows(current.features[:, : min(tuning.GRAPH_VIEW_WIDTH, fit.width)])
        found, _ = nearest(unit_rows(z[:, : known.shape[1]]), known, NEIGHBOURS)
        g = tuning.LINEAR_SHARE * fit.to_graph_view(z)
        for neighbour in found.T:
            g += (1 - tuning.LINEAR_SHARE) / found.shape[1] * fit.graph_view[neighbour]
    changes = np.reshape([tag.change for tag in current.tags], (-1, current.features.shape[1]))
    scores: FloatArray = update_features(fit.kernel, z[:, : fit.width], g) @ changes.T.astype(
        np.float32
    )
    if fit.predictor and fit.correction:
        for rows in blocks(len(z), 2_000 * z.shape[1]):
            fitted = fit.predictor.predict(z[rows], g[rows]) + fit.correction(z[rows])
            scores[rows, : fitted.shape[1]] += fitted
    if name_scores is not None:
        check_name_scores(name_scores, scores.shape)
        biases = photo_biases(name_scores)
        for tag, state in enumerate(current.tags):
            if state.name:
                slope = state.slope + sum(fit.base_slopes[tag : tag + 1])
                scores[:, tag] += slope * state.name.of_others(name_scores[:, tag], biases, points)
    return scores
