"""Scores for photos from outside the fitted collection (OGL, section 4.1)."""

from dataclasses import replace

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.algebra import LinearMap, unit_rows
from annotool.models.blocks import sample
from annotool.models.embedding import Embedding
from annotool.models.full_fit import FullFit
from annotool.models.names import check_name_scores, photo_levels
from annotool.models.neighbours import nearest
from annotool.models.points import Points
from annotool.models.scoreboard import Scoreboard
from annotool.progress import silent

NEIGHBOURS = 20
EXAMPLES = 2_000
SEARCH_WIDTH = 64


def score_newcomers(
    fit: FullFit, board: Scoreboard, points: Points, name_scores: FloatArray | None
) -> FloatArray:
    """Return shape (tags, new photos). Without name scores, each photo fits each name averagely."""
    check_name_scores(name_scores, len(points), len(board.columns))
    points = _with_graph_view(points, fit)
    embedding = fit.embedding.apply(points, silent)
    whitened = board.quick.whiten(embedding, points.graph_view)
    changes = np.array([column.change for column in board.columns], np.float32)
    scores: FloatArray = changes.reshape(len(changes), whitened.shape[1]) @ whitened.T
    scores[: len(fit.slopes)] += fit.scorer(points) + fit.correction(embedding)
    if name_scores is not None:
        levels = photo_levels(name_scores, silent)
        for tag, column in enumerate(board.columns):
            if column.name:
                fitted = fit.slopes[tag] - column.baseline.slope if column.baseline.name else 0
                scores[tag] += (fitted + column.slope) * column.name.of_others(
                    name_scores[:, tag], levels, points
                )
    return scores


def _with_graph_view(new: Points, fit: FullFit) -> Points:
    """Infer new photos' graph view from their own place and their neighbours' graph view."""
    graph_view = fit.points.graph_view
    if graph_view is None:
        return new
    narrow = Embedding(fit.embedding.alpha, fit.embedding.axes[:, :SEARCH_WIDTH])
    known = narrow.apply(fit.points, silent)

    def clues(rows: FloatArray, skipped: int) -> FloatArray:
        found, distances = nearest(unit_rows(rows), unit_rows(known), NEIGHBOURS + skipped)
        weights = (distances[:, -1:] - distances + 1e-6) * rows.any(axis=1, keepdims=True)
        weights[:, :skipped] = 0
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        return np.hstack([rows, np.einsum("pk,pkd->pd", weights, graph_view[found])])

    # The collection's own photos show how to mix the two, each without itself as a neighbour.
    examples = sample(len(known), EXAMPLES)
    mix = LinearMap.learn(clues(known[examples], 1), graph_view[examples].T, silent, "")
    return replace(new, graph_view=mix(clues(narrow.apply(new, silent), 0)).T.astype(np.float32))
