"""What the two models share: fitting, updating, confidences and explanations."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models import evidence, newcomers
from annotool.models.calibration import Calibration
from annotool.models.concepts import learn_concept_graph
from annotool.models.embedding import Embedding
from annotool.models.fitting import FittingModel, LearnStart, Problem, Start, Terms, cross_validated
from annotool.models.geometry import Geometry
from annotool.models.kernel import Kernel
from annotool.models.kernel_ridge import kernel_ridge
from annotool.models.known_tags import learn_known_tags
from annotool.models.labels import Labels
from annotool.models.limits import Limits
from annotool.models.names import Name, check_name_scores, photo_levels
from annotool.models.quick import QuickModel
from annotool.models.results import Explanation, HeldOut, Refined
from annotool.models.scoreboard import Scoreboard
from annotool.models.view_weights import fixed_weights, label_guided_weights
from annotool.progress import Report, silent

DRAFT_LANDMARKS = 384


@dataclass(kw_only=True, eq=False)
class TagModel(ABC):
    """An estimator over a list of views and a matrix of partial labels.

    trust_labels: a decided pair keeps its verdict as its score, instead of leaning towards it.
    graph_strength: how much the graph counts. 0 leaves the fitting model alone.
    fitting_model: stands in for kernel ridge.
    view_weights: a fixed α, instead of the one that the labels choose.
    known_tags: a photo's decided tags inform its other tags.
    limits: the approximations; by default they follow the size of the collection.

    After `fit` there are also `alpha_`, `graph_` (S, sparse), `graph_strength_`, `objective_`
    (after each round), `concept_graph_` and `geometry_`, which `update` leaves as they are.
    """

    trust_labels: bool = False
    graph_strength: float | None = None
    fitting_model: FittingModel | None = None
    view_weights: Sequence[float] | None = None
    known_tags: bool = True
    limits: Limits | None = None

    @abstractmethod
    def _refine(self, problem: Problem, learn_start: LearnStart) -> Refined:
        """Build this model's graph, call `learn_start` once, and improve on the start."""

    def fit(
        self,
        views: Sequence[FloatArray] | Geometry,
        y: IntArray,
        *,
        listed: BoolArray | None = None,
        reviewed: BoolArray | None = None,
        name_scores: FloatArray | None = None,
        report: Report = silent,
        early: Callable[[Self], None] | None = None,
    ) -> Self:
        """Learn from partial labels.

        views: arrays (photos, d), of any scale, with NaN rows for missing photos.
        y: shape (photos, tags): 1 for yes, 0 for no, -1 for unknown.
        listed: shape (photos,) or like y: the labels come from a keyword list, so that unknown
            means a weak no.
        reviewed: like y: the verdict answered a suggestion.
        name_scores: like y: the similarity of each photo to each tag's name, NaN where missing.
        early: is given a usable model without a graph, well before the fit is done.
        """
        geometry = views if isinstance(views, Geometry) else Geometry.of(views, report, self.limits)
        labels = Labels.of(y, listed, reviewed, geometry.groups)
        check_name_scores(name_scores, *y.shape)
        self.geometry_ = geometry
        self._levels: FloatArray | None = None
        names = self._names(name_scores, [None] * y.shape[1], report)
        data = evidence.batches(labels, names)
        if self.view_weights is None:
            alpha = label_guided_weights(geometry.points, geometry.prior, data, report)
        else:
            alpha = fixed_weights(self.view_weights, geometry.points)
        limits = self.limits or Limits.for_size(len(geometry))
        self._embedding = Embedding.learn(geometry.points, alpha, limits.embedding_width, report)
        embedding = self._embedding.apply(geometry.points, report)
        problem = Problem(geometry, labels, alpha, embedding, limits, report)
        if early is not None:
            draft = copy.copy(self)
            rough = replace(limits, landmarks=min(limits.landmarks, DRAFT_LANDMARKS))
            draft._learn(replace(problem, limits=rough), data, names, _without_graph)
            early(draft)
            del draft
        self._learn(problem, data, names, self._refine)
        return self

    def _learn(
        self,
        problem: Problem,
        data: list[evidence.Batch],
        names: list[Name | None],
        refine: Callable[[Problem, LearnStart], Refined],
    ) -> None:
        labels, report = problem.labels, problem.report
        starts = []

        def learn_start(graph_view: FloatArray | None) -> Start:
            points = problem.geometry.points.with_graph_view(graph_view)
            kernel = Kernel.learn(points, problem.alpha, data, labels.per_tag, report)
            if self.fitting_model is None:
                fitted = kernel_ridge(kernel, problem, points, names)
            else:
                fitted = cross_validated(self.fitting_model, problem, points, names)
            starts.append((kernel, Start(fitted, points, names, report)))
            return starts[0][1]

        refined = refine(problem, learn_start)
        kernel, start = starts.pop()
        self._points, self._scorer = start.points, start.fitted.scorer
        self._slopes, belief = start.fitted.slopes, start.fitted.belief
        self._correction = newcomers.graph_correction(
            problem.embedding, start.scores, refined.scores, report
        )
        del start

        self.alpha_ = problem.alpha if refined.alpha is None else refined.alpha
        self.graph_, self.graph_strength_ = refined.graph, refined.strength
        self.objective_ = refined.objective
        self.concept_graph_ = refined.concepts or learn_concept_graph(
            labels.yes.T, refined.scores.T
        )
        known_tags = None
        if self.known_tags:
            known_tags = learn_known_tags(labels, refined.held_out, self.concept_graph_.weights)
        quick = QuickModel.of(problem, self._points.graph_view, kernel, belief)
        calibration, lines = Calibration.learn(labels, refined.held_out, report)
        self._show(
            Scoreboard(quick, calibration, known_tags, labels.photos).filled(
                labels, refined.scores, refined.held_out, lines, names, report
            )
        )

    def update(
        self,
        tags: Sequence[int],
        y: IntArray,
        *,
        listed: BoolArray | None = None,
        reviewed: BoolArray | None = None,
        name_scores: FloatArray | None = None,
    ) -> Self:
        """Quickly take in the present labels of some tags.

        The arguments are those of `fit`, with a column for each of `tags`. The next free number
        adds a tag. A tag keeps its name scores until it is given others.

        No array is written to, so a `copy.copy` of the model keeps its results.
        """
        board, count = self._board, len(self._board.columns)
        added = [tag for tag in tags if not 0 <= tag < count]
        if added != list(range(count, count + len(added))) or y.shape[1:] != (len({*tags}),):
            raise AnnotoolError("An update needs one column for each tag, old or next in line.")
        if len(tags):
            labels = Labels.of(y, listed, reviewed, self.geometry_.groups, board.photos)
            check_name_scores(name_scores, *y.shape)
            names = [board.columns[tag].name if tag < count else None for tag in tags]
            self._show(board.updated(tags, labels, self._names(name_scores, names, silent)))
        return self

    def _names(
        self, name_scores: FloatArray | None, otherwise: list[Name | None], report: Report
    ) -> list[Name | None]:
        if name_scores is None:
            return otherwise
        if self._levels is None:
            self._levels = photo_levels(name_scores, report)
        names = []
        for tag, cosines in enumerate(name_scores.T):
            report("Reading tag names", tag, len(otherwise))
            names.append(Name.of(cosines, self._levels))
        return names

    def _show(self, board: Scoreboard) -> None:
        self._board = board
        self.confidences_: list[FloatArray] = [column.confidences for column in board.columns]
        self.thresholds_: FloatArray = np.array([column.threshold for column in board.columns])
        self.calibrated_: BoolArray = np.array([c.is_calibrated for c in board.columns], bool)
        self.held_out_: list[HeldOut] = [column.held_out for column in board.columns]

    def decision_function(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return scores (photos, tags), of the fitted photos or of new ones."""
        board = self._board
        if views is None:
            photos = np.arange(len(self.geometry_))
            scores = [board.scores(tag, photos) for tag in range(len(board.columns))]
            return np.reshape(scores, (len(scores), len(photos))).T
        points = newcomers.among(self.geometry_.place(views), self._points, self._embedding)
        embedding = self._embedding.apply(points, silent)
        check_name_scores(name_scores, len(points), len(board.columns))
        changes = np.array([column.change for column in board.columns], np.float32)
        whitened = board.quick.whiten(embedding, points.graph_view)
        result = changes.reshape(len(changes), whitened.shape[1]) @ whitened.T
        result[: len(self._slopes)] += self._scorer(points) + self._correction(embedding)
        if name_scores is not None:
            levels = photo_levels(name_scores, silent)
            for tag, column in enumerate(board.columns):
                if column.name:
                    fits = column.name.of_others(name_scores[:, tag], levels)
                    result[tag] += self._name_slope(tag) * fits
        return result.T

    def predict_proba(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return confidences (photos, tags), of the fitted photos or of new ones."""
        if views is None:
            return np.reshape(self.confidences_, (len(self.confidences_), len(self.geometry_))).T
        scores = self.decision_function(views, name_scores=name_scores)
        for row, column in zip(scores.T, self._board.columns, strict=True):
            row[:] = self._board.calibration.confidences(row, column.line)
        return scores

    def predict(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> BoolArray:
        """Return which pairs (photos, tags) reach their tag's threshold."""
        return self.predict_proba(views, name_scores=name_scores) >= self.thresholds_

    def _name_slope(self, tag: int) -> float:
        column = self._board.columns[tag]
        fitted = float(self._slopes[tag]) if column.baseline.name else 0.0
        return fitted + column.slope - column.baseline.slope

    def explain(self, photo: int, tag: int) -> Explanation:
        """Split one pair's score into the model's own terms."""
        board, photos = self._board, np.array([photo])
        column, before = board.columns[tag], board.columns[tag].baseline
        if tag < len(self._slopes):
            terms = self._scorer.terms(self._points[photos], tag)
        else:
            terms = Terms(0.0, photos[:0], np.zeros(0), np.zeros(len(self.alpha_)))
        name = float(self._slopes[tag] * before.name.fits[photo]) if before.name else 0.0
        start = terms.base + name + float(terms.photo_terms.sum())
        renamed = float(np.sum(column.name_change(photos)))
        related, tag_terms = board.tag_terms(tag, photos)
        by_photo, by_tag = np.argsort(-terms.photo_terms), np.argsort(-tag_terms[:, 0])
        by_tag = by_tag[tag_terms[by_tag, 0] != 0]
        return Explanation(
            score=float(board.scores(tag, photos)[0]),
            confidence=float(column.confidences[photo]),
            base=terms.base,
            name=name + renamed,
            graph=float(before.scores[photo]) - start,
            recent=float(board.recent(tag, photos)[0]) - renamed,
            photos=terms.photos[by_photo],
            photo_terms=terms.photo_terms[by_photo],
            view_terms=terms.view_terms,
            tags=related[by_tag],
            tag_terms=tag_terms[by_tag, 0],
        )


def _without_graph(problem: Problem, learn_start: LearnStart) -> Refined:
    start, nothing = learn_start(None), np.zeros(0, np.int32)
    shape = len(problem.geometry), len(problem.geometry)
    return Refined(
        start.scores, start.held_out, csr_array((nothing, (nothing, nothing)), shape), (), 0.0
    )
