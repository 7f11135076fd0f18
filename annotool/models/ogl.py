"""Optimal Graph Learning (Gao et al., CVPR 2015)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.models.base import TagModel
from annotool.models.fitting import Problem, Start
from annotool.models.neighbours import nearest_others
from annotool.models.results import Refined
from annotool.models.simplex import project_to_simplex

GraphRule: TypeAlias = Callable[[FloatArray, IntArray], FloatArray]
"""Maps points (n, d) and their neighbours (n, k) to edge weights (n, k), rows on the simplex."""


@dataclass(kw_only=True, eq=False)
class OptimalGraph(TagModel):
    """Smooths the fitting model's scores over a photo graph learned from views and labels."""

    neighbours: int = 10
    graph_rule: GraphRule | None = None

    def _refine(self, problem: Problem, start: Start) -> Refined:
        x = problem.geometry.points.joined(problem.alpha)
        found, distances = nearest_others(x, self.neighbours + 1, problem.report)
        if self.graph_rule is not None:
            edges = self.graph_rule(x, found)
        elif found.size:
            gaps = distances[:, -1:] - distances
            edges = project_to_simplex(gaps / (gaps.sum(axis=1, keepdims=True) + 1e-9))
        else:
            edges = distances
        starts = np.arange(len(x) + 1) * found.shape[1]
        graph = csr_array((edges.ravel(), found.ravel(), starts), shape=(len(x), len(x)))
        strength = self.graph_strength
        if strength is None:
            strength = 50 / (50 + len(problem.labels.photos))
        links = (graph + graph.T) / 2
        scores, degrees = start.scores.T, links.sum(axis=1)[:, None]
        objective = []
        for _ in range(8):
            scores = (start.scores.T + strength * (links @ scores)) / (1 + strength * degrees)
            rough = (scores * (degrees * scores - links @ scores)).sum()
            objective.append(float(((scores - start.scores.T) ** 2).sum() + strength * rough))
        scores = np.ascontiguousarray(scores.T, np.float32)
        return Refined(scores, start.held_out, graph, tuple(objective), strength)
