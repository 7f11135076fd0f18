"""What the two models share: fitting, updating, confidences and explanations."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models import evidence
from annotool.models.concepts import learn_concept_graph
from annotool.models.embedding import Embedding
from annotool.models.explaining import explain
from annotool.models.fitting import FittingModel, LearnStart, Problem
from annotool.models.full_fit import FullFit, Lesson
from annotool.models.geometry import Geometry
from annotool.models.hints import Hints
from annotool.models.known_tags import learn_known_tags
from annotool.models.labels import Labels
from annotool.models.limits import Limits
from annotool.models.names import Name, check_name_scores, names_of, photo_levels
from annotool.models.newcomers import score_newcomers
from annotool.models.quick import QuickModel
from annotool.models.results import Explanation, HeldOut, Refined
from annotool.models.scoreboard import STAGE, Scoreboard
from annotool.models.view_weights import fixed_weights, label_guided_weights
from annotool.progress import Report, silent


@dataclass(kw_only=True, eq=False)
class TagModel(ABC):
    """An estimator over a list of views and a matrix of partial labels.

    trust_labels: no label is taken for a mistake, so the scores follow each one closely.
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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings, as scikit-learn's `clone` expects."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        vars(self).update(replace(self, **settings).get_params())
        return self

    def _require(self, *names: str, zero: bool = False) -> None:
        """Refuse these settings unless they are None, or finite and above zero, or `zero`."""
        for name in names:
            value = getattr(self, name)
            if not (value is None or 0 < value < np.inf or (zero and value == 0)):
                least = "that is not below" if zero else "above"
                raise AnnotoolError(f"The setting {name} must be a number {least} zero.")

    @abstractmethod
    def _check_settings(self) -> None:
        """Refuse impossible settings by name."""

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
        self._check_settings()
        geometry = views if isinstance(views, Geometry) else Geometry.of(views, report, self.limits)
        y = np.asarray(y)
        labels = Labels.of(y, listed, reviewed, geometry.groups)
        check_name_scores(name_scores, *y.shape)
        self.geometry_, points = geometry, geometry.points
        self._levels: FloatArray | None = None
        names = self._names(name_scores, [None] * y.shape[1], report)
        batches = evidence.batches(labels, names)
        if self.view_weights is None:
            alpha = label_guided_weights(points, geometry.prior, batches, report)
        else:
            alpha = fixed_weights(self.view_weights, points)
        limits = self.limits or Limits.for_size(len(points))
        embedding = Embedding.learn(points, alpha, limits.embedding_width, report)
        problem = Problem(geometry, labels, alpha, embedding.apply(points, report), limits, report)
        lesson = Lesson(problem, embedding, names, batches, self.trust_labels)
        if early is not None:
            early(copy.copy(self)._adopt(lesson, *lesson.draft()))
        return self._adopt(lesson, *lesson.learn(self.fitting_model, self._refine))

    def _adopt(self, lesson: Lesson, fit: FullFit, quick: QuickModel, refined: Refined) -> Self:
        labels, report = lesson.problem.labels, lesson.problem.report
        report(STAGE, 0, 0)
        concepts = refined.concepts or learn_concept_graph(labels.yes.T, refined.scores.T)
        report(STAGE, 0, 0)
        known = (
            learn_known_tags(labels, refined.held_out, concepts.weights, report)
            if self.known_tags
            else None
        )
        hints = Hints.of(known, labels, refined.held_out)
        slack = lesson.problem.limits.slack
        self._show(Scoreboard.of(quick, hints, labels, refined, lesson.names, slack, report))
        self._fit, self.concept_graph_, self.objective_ = fit, concepts, refined.objective
        self.alpha_ = lesson.problem.alpha if refined.alpha is None else refined.alpha
        self.graph_, self.graph_strength_ = refined.graph, refined.strength
        return self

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
        board, count, y = self._board, len(self._board.columns), np.asarray(y)
        added = [tag for tag in tags if not 0 <= tag < count]
        is_matched = y.shape[1:] == (len(tags),) == (len({*tags}),)
        if not is_matched or added != list(range(count, count + len(added))):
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
        geometry = self.geometry_
        return names_of(name_scores, self._levels, geometry.points, geometry.prior, report)

    @property
    def _board(self) -> Scoreboard:
        if not hasattr(self, "_fitted_board"):
            raise AnnotoolError("The model has not been fitted yet.")
        return self._fitted_board

    def _show(self, board: Scoreboard) -> None:
        self._fitted_board = board
        self.confidences_: list[FloatArray] = [column.confidences for column in board.columns]
        self.thresholds_: FloatArray = np.array([column.threshold for column in board.columns])
        self.calibrated_: BoolArray = np.array([c.is_calibrated for c in board.columns], bool)
        self.held_out_: list[HeldOut] = [column.held_out for column in board.columns]

    def decision_function(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return scores (photos, tags), of the fitted photos or of new ones."""
        board = self._board
        if views is not None:
            return score_newcomers(self._fit, board, self.geometry_.place(views), name_scores).T
        scores = [board.scores(tag) for tag in range(len(board.columns))]
        return np.reshape(scores, (len(scores), len(self.geometry_))).T

    def predict_proba(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return confidences (photos, tags), of the fitted photos or of new ones."""
        if views is None:
            shape = len(self._board.columns), len(self.geometry_)
            return np.reshape(self.confidences_, shape).T
        scores = self.decision_function(views, name_scores=name_scores)
        for row, column in zip(scores.T, self._board.columns, strict=True):
            row[:] = self._board.calibration.confidences(row, column.line)
        return scores

    def predict(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> BoolArray:
        """Return which pairs (photos, tags) reach their tag's threshold."""
        return self.predict_proba(views, name_scores=name_scores) >= self.thresholds_

    def explain(self, photo: int, tag: int) -> Explanation:
        """Split one pair's score into the model's own terms."""
        if not (0 <= tag < len(self._board.columns) and 0 <= photo < len(self.geometry_)):
            raise AnnotoolError(f"The model has no photo {photo} with a tag {tag}.")
        return explain(self._fit, self._board, photo, tag)
