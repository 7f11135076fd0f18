"""Optimal Graph Learning (Gao, Song, Nie, Yan, Sebe and Shen, CVPR 2015)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.algebra import unit_rows
from annotool.models.base import TagModel
from annotool.models.blocks import blocks
from annotool.models.fitting import LearnStart, Problem
from annotool.models.photo_graph import Candidates, gamma_for
from annotool.models.propagation import Propagation, by_photo
from annotool.models.results import Refined
from annotool.models.simplex import project_to_simplex
from annotool.models.smoothing import STAGE, Laplacian, diffuse

GraphRule: TypeAlias = Callable[[FloatArray, IntArray], FloatArray]
"""Maps points (n, d) and their neighbours (n, k) to edge weights (n, k), rows on the simplex."""

SPARE_CANDIDATES = 4
GRAPH_VIEW_WIDTH = 64
FEW_LABELS = 40
CONVERGED = 1e-3


@dataclass(kw_only=True, eq=False)
class OptimalGraph(TagModel):
    """Learns scores F and a photo graph S in turn, minimising

        Σ u (f − y)² + ω ‖F − G‖² + λ [Σ s_ij (‖f_i − f_j‖² + μ b_ij) + Σ γᵢ ‖sᵢ‖² + β ‖α‖²]

    where G is the fitting model's scores and b the α-weighted distances. `graph_strength` is λ.

    neighbours: how many edges each photo keeps, which sets its γᵢ.
    mu: μ, the weight of the views against the scores in choosing edges.
    gamma: one γ for all photos, as printed (γᵢ = μγ), instead of `neighbours`.
    beta: β for each photo. With it, the graph's α, and `alpha_`, follow the printed Eq. 15.
        The fitting model keeps the α that the labels choose.
    fitting_weight: ω. At 0 the labels spread over the graph alone, by Eq. 10 or 21.
    joint_linear: the fitting term is the printed Eq. 19: a linear model, learned with F.
    graph_view: the fitting model also sees the photos' coordinates smoothed over the graph.
    graph_rule: fixes S by another rule, such as those in `reconstruction` (Eq. 22 to 24).
    rounds, tolerance: the most rounds of the alternation, and how closely each F step is solved.
    """

    neighbours: int = 20
    mu: float = 1.0
    gamma: float | None = None
    beta: float | None = None
    fitting_weight: float = 1.0
    joint_linear: bool = False
    graph_view: bool = True
    graph_rule: GraphRule | None = None
    rounds: int | None = None
    tolerance: float | None = None

    def _refine(self, problem: Problem, learn_start: LearnStart) -> Refined:
        labels, report = problem.labels, problem.report
        candidates, edges, gamma = self._distance_graph(problem)
        laplacian = Laplacian.of(candidates.matrix(edges), report)
        strength, graph_view = self._strength(problem), None
        if self.graph_view and self._has_start and strength > 0:
            rows = np.ascontiguousarray(problem.embedding[:, :GRAPH_VIEW_WIDTH])
            graph_view = diffuse(laplacian, rows, 3 + 5 * _scarcity(problem), report)
        start = learn_start(graph_view)
        if strength == 0:
            return Refined(start.scores, start.held_out, candidates.matrix(edges), (), 0.0)
        step = Propagation(
            labels,
            start.scores if self._has_start else np.zeros_like(start.scores),
            self.fitting_weight,
            strength,
            self.trust_labels,
            problem.embedding if self.joint_linear else None,
            self.tolerance or (0.2 if self._has_start else 1e-3),
            report,
        )
        scores, edges, alpha, objective = self._alternate(
            problem, step, candidates, edges, gamma, laplacian
        )
        graph = candidates.matrix(edges)
        held_out = start.follow(scores) if self._has_start else _cross_validate(step, graph)
        return Refined(scores, held_out, graph, objective, strength, alpha=alpha)

    def _alternate(
        self,
        problem: Problem,
        step: Propagation,
        candidates: Candidates,
        edges: FloatArray,
        gamma: FloatArray,
        laplacian: Laplacian,
    ) -> tuple[FloatArray, FloatArray, FloatArray, tuple[float, ...]]:
        """Return F, the edges of S, α, and the objective after each round."""
        alpha, distances, report = problem.alpha, candidates.distances, problem.report
        if self.beta is not None:
            by_view = np.array([candidates.gaps(v, report) for v in problem.geometry.points.views])
            alpha = np.full(len(alpha), 1 / len(alpha))
            distances = np.tensordot(alpha.astype(np.float32), by_view, 1)

        scores = np.empty_like(step.start)
        for tags in blocks(len(scores), 200 * scores.shape[1], report, STAGE):
            scores[tags] = step.start[tags]
        objective: list[float] = []
        for done in range(self.rounds or problem.limits.rounds):
            if done:
                laplacian = Laplacian.of(candidates.matrix(edges), report)
            step.improve(scores, laplacian)
            gaps = np.zeros_like(distances)
            for _, part in by_photo(scores, report):
                gaps += candidates.gaps(part, report)
            if self.graph_rule is None:
                edges = candidates.edges(gaps + self.mu * distances, gamma, report)
            costs = gamma[:, None] * edges**2 + gaps * edges
            value = np.sum(costs, dtype=float)
            if self.beta is not None:
                beta = self.beta * len(edges)
                alpha = printed_weights(self.mu * np.sum(by_view * edges, (1, 2), float), beta)
                distances = np.tensordot(alpha.astype(np.float32), by_view, 1)
                value += beta * alpha @ alpha
            value += self.mu * np.sum(distances * edges, dtype=float)
            objective.append(float(step.cost(scores) + step.strength * value))
            if len(objective) > 1 and objective[-2] - objective[-1] < CONVERGED * objective[-1]:
                break
        return scores, edges, alpha, tuple(objective)

    def _check_settings(self) -> None:
        self._require("graph_strength", "mu", "fitting_weight", zero=True)
        self._require("neighbours", "gamma", "beta", "rounds", "tolerance")
        if not (self.graph_rule is None or callable(self.graph_rule)):
            raise AnnotoolError("The setting graph_rule must be a rule from `reconstruction`.")

    @property
    def _has_start(self) -> bool:
        return self.fitting_weight > 0 and not self.joint_linear

    def _strength(self, problem: Problem) -> float:
        if self.graph_strength is not None:
            return self.graph_strength
        if not self._has_start:
            return 0.5
        return 0.03 + 0.2 * _scarcity(problem)

    def _distance_graph(self, problem: Problem) -> tuple[Candidates, FloatArray, FloatArray]:
        """Return the candidates, the edges that the views alone choose, and each γᵢ."""
        points, report = problem.embedding[:, : problem.limits.search_width], problem.report
        count = self.neighbours + SPARE_CANDIDATES
        candidates = Candidates.of(points, count, problem.limits.exact_search, report)
        costs = self.mu * candidates.distances
        if self.gamma is None:
            # In a small collection, so many neighbours would reach well beyond the look-alikes.
            gamma = gamma_for(costs, min(self.neighbours, max(2, int(len(points) ** 0.5))))
        else:
            gamma = np.full(len(points), max(self.mu * self.gamma, 1e-12), np.float32)
        if self.graph_rule is None:
            return candidates, candidates.edges(costs, gamma, report), gamma
        edges = self.graph_rule(unit_rows(points), candidates.neighbours)
        return candidates, edges * candidates.is_linked[:, None], gamma


def printed_weights(costs: FloatArray, beta: float) -> FloatArray:
    """Return the α on the simplex that minimises `costs · α + β ‖α‖²` (Eq. 15)."""
    return np.asarray(project_to_simplex(-costs[None] / (2 * beta))[0])


def _scarcity(problem: Problem) -> float:
    """Return 1 without labels, and less the better the fitting model can draw its own lines."""
    return FEW_LABELS / (FEW_LABELS + problem.labels.per_tag)


def _cross_validate(step: Propagation, graph: csr_array) -> FloatArray:
    labels, laplacian = step.labels, Laplacian.of(graph, step.report)
    held_out = np.empty_like(labels.weights)
    for fold in np.unique(labels.folds):
        hidden = labels.folds == fold
        scores = np.zeros_like(step.start)
        without = replace(labels, weights=labels.weights * ~hidden)
        replace(step, labels=without).improve(scores, laplacian)
        held_out[:, hidden] = scores[:, labels.photos[hidden]]
    return held_out
