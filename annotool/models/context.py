"""Semantic Context Learning (Lu, Zhang, Zhang and Xue, CIKM 2012)."""

from dataclasses import dataclass, replace

import numpy as np

from annotool.arrays import FloatArray
from annotool.models import concepts
from annotool.models.base import TagModel
from annotool.models.context_objective import ContextObjective, alternate
from annotool.models.exemplars import AnchorGraph, choose_exemplars, exemplar_count
from annotool.models.fitting import LearnStart, Problem
from annotool.models.results import Refined

SAMPLE_PER_EXEMPLAR = 12


@dataclass(kw_only=True, eq=False)
class SemanticContext(TagModel):
    """Corrects the fitting model's scores with a model of exemplar photos and related tags.

    exemplars: how many; by default it follows the size of the collection.
    neighbours: how many exemplars rebuild each photo.
    reconstruction_ridge: spreads Eq. 2's weights over those exemplars; 0 is the printed rule.
    visual_weight, semantic_weight: θ₁ and θ₂ of Eq. 9.
    graph_strength: the odds of the exemplar model against the fitting model in the final score.
        0 leaves the fitting model alone, infinity is the printed Eq. 3, and by default the
        labels choose.
    """

    exemplars: int | None = None
    neighbours: int = 8
    reconstruction_ridge: float = 0.3
    visual_weight: float = 3.0
    semantic_weight: float = 0.05

    def _refine(self, problem: Problem, learn_start: LearnStart) -> Refined:
        start = learn_start(None)
        labels, report = problem.labels, problem.report
        anchors = self._anchor_graph(problem)
        average = _ExemplarAverage(anchors)
        pair_counts = concepts.count_pairs(labels.yes.T)
        objective = ContextObjective(
            anchors,
            labels.photos,
            labels.targets,
            labels.weights,
            average(start.scores[:, average.photos]),
            concepts.cooccurrence(pair_counts, concepts.PSEUDO_COUNT),
            self.visual_weight,
            self.semantic_weight,
        )
        learned = alternate(objective, report)

        held_out = np.empty_like(start.held_out)
        folds = np.unique(labels.folds).tolist()
        for fold in folds:
            report("Checking against your tags", fold, len(folds))
            hidden = labels.folds == fold
            without = replace(
                objective,
                weights=labels.weights * ~hidden,
                start=average(start.without(fold, average.photos)),
            )
            held_out[:, hidden] = (
                learned.scores_for(without) @ anchors.mixtures[labels.photos[hidden]].T
            )

        strength = self.graph_strength
        if strength is None:
            strength = 15 / (1 + len(labels.photos)) ** 0.5
        share = 1 - 1 / (1 + strength)
        scores = (1 - share) * start.scores
        scores += share * learned.scores @ anchors.mixtures.T
        return Refined(
            scores,
            (1 - share) * start.held_out + share * held_out,
            anchors.photo_graph(),
            learned.values,
            strength,
            concepts.ConceptGraph(learned.concepts, concepts.cooccurrence(pair_counts)),
        )

    def _anchor_graph(self, problem: Problem) -> AnchorGraph:
        x = problem.geometry.points.joined(problem.alpha)
        points = x @ np.linalg.eigh(x.T @ x)[1][:, ::-1][:, :64].copy()
        points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
        count = self.exemplars or exemplar_count(len(points))
        exemplars = choose_exemplars(points, count, problem.report)
        return AnchorGraph.of(
            points, exemplars, self.neighbours, self.reconstruction_ridge, problem.report
        )


class _ExemplarAverage:
    """Gives each exemplar the mean score of the photos that it helps to rebuild.

    A sample of the photos serves, since the fitting model has to score them again for each fold.
    """

    def __init__(self, anchors: AnchorGraph) -> None:
        count = anchors.mixtures.shape[0]
        sample = np.random.default_rng(0).permutation(count)
        sample = sample[: SAMPLE_PER_EXEMPLAR * len(anchors.exemplars)]
        self.photos = np.union1d(sample, anchors.exemplars)
        self._mixtures = anchors.mixtures[self.photos]

    def __call__(self, scores: FloatArray) -> FloatArray:
        means: FloatArray = scores @ self._mixtures / np.maximum(self._mixtures.sum(axis=0), 1e-9)
        return means
