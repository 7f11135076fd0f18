"""What the two models share. `TagModel.fit` is one whole fit, in order."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted, check_random_state

from annotool.arrays import BoolArray, FloatArray, IntArray, trim_heap
from annotool.errors import AnnotoolError
from annotool.models import tuning
from annotool.models.calibration.platt import HeldOut
from annotool.models.context.concepts import learn_concept_graph
from annotool.models.context.known_tags import known_tag_slopes
from annotool.models.incremental.out_of_sample import FitState, out_of_sample_scores
from annotool.models.incremental.scores import IncrementalScores, update_features
from annotool.models.inspection.explanations import Explanation, explain
from annotool.models.kernel_ridge import Kernel, KernelRidge
from annotool.models.labels import TrainingLabels
from annotool.models.limits import Limits
from annotool.models.marginal_likelihood import batches_of
from annotool.models.numerics.algebra import LinearMap
from annotool.models.numerics.blocks import StageReport, quiet, sample, score_matrix
from annotool.models.numerics.parallel import fill_rows
from annotool.models.preprocessing.geometry import Geometry
from annotool.models.preprocessing.points import Embedding
from annotool.models.preprocessing.view_weights import fixed_weights, label_guided_weights
from annotool.models.problem import BaseScores, Problem, Solution
from annotool.models.regressors import CrossValidated
from annotool.models.text_prior.matching import Matches
from annotool.models.text_prior.names import (
    NamePrior,
    check_name_scores,
    name_priors,
    photo_biases,
    zero_shot_scores,
)
from annotool.models.text_prior.region_classifier import add_region_terms
from annotool.models.text_prior.slopes import unexplained
from annotool.progress import Report, silent

SAMPLE = 5_000
"""Enough photos to fit a linear map from the embedding."""


class UnfittedModel(AnnotoolError, NotFittedError):  # type: ignore[misc]
    """A model was asked for results before `fit`."""


@dataclass(kw_only=True, eq=False, repr=False)
class TagModel(BaseEstimator, ABC):  # type: ignore[misc]
    """An estimator over a list of views and a matrix of partial labels.

    Parameters
    ----------
    trust_labels: no label is taken for a mistake, so the scores follow each one closely.
    graph_strength: how much the graph counts. 0 leaves the fitting model alone.
    graph_view: the fitting model also sees the photos' coordinates smoothed over the graph.
    fitting_model: any scikit-learn regressor, in place of kernel ridge.
    view_weights: a fixed α, instead of the one that the labels choose.
    known_tags: a photo's decided tags inform its other tags.
    limits: the approximations; by default they follow the size of the collection.
    random_state: draws the background photos, the landmarks, the exemplars and the samples.

    Attributes
    ----------
    confidences_: for each tag an array (photos,); `.at(photos, tags)` gives a few rows quickly.
    thresholds_, calibrated_, held_out_: for each tag. `update` renews these four.
    alpha_, graph_, graph_strength_, objective_, concept_graph_, geometry_: of the last `fit`.
    """

    trust_labels: bool = False
    graph_strength: float | None = None
    graph_view: bool = True
    fitting_model: Any = None
    view_weights: Sequence[float] | None = None
    known_tags: bool = True
    limits: Limits | None = None
    random_state: int | np.random.RandomState | None = 0

    @abstractmethod
    def _check_settings(self) -> None:
        """Refuse impossible settings by name."""

    @abstractmethod
    def _build_graph(self, problem: Problem) -> Any:
        """Return this model's graph of the photos, from the embedding alone."""

    @abstractmethod
    def _smooth_features(self, problem: Problem, graph: Any, rows: FloatArray) -> FloatArray | None:
        """Return rows (photos, d) smoothed over the graph, or None if nothing would use them."""

    @abstractmethod
    def _minimise_objective(self, problem: Problem, graph: Any, base: BaseScores) -> Solution:
        """Minimise the paper's objective, starting from the base scores."""

    def fit(
        self,
        views: Sequence[FloatArray] | Geometry,
        y: IntArray,
        *,
        listed: BoolArray | None = None,
        reviewed: BoolArray | None = None,
        name_scores: FloatArray | Matches | None = None,
        report: Report = silent,
        early: Callable[[Self], None] | None = None,
    ) -> Self:
        """Learn from partial labels. If it fails or is cancelled, the model stays as it was.

        views: arrays (photos, d), of any scale, with NaN rows for missing photos.
        y: shape (photos, tags): 1 for yes, 0 for no, -1 for unknown.
        listed: shape (photos,) or like y: the labels come from a keyword list, so that unknown
            means a weak no.
        reviewed: like y: the verdict answered a suggestion.
        name_scores: like y: the similarity of each photo to each tag's name, NaN where missing.
            With `Matches` the model also learns from the photos' regions.
        early: is given a usable model without a graph, well before the fit is done.
        """
        self._check_settings()

        def stage(title: str) -> StageReport:
            return partial(report, title)

        new = copy.copy(self)
        seed = new._seed = int(check_random_state(self.random_state).randint(2**31 - 1))

        # 1. The views on one scale, the labels as weights, and the names' zero-shot scores.
        geometry = views if isinstance(views, Geometry) else Geometry.of(views, report, self.limits)
        new.geometry_, points, y = geometry, geometry.points, np.asarray(y)
        new._biases = None
        limits = self.limits or Limits.for_size(len(points))
        labels = TrainingLabels.of(y, listed, reviewed, geometry.groups, seed)
        tag_count = y.shape[1]
        del y, listed, reviewed
        names = new._names(name_scores, [None] * tag_count, stage("Reading tag names"))
        zero_shot = zero_shot_scores(names, labels.photos)

        # 2. The view weights α, and the embedding z of the weighted views.
        residuals, named_share = unexplained(labels, zero_shot)
        batches = batches_of(labels, residuals)
        weighing = stage("Weighing features")
        if self.view_weights is None:
            alpha = label_guided_weights(points, geometry.prior, batches, weighing)
        else:
            alpha = fixed_weights(self.view_weights, points)
        embedding = Embedding.fit(points, alpha, limits.embedding_width, weighing, seed)
        z = embedding.apply(points, stage("Combining features"))
        points.page_out()
        g, to_g = np.zeros((len(z), 0), np.float32), None  # No graph view until step 3.
        width = min(limits.update_width, z.shape[1])
        labelled = labels.photos[labels.observed.any(axis=1)]
        if early is not None:
            kernel = self._with_penalty(Kernel.fit(z, g, [], labels.per_tag, weighing), named_share)
            state = FitState(embedding, labelled, width, kernel, g)
            early(copy.copy(new)._draft(state, z, labels, names, stage("Scoring photos")))

        # 3. The model's graph, and the graph view g: z smoothed over it, as more features.
        problem = Problem(geometry, labels, z, limits, seed, stage)
        graph = self._build_graph(problem)
        if self.graph_view and self.graph_strength != 0:
            rows = z[:, : tuning.GRAPH_VIEW_WIDTH].copy()
            if (smoothed := self._smooth_features(problem, graph, rows)) is not None:
                g, to_g = _graph_view(z, smoothed, seed)

        # 4. The base scores G: the fitting model's, the names', and the regions'.
        learning = stage("Learning the tags")
        kernel = self._with_penalty(
            Kernel.fit(z, g, batches, labels.per_tag, learning), named_share
        )
        predictor: KernelRidge | CrossValidated
        if self.fitting_model is None:
            predictor, learned = KernelRidge.fit(
                kernel, z, g, labels, zero_shot, limits.landmarks, seed, learning
            )
        else:
            predictor, learned = CrossValidated.fit(
                self.fitting_model, z, g, labels, zero_shot, learning
            )
        del residuals, batches, zero_shot
        base = BaseScores(score_matrix(len(z), tag_count), learned.held_out)
        cost = min(len(labels.photos), limits.landmarks) * (z.shape[1] + tag_count + 1_000)
        fill_rows(base.scores, partial(_predicted, predictor, z, g), cost, stage("Scoring photos"))
        for tag, name in enumerate(names):
            if name:
                base.scores[:, tag] += learned.slopes[tag] * name.zero_shot
        regions = {}
        if isinstance(name_scores, Matches):
            looking = stage("Looking inside photos")
            regions = add_region_terms(base, name_scores, labels, learned.trust, looking)

        # 5. The paper's own objective, and a linear map to what it adds, for new photos.
        some = sample(len(z), SAMPLE, seed)
        before = replace(base, scores=base.scores[some])
        solution = self._minimise_objective(problem, graph, base)
        after = solution.scores[some].astype(np.float32)
        held_out = before.held_out_after(after) if solution.held_out is None else solution.held_out
        correction = LinearMap.fit(z[some], after - before.scores)
        del problem, graph, base, before
        # This is where a fit needs the most memory, and a review has read the views meanwhile.
        trim_heap()
        points.page_out()
        features = update_features(kernel, z[:, :width], g)
        del z

        # 6. The concept graph, and what a photo's decided tags say of its others.
        relating = stage("Learning how tags relate")
        concepts = solution.concepts or learn_concept_graph(labels.yes, after)
        known = csc_array(concepts.weights.shape, dtype=np.float32)
        if self.known_tags:
            known = known_tag_slopes(labels, held_out, concepts.weights, relating)

        # 7. Confidences and thresholds, in the form that `update` carries on from.
        new.confidences_ = IncrementalScores.empty(features, labels, kernel).after_fit(
            labels, names, solution.scores, held_out, known, stage("Working out confidences")
        )
        slopes = tuple(learned.slopes - [tag.slope for tag in new.confidences_.tags])
        new._state = FitState(
            embedding, labelled, width, kernel, g, to_g, predictor, slopes, correction, regions
        )
        new.alpha_ = alpha if solution.alpha is None else solution.alpha
        new.graph_, new.graph_strength_ = solution.graph, solution.strength
        new.concept_graph_, new.objective_ = concepts, solution.objective
        self.__dict__ = new.__dict__
        return self

    def _with_penalty(self, kernel: Kernel, named_share: float) -> Kernel:
        """Return the kernel with the ridge penalty that the names and `trust_labels` call for."""
        noise = kernel.noise + tuning.NAMED_NOISE * named_share
        return replace(kernel, noise=tuning.TRUSTED_NOISE if self.trust_labels else noise)

    def _draft(
        self,
        state: FitState,
        z: FloatArray,
        labels: TrainingLabels,
        names: list[NamePrior | None],
        report: StageReport,
    ) -> Self:
        """Become the model for `early`: the linear model of `update` alone, with no graph."""
        features = update_features(state.kernel, z[:, : state.width], state.graph_view)
        empty = IncrementalScores.empty(features, labels, state.kernel)
        self.confidences_ = empty.updated(range(len(names)), labels, names, report)
        scores = self.confidences_.scores(sample(len(z), SAMPLE), range(len(names)))
        self._state, self.alpha_ = state, state.embedding.alpha
        self.graph_: csr_array = csr_array(csc_array((len(z), len(z)), dtype=np.float32))
        self.objective_: tuple[float, ...] = ()
        self.concept_graph_, self.graph_strength_ = learn_concept_graph(labels.yes, scores), 0.0
        return self

    def update(
        self,
        tags: Sequence[int],
        y: IntArray,
        *,
        listed: BoolArray | None = None,
        reviewed: BoolArray | None = None,
        name_scores: FloatArray | Matches | None = None,
    ) -> Self:
        """Quickly take in the present labels of some tags.

        The arguments are those of `fit`, with a column for each of `tags`. The next free number
        adds a tag. A tag keeps its name scores until it is given others.

        No array is written to, so a `copy.copy` of the model keeps its results.
        """
        current, count, y = self._current_scores, len(self._current_scores), np.asarray(y)
        added = [tag for tag in tags if not 0 <= tag < count]
        is_matched = y.shape[1:] == (len(tags),) == (len({*tags}),)
        if not is_matched or added != list(range(count, count + len(added))):
            raise AnnotoolError("An update needs one column for each tag, old or next in line.")
        if len(tags):
            groups = self.geometry_.groups
            labels = TrainingLabels.of(y, listed, reviewed, groups, self._seed, current.photos)
            kept = [current.tags[tag].name if tag < count else None for tag in tags]
            self.confidences_ = current.updated(tags, labels, self._names(name_scores, kept))
        return self

    def alternatives(self, tags: Sequence[int], y: IntArray) -> IncrementalScores:
        """Return what the linear model alone makes of other labels: a column for each of `tags`."""
        current = self._current_scores
        labels = TrainingLabels.of(y, None, None, self.geometry_.groups, self._seed, current.photos)
        blank = replace(current, tags=(), known_tags=csc_array((0, 0)), _cache={})
        return blank.updated(range(len(tags)), labels, [current.tags[tag].name for tag in tags])

    def _names(
        self,
        name_scores: FloatArray | Matches | None,
        otherwise: list[NamePrior | None],
        report: StageReport = quiet,
    ) -> list[NamePrior | None]:
        if name_scores is None:
            return otherwise
        if isinstance(name_scores, Matches):
            # No photo has a bias here, as the names' mean was taken off their directions.
            biases, has_parts = np.zeros(1, np.float32), name_scores.index.regions.count > 1
            weight = (
                tuning.REGION_VIEW_PREDICTION_WEIGHT if has_parts else tuning.VIEW_PREDICTION_WEIGHT
            )
            return name_priors(
                name_scores.scores, biases, self.geometry_, weight, name_scores.odds, report
            )
        check_name_scores(name_scores, (len(self.geometry_), len(otherwise)))
        if self._biases is None:
            self._biases: FloatArray | None = photo_biases(name_scores, report)
        return name_priors(
            name_scores, self._biases, self.geometry_, tuning.VIEW_PREDICTION_WEIGHT, {}, report
        )

    @property
    def _current_scores(self) -> IncrementalScores:
        try:
            check_is_fitted(self)
        except NotFittedError:
            raise UnfittedModel("The model has not been fitted yet.") from None
        return self.confidences_

    @property
    def thresholds_(self) -> FloatArray:
        return np.array([tag.threshold for tag in self.confidences_.tags])

    @property
    def calibrated_(self) -> BoolArray:
        return np.array([tag.is_calibrated for tag in self.confidences_.tags], bool)

    @property
    def held_out_(self) -> list[HeldOut]:
        return [tag.held_out for tag in self.confidences_.tags]

    def decision_function(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return scores (photos, tags), of the fitted photos or of new ones."""
        current = self._current_scores
        if views is None:
            return current.scores(slice(None), range(len(current)))
        return out_of_sample_scores(self._state, current, self.geometry_.place(views), name_scores)

    def predict_proba(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return confidences (photos, tags), of the fitted photos or of new ones."""
        scores = self.decision_function(views, name_scores=name_scores)
        return self.confidences_.calibrated(scores, range(scores.shape[1]))

    def predict(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> BoolArray:
        """Return which pairs (photos, tags) reach their tag's threshold."""
        return self.predict_proba(views, name_scores=name_scores) >= self.thresholds_

    def explain(self, photo: int, tag: int) -> Explanation:
        """Split one pair's score into the model's own terms."""
        if not (0 <= tag < len(self._current_scores) and 0 <= photo < len(self.geometry_)):
            raise AnnotoolError(f"The model has no photo {photo} with a tag {tag}.")
        return explain(self._state, self.confidences_, self.geometry_.points, photo, tag)

    def direction(self, tag: int) -> FloatArray | None:
        """Return what the last `fit` looked for in regions for a tag, if it learned that."""
        term = self._state.regions.get(tag)
        return term.direction if term else None

    def _require(self, *names: str, zero: bool = False) -> None:
        """Refuse these settings unless they are None, or finite and above zero, or `zero`."""
        for name in names:
            value = getattr(self, name)
            if not (value is None or 0 < value < np.inf or (zero and value == 0)):
                least = "that is not below" if zero else "above"
                raise AnnotoolError(f"The setting {name} must be a number {least} zero.")


def _predicted(
    predictor: KernelRidge | CrossValidated, z: FloatArray, g: FloatArray, rows: slice
) -> FloatArray:
    return predictor.predict(z[rows], g[rows])


def _graph_view(z: FloatArray, smoothed: FloatArray, seed: int) -> tuple[FloatArray, LinearMap]:
    """Return the smoothed rows mixed with their linear prediction from z, and that prediction.

    The mix keeps what the graph says of which directions matter, and little of any one wrong edge.
    Its rows have a mean square length of 1.
    """
    some = sample(len(z), SAMPLE, seed)
    linear = LinearMap.fit(z[some], smoothed[some])
    mixed = tuning.LINEAR_SHARE * linear(z) + (1 - tuning.LINEAR_SHARE) * smoothed
    length = max(float(np.linalg.norm(mixed)) / len(z) ** 0.5, 0.1)
    return mixed / length, LinearMap(linear.weights / length, linear.offsets / length)
