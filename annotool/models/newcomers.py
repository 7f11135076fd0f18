"""Scores for photos from outside the fitted collection (OGL, section 4.1)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.algebra import cholesky, gram, unit_rows
from annotool.models.blocks import product, sample
from annotool.models.embedding import Embedding
from annotool.models.neighbours import nearest
from annotool.models.points import Points
from annotool.progress import Report, silent

STAGE = "Preparing for new photos"
SAMPLE = 5_000
NEIGHBOURS = 10
SEARCH_WIDTH = 64
PENALTY = 1.0


@dataclass(frozen=True)
class LinearMap:
    """Scores `x W + b`. weights: shape (d, tags). offsets: shape (tags,)."""

    weights: FloatArray
    offsets: FloatArray

    @classmethod
    def learn(cls, x: FloatArray, scores: FloatArray, penalty: float, report: Report) -> Self:
        """Fit scores (tags, photos) by OGL's Eq. 16 and 17; `penalty` is η."""
        centre = x.mean(axis=0)
        centred = x - centre
        system = gram(centred, report, STAGE) + penalty * np.eye(len(centre))
        root = cholesky(system, report, STAGE)[1]
        weights = root @ (root.T @ product(scores, centred, report, STAGE).T)
        return cls(weights, scores.mean(axis=1) - centre @ weights)

    def __call__(self, x: FloatArray) -> FloatArray:
        return (x @ self.weights + self.offsets).T


def graph_correction(
    embedding: FloatArray, start: FloatArray, refined: FloatArray, report: Report
) -> LinearMap:
    """Return a linear stand-in for what the graph added to the fitting model's scores."""
    photos = sample(len(embedding), SAMPLE)
    added = refined[:, photos] - start[:, photos]
    return LinearMap.learn(embedding[photos], added, PENALTY, report)


def among(new: Points, collection: Points, embedding: Embedding) -> Points:
    """Return the new photos with the mean graph view of their nearest photos in the collection."""
    if collection.graph_view is None:
        return new
    narrow = Embedding(embedding.alpha, embedding.axes[:, :SEARCH_WIDTH])
    queries, known = (unit_rows(narrow.apply(points, silent)) for points in (new, collection))
    found, distances = nearest(queries, known, NEIGHBOURS)
    weights = (distances[:, -1:] - distances + 1e-6) * queries.any(axis=1, keepdims=True)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    return replace(new, graph_view=np.einsum("pk,pkd->pd", weights, collection.graph_view[found]))
