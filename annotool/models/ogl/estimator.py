"""The estimator of Optimal Graph Learning: its graph, and the alternation of F, S and α."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models import tuning
from annotool.models.base import TagModel
from annotool.models.numerics.algebra import unit_rows
from annotool.models.numerics.blocks import blocks, score_matrix
from annotool.models.ogl.graph import Candidates, gamma_for
from annotool.models.ogl.printed import WeightStep, linear_term
from annotool.models.ogl.scores import Laplacian, ScoreStep
from annotool.models.problem import BaseScores, Problem, Solution

GraphRule: TypeAlias = Callable[[FloatArray, IntArray], FloatArray]
"""Maps points (n, d) and their neighbours (n, k) to edge weights (n, k), rows on the simplex."""

STAGE = "Spreading tags over the graph"
SPARE_CANDIDATES = 4
CONVERGED = 1e-3


@dataclass(frozen=True)
class StartingGraph:
    """S as the views alone choose it, on the candidate edges, with each photo's γᵢ.

    It is Eq. 13 with a = 0, in place of Eq. 2's Gaussian weights, which would need a σ.
    """

    candidates: Candidates
    edges: FloatArray
    gamma: FloatArray
    laplacian: Laplacian


@dataclass(kw_only=True, eq=False, repr=False)
class OptimalGraph(TagModel):
    """Learns scores F and a photo graph S in turn, minimising Eq. 7 with a fitting term:

        Σ u (f − y)² + ω ‖F − G‖² + λ [Σ s_ij (‖f_i − f_j‖² + μ b_ij) + Σ γᵢ ‖sᵢ‖² + β ‖α‖²]

    where u is each label's weight, G the fitting model's scores and b the α-weighted distances.
    The bracket is Eq. 3, whose regulariser (Eq. 6) is its last two terms. `graph_strength` is λ.

    Parameters
    ----------
    neighbours: how many edges each photo keeps, which sets its γᵢ.
    mu: μ, the weight of the views against the scores in choosing edges.
    gamma: one γ for all photos, as printed (γᵢ = μγ), instead of `neighbours`.
    beta: β for each photo. With it, the graph's α, and `alpha_`, follow the printed Eq. 15.
        The fitting model keeps the α that the labels choose.
    fitting_weight: ω. At 0 the labels spread over the graph alone, by Eq. 10 or 21.
    joint_linear: the fitting term is the printed Eq. 19: a linear model, learned with F.
    graph_rule: fixes S by another rule, such as those in `reconstruction` (Eq. 22 to 24).
    rounds, tolerance: the most rounds of the alternation, and how closely each F step is solved.

    `TagModel` has the other parameters, and the attributes.

    Examples
    --------
    >>> view = np.random.default_rng(0).normal(np.repeat([[1], [-1]], 20, axis=0), size=(40, 50))
    >>> y = np.full((40, 1), -1)
    >>> y[0], y[20] = 1, 0
    >>> confidences = OptimalGraph().fit([view], y).predict_proba()
    >>> bool(confidences[:20].min() > confidences[20:].max())
    True
    """

    neighbours: int = 20
    mu: float = 1.0
    gamma: float | None = None
    beta: float | None = None
    fitting_weight: float = 1.0
    joint_linear: bool = False
    graph_rule: GraphRule | None = None
    rounds: int | None = None
    tolerance: float | None = None

    def _check_settings(self) -> None:
        self._require("graph_strength", "mu", "fitting_weight", zero=True)
        self._require("neighbours", "gamma", "beta", "rounds", "tolerance")
        if not (self.graph_rule is None or callable(self.graph_rule)):
            raise AnnotoolError("The setting graph_rule must be a rule from `reconstruction`.")

    def _build_graph(self, problem: Problem) -> StartingGraph:
        points, limits = problem.z[:, : problem.limits.search_width], problem.limits
        count, report = self.neighbours + SPARE_CANDIDATES, problem.stage("Finding similar photos")
        candidates = Candidates.of(points, count, limits, report)
        costs = self.mu * candidates.distances
        if self.gamma is None:
            # In a small collection, so many neighbours would reach well beyond the look-alikes.
            gamma = gamma_for(costs, min(self.neighbours, max(2, int(len(points) ** 0.5))))
        else:
            gamma = np.full(len(points), max(self.mu * self.gamma, 1e-12), np.float32)
        if self.graph_rule is None:
            edges = candidates.edges(costs, gamma)
        else:
            edges = self.graph_rule(unit_rows(points), candidates.neighbours)
            edges = edges * candidates.is_linked[:, None]
        laplacian = Laplacian.of(candidates.matrix(edges), problem.stage(STAGE))
        return StartingGraph(candidates, edges, gamma, laplacian)

    def _smooth_features(
        self, problem: Problem, graph: StartingGraph, rows: FloatArray
    ) -> FloatArray | None:
        strength = _decayed(tuning.DIFFUSION, problem)
        return graph.laplacian.diffuse(rows, strength) if self._uses_base_scores else None

    def _minimise_objective(
        self, problem: Problem, graph: StartingGraph, base: BaseScores
    ) -> Solution:
        candidates, edges, laplacian = graph.candidates, graph.edges, graph.laplacian
        if self.graph_strength == 0:
            return Solution(base.scores, candidates.matrix(edges))
        report, step = problem.stage(STAGE), self._score_step(problem, base)
        distances, alpha, weight_step = candidates.distances, None, None
        if self.beta is not None:
            by_view = np.array(
                [candidates.squared_distances(v, report) for v in problem.geometry.points.views]
            )
            weight_step = WeightStep(by_view, self.mu, self.beta * len(edges))
            distances = by_view.mean(axis=0)

        rounds, objective = self.rounds or problem.limits.rounds, list[float]()
        # A single round needs each column of G once, so F can take its memory.
        scores = base.scores if rounds == 1 else score_matrix(*base.scores.shape)
        for done in range(rounds):
            if done:
                laplacian = Laplacian.of(candidates.matrix(edges), report)
            # The F step (Eq. 21), for a few tags at a time.
            cost, score_distances = 0.0, np.zeros_like(distances)
            for tags in blocks(scores.shape[1], 700 * len(scores), report):
                solved, part = step.solve(tags, scores if done else step.base, laplacian)
                scores[:, tags], cost = solved, cost + part
                score_distances += candidates.squared_distances(solved, report)
            # The S step (Eq. 13).
            if self.graph_rule is None:
                edges = candidates.edges(score_distances + self.mu * distances, graph.gamma)
            # The α step (Eq. 15).
            if weight_step:
                alpha = weight_step.solve(edges)
                distances = weight_step.distances(alpha)
                cost += step.strength * weight_step.beta * float(alpha @ alpha)
            # Eq. 7: `cost` has its terms without S, and these are the rest.
            terms = edges * (score_distances + self.mu * distances + graph.gamma[:, None] * edges)
            objective.append(cost + step.strength * float(terms.sum(dtype=float)))
            if done and objective[-2] - objective[-1] < CONVERGED * objective[-1]:
                break

        matrix = candidates.matrix(edges)
        held_out = (
            None if self._uses_base_scores else step.cross_validated(Laplacian.of(matrix, report))
        )
        return Solution(scores, matrix, tuple(objective), step.strength, None, alpha, held_out)

    def _score_step(self, problem: Problem, base: BaseScores) -> ScoreStep:
        labels, omega, is_hard = problem.labels, self.fitting_weight, self.trust_labels
        if self._uses_base_scores:
            strength = self.graph_strength or _decayed(tuning.OGL_STRENGTH, problem)
            return ScoreStep(labels, base.scores, omega, strength, is_hard, self.tolerance or 0.2)
        # As printed, there is no G: Eq. 10 or 21, or with the linear term Eq. 19.
        zeros, strength = score_matrix(*base.scores.shape), self.graph_strength or 0.5
        term = partial(linear_term, problem.z, omega) if self.joint_linear else None
        return ScoreStep(labels, zeros, 0, strength, is_hard, self.tolerance or 1e-3, term)

    @property
    def _uses_base_scores(self) -> bool:
        return self.fitting_weight > 0 and not self.joint_linear


def _decayed(setting: tuple[float, float], problem: Problem) -> float:
    """Return a strength (a, b) that falls with the n labels a tag: a + b · 40 / (40 + n)."""
    few = tuning.FEW_LABELS
    return setting[0] + setting[1] * few / (few + problem.labels.per_tag)
