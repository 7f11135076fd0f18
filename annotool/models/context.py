"""Semantic Context Learning (Lu, Zhang, Zhang and Xue, CIKM 2012)."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models import concepts
from annotool.models.algebra import unit_rows
from annotool.models.base import TagModel
from annotool.models.context_objective import ContextObjective, alternate
from annotool.models.exemplars import AnchorGraph, choose_exemplars, exemplar_count
from annotool.models.fitting import LearnStart, Problem
from annotool.models.labels import Labels
from annotool.models.results import Refined

WIDTH = 64
"""How many of the embedding's axes the exemplars are chosen in."""
GRAPH_VIEW_SHARE = 0.8
"""How far a photo moves towards its exemplars in the graph view."""
EXEMPLARS_WORTH = 10
"""A tag's graph strength starts at 1, and has halved when the tag has this many labels."""


@dataclass(kw_only=True, eq=False)
class SemanticContext(TagModel):
    """Corrects the fitting model's scores with a model of exemplar photos and related tags.

    `graph_strength` is the odds of the exemplars against the fitting model in the final score.
    Infinity is the printed Eq. 3; by default it falls for each tag as its labels come in.

    exemplars: how many; by default it follows the size of the collection.
    neighbours: how many exemplars rebuild each photo.
    reconstruction_ridge: spreads Eq. 2's weights over those exemplars; 0 is the printed rule.
    visual_weight, semantic_weight: θ₁ and θ₂ of Eq. 9.
    graph_view: the fitting model also sees the photos' coordinates smoothed over the anchor graph.
    """

    exemplars: int | None = None
    neighbours: int = 8
    reconstruction_ridge: float = 0.3
    visual_weight: float = 10.0
    semantic_weight: float = 0.05
    graph_view: bool = True

    def _check_settings(self) -> None:
        if self.graph_strength != np.inf:
            self._require("graph_strength", zero=True)
        self._require("reconstruction_ridge", "visual_weight", "semantic_weight", zero=True)
        self._require("exemplars", "neighbours")

    def _refine(self, problem: Problem, learn_start: LearnStart) -> Refined:
        labels, report = problem.labels, problem.report
        points = problem.embedding[:, :WIDTH]
        anchors = self._anchor_graph(unit_rows(points), problem)
        graph_view = None
        if self.graph_view and self.graph_strength != 0:
            smooth = anchors.smoothed(points.T, self.visual_weight, report)
            graph_view = anchors.blend(points.T, smooth, GRAPH_VIEW_SHARE, report).T.copy()
        start = learn_start(graph_view)

        pair_counts = concepts.count_pairs(labels.yes.T)
        objective = ContextObjective(
            anchors,
            labels.photos,
            labels.targets,
            labels.weights,
            anchors.means(start.scores, report),
            concepts.cooccurrence(pair_counts, concepts.PSEUDO_COUNT),
            self.visual_weight,
            self.semantic_weight,
            report,
        )
        solution = alternate(objective)

        strengths = self._strengths(labels)
        scores = anchors.blend(start.scores, solution.scores, 1 - 1 / (1 + strengths), report)
        held_out = start.follow(scores)
        if self.trust_labels:
            tags, places = np.nonzero(labels.decided)
            scores[tags, labels.photos[places]] = labels.yes[tags, places]
        return Refined(
            scores,
            held_out,
            anchors.photo_graph(),
            solution.values,
            float(strengths.sum()) / max(len(strengths), 1),
            concepts.ConceptGraph(solution.concepts, concepts.cooccurrence(pair_counts)),
        )

    def _anchor_graph(self, points: FloatArray, problem: Problem) -> AnchorGraph:
        count = self.exemplars or exemplar_count(len(points))
        exemplars = choose_exemplars(points, count, problem.report)
        return AnchorGraph.of(
            points, exemplars, self.neighbours, self.reconstruction_ridge, problem.report
        )

    def _strengths(self, labels: Labels) -> FloatArray:
        """Return each tag's graph strength, shape (tags, 1)."""
        counts: FloatArray = labels.observed.sum(axis=1, keepdims=True, dtype=np.float32)
        if self.graph_strength is not None:
            return np.full_like(counts, self.graph_strength)
        return np.asarray(EXEMPLARS_WORTH / (EXEMPLARS_WORTH + counts))
