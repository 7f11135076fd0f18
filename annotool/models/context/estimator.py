"""The estimator of Semantic Context Learning: exemplars, the objective, and the photos' scores."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models import tuning
from annotool.models.base import TagModel
from annotool.models.context.concepts import ConceptGraph, cooccurrence, count_pairs
from annotool.models.context.exemplars import AnchorGraph, choose_exemplars, exemplar_count
from annotool.models.context.objective import ContextObjective, alternate
from annotool.models.numerics.algebra import unit_rows
from annotool.models.problem import BaseScores, Problem, Solution

STAGE = "Choosing exemplar photos"


@dataclass(kw_only=True, eq=False, repr=False)
class SemanticContext(TagModel):
    """Corrects the fitting model's scores with a model of exemplar photos and related tags.

    `graph_strength` is the odds of the exemplars against the fitting model in the final score.
    Infinity is the printed Eq. 3; by default it falls for each tag as its labels come in.

    Parameters
    ----------
    exemplars: how many; by default it follows the size of the collection.
    neighbours: how many exemplars rebuild each photo.
    reconstruction_ridge: spreads Eq. 2's weights over those exemplars; 0 is the printed rule.
    visual_weight, semantic_weight: θ₁ and θ₂ of Eq. 9.

    `TagModel` has the other parameters, and the attributes.

    Examples
    --------
    >>> view = np.random.default_rng(0).normal(np.repeat([[1], [-1]], 20, axis=0), size=(40, 50))
    >>> y = np.full((40, 3), -1)
    >>> y[0, 0] = y[1, 1] = y[20, 2] = 1  # The first two tags are on photos that look alike.
    >>> edges = SemanticContext().fit([view], y).concept_graph_.weights
    >>> bool(edges[0, 1] > edges[0, 2])
    True
    """

    exemplars: int | None = None
    neighbours: int = 8
    reconstruction_ridge: float = 0.3
    visual_weight: float = 10.0
    semantic_weight: float = 0.05

    def _check_settings(self) -> None:
        if self.graph_strength != np.inf:
            self._require("graph_strength", zero=True)
        self._require("reconstruction_ridge", "visual_weight", "semantic_weight", zero=True)
        self._require("exemplars", "neighbours")

    def _build_graph(self, problem: Problem) -> AnchorGraph:
        points, report = unit_rows(problem.z[:, : tuning.GRAPH_VIEW_WIDTH]), problem.stage(STAGE)
        count = self.exemplars or exemplar_count(len(points))
        exemplars = choose_exemplars(points, count, problem.seed)
        return AnchorGraph.of(points, exemplars, self.neighbours, self.reconstruction_ridge, report)

    def _smooth_features(
        self, problem: Problem, graph: AnchorGraph, rows: FloatArray
    ) -> FloatArray:
        report = problem.stage(STAGE)
        smooth = graph.smoothed(graph.means(rows, report), self.visual_weight)
        return graph.blend(rows, smooth, tuning.EXEMPLAR_SHARE, report)

    def _minimise_objective(
        self, problem: Problem, graph: AnchorGraph, base: BaseScores
    ) -> Solution:
        labels, report = problem.labels, problem.stage("Learning how tags relate")
        pair_counts = count_pairs(labels.yes)
        objective = ContextObjective(
            graph,
            graph.coefficients[labels.photos],
            labels.targets,
            labels.weights,
            graph.means(base.scores, report),
            cooccurrence(pair_counts, tuning.PSEUDO_COUNT),
            self.visual_weight,
            self.semantic_weight,
            report,
        )
        h, edges, values = alternate(objective)

        odds = tuning.EXEMPLARS_WORTH / (tuning.EXEMPLARS_WORTH + labels.observed.sum(axis=0))
        if self.graph_strength is not None:
            odds[:] = self.graph_strength
        scores = graph.blend(base.scores, h, 1 - 1 / (1 + odds), report)
        if self.trust_labels:
            scores[labels.photos] = np.where(labels.decided, labels.yes, scores[labels.photos])
        strength = float(odds.sum()) / max(len(odds), 1)
        concepts = ConceptGraph(edges, cooccurrence(pair_counts))
        return Solution(scores, graph.photo_graph(), values, strength, concepts)
