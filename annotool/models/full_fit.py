"""The steps of a full fit that come before and after a model's own graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray
from annotool.models.algebra import LinearMap
from annotool.models.blocks import blocks, sample, zeros
from annotool.models.embedding import Embedding
from annotool.models.evidence import Batch
from annotool.models.fitting import (
    STAGE,
    FittingModel,
    LearnStart,
    Problem,
    Scorer,
    Start,
    cross_validated,
)
from annotool.models.kernel import Kernel
from annotool.models.kernel_ridge import kernel_ridge
from annotool.models.names import Name, add_names
from annotool.models.points import Points
from annotool.models.quick import QuickModel
from annotool.models.results import Refined
from annotool.progress import Report, silent

SAMPLE = 5_000
LINEAR_SHARE = 0.6
TRUSTED_NOISE = 0.03


@dataclass(frozen=True)
class FullFit:
    """What explanations and new photos need of a fit.

    points: the collection, with its graph view.
    scorer, slopes: the fitting model.
    correction: from the embedding to what the graph added to the fitting model's scores.
    """

    points: Points
    embedding: Embedding
    scorer: Scorer
    slopes: FloatArray
    correction: LinearMap


@dataclass(frozen=True)
class Lesson:
    """Everything that is settled before a model builds its graph."""

    problem: Problem
    embedding: Embedding
    names: list[Name | None]
    batches: list[Batch]
    is_trusted: bool

    def draft(self) -> tuple[FullFit, QuickModel, Refined]:
        """Fit the quick model alone."""
        problem, points = self.problem, self.problem.geometry.points
        quick = QuickModel.of(problem, None, self._kernel(points), None)
        learned = quick.learn(problem.labels, self.names, problem.report)
        scores = zeros((len(self.names), len(points)), problem.report, STAGE)
        for rows in blocks(len(points), 2 * learned.coefficients.size, problem.report, STAGE):
            scores[:, rows] = learned.coefficients @ quick.ridge.whitened[rows].T
        add_names(scores, learned.slopes, self.names, problem.report)
        scorer = _QuickScorer(self.embedding, quick, learned.coefficients)
        width, tags = problem.embedding.shape[1], len(scores)
        unchanged = LinearMap(np.zeros((width, tags)), np.zeros(tags))
        nothing = np.zeros(0, np.int32)
        no_graph = csr_array((nothing, (nothing, nothing)), (len(points), len(points)))
        return (
            FullFit(points, self.embedding, scorer, learned.slopes, unchanged),
            replace(quick, belief=learned.belief),
            Refined(scores, learned.held_out, no_graph, (), 0.0),
        )

    def learn(
        self, model: FittingModel | None, refine: Callable[[Problem, LearnStart], Refined]
    ) -> tuple[FullFit, QuickModel, Refined]:
        """Let `refine` build its graph around the fitting model, which is kernel ridge if None."""
        problem, report = self.problem, self.problem.report
        starts = []

        def learn_start(graph_view: FloatArray | None) -> Start:
            if graph_view is not None:
                graph_view = _steadied(graph_view, problem)
            points = problem.geometry.points.with_graph_view(graph_view)
            kernel = self._kernel(points)
            if model is None:
                fitted = kernel_ridge(kernel, problem, points, self.names)
            else:
                fitted = cross_validated(model, problem, points, self.names)
            scores = fitted.scorer(points, report)
            add_names(scores, fitted.slopes, self.names, report)
            start = Start(scores, fitted.held_out)
            starts.append((points, kernel, fitted, start))
            return start

        refined = refine(problem, learn_start)
        points, kernel, fitted, start = starts.pop()
        photos = sample(len(points), SAMPLE)
        added = refined.scores[:, photos] - start.scores[:, photos]
        del start
        correction = LinearMap.learn(problem.embedding[photos], added, report, STAGE)
        return (
            FullFit(points, self.embedding, fitted.scorer, fitted.slopes, correction),
            QuickModel.of(problem, points.graph_view, kernel, fitted.belief),
            refined,
        )

    def _kernel(self, points: Points) -> Kernel:
        problem = self.problem
        kernel = Kernel.learn(
            points, problem.alpha, self.batches, problem.labels.per_tag, problem.report
        )
        return (
            replace(kernel, noise=min(kernel.noise, TRUSTED_NOISE)) if self.is_trusted else kernel
        )


def _steadied(graph_view: FloatArray, problem: Problem) -> FloatArray:
    """Mix the graph view with its best linear prediction from the views (OGL Eq. 16 and 17).

    That keeps what the graph says of which directions matter, and little of any one wrong edge.
    """
    x, photos = problem.embedding, sample(len(graph_view), SAMPLE)
    linear = LinearMap.learn(x[photos], graph_view[photos].T, problem.report, STAGE)
    mixed = np.empty(graph_view.shape, np.float32)
    for rows in blocks(len(x), 4 * linear.weights.size, problem.report, STAGE):
        mixed[rows] = LINEAR_SHARE * linear(x[rows]).T + (1 - LINEAR_SHARE) * graph_view[rows]
    return mixed


@dataclass(frozen=True)
class _QuickScorer(Scorer):
    embedding: Embedding
    quick: QuickModel
    coefficients: FloatArray

    def __call__(self, points: Points, report: Report = silent) -> FloatArray:
        return self.coefficients @ self.quick.whiten(self.embedding.apply(points, report), None).T
