"""What the two models share: fitting, updating, confidences and explanations."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.calibration import confidence
from annotool.models.concepts import learn_concept_graph
from annotool.models.fitting import FittingModel, FoldedStart, Problem, Start
from annotool.models.geometry import Geometry
from annotool.models.labels import Labels
from annotool.models.results import Explanation, HeldOut, Refined
from annotool.models.ridge import kernel_ridge
from annotool.models.view_weights import label_guided_weights
from annotool.progress import Report, silent
from annotool.terms import Verdict


@dataclass(kw_only=True, eq=False)
class TagModel(ABC):
    """An estimator over a list of views and a matrix of partial labels."""

    trust_labels: bool = False
    graph_strength: float | None = None
    fitting_model: FittingModel | None = None

    @abstractmethod
    def _refine(self, problem: Problem, start: Start) -> Refined:
        """Improve the fitting model's scores with this model's graph."""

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
        """Learn from `y`, shape (photos, tags), which holds `Verdict` numbers."""
        self.geometry_ = views if isinstance(views, Geometry) else Geometry.of(views, report)
        if y.ndim != 2 or len(y) != len(self.geometry_):
            raise AnnotoolError(f"The labels need a row for each of {len(self.geometry_)} photos.")
        labels = Labels.of(y, listed, reviewed, self.geometry_.groups)
        self.alpha_ = label_guided_weights(self.geometry_.points, labels)
        problem = Problem(self.geometry_, labels, self.alpha_, report)
        self._start = FoldedStart(self.fitting_model or kernel_ridge, problem)
        no_graph = csr_array((len(y), len(y)), dtype=np.float32)
        if early is not None:
            self._adopt(labels, Refined(self._start.scores, self._start.held_out, no_graph, (), 0))
            early(copy.copy(self))
        self._adopt(labels, self._refine(problem, self._start))
        return self

    def _adopt(self, labels: Labels, refined: Refined) -> None:
        count = len(refined.scores)
        self.graph_, self.objective_ = refined.graph, refined.objective
        self.graph_strength_ = refined.strength
        self.concept_graph_ = refined.concepts or learn_concept_graph(
            labels.yes.T, refined.scores.T
        )
        self.scores_: list[FloatArray] = []
        self.confidences_: list[FloatArray] = []
        self.held_out_: list[HeldOut] = []
        self.thresholds_: FloatArray = np.zeros(0, np.float32)
        self.calibrated_: BoolArray = np.zeros(0, bool)
        self._publish(range(count), labels, refined.scores, refined.held_out)

    def _publish(
        self, tags: Sequence[int], labels: Labels, scores: FloatArray, held_out: FloatArray
    ) -> None:
        count = max(len(self.scores_), max(tags, default=-1) + 1)
        self.scores_, self.confidences_ = list(self.scores_), list(self.confidences_)
        self.held_out_ = list(self.held_out_)
        self.thresholds_ = np.resize(self.thresholds_, count)
        self.calibrated_ = np.resize(self.calibrated_, count)
        for row, tag in enumerate(tags):
            known, yes = labels.verdicts[row] != Verdict.UNKNOWN, labels.yes[row]
            self.scores_[tag : tag + 1] = [scores[row]]
            self.confidences_[tag : tag + 1] = [confidence(scores[row])]
            self.held_out_[tag : tag + 1] = [
                HeldOut(labels.photos[known], yes[known], confidence(held_out[row, known]))
            ]
            leading = np.sort(self.confidences_[tag])[-yes.sum() - 10 :][0]
            self.thresholds_[tag] = min(0.5, leading) if yes.any() else np.inf
            self.calibrated_[tag] = min(yes.sum(), (known & ~yes).sum()) >= 5

    def update(
        self,
        tags: Sequence[int],
        y: IntArray,
        *,
        listed: BoolArray | None = None,
        reviewed: BoolArray | None = None,
        name_scores: FloatArray | None = None,
    ) -> Self:
        """Take in the present labels of some tags: `y` has shape (photos, len(tags))."""
        labels = Labels.of(y, listed, reviewed, self.geometry_.groups)
        start = FoldedStart(kernel_ridge, Problem(self.geometry_, labels, self.alpha_, silent))
        self._publish(tags, labels, start.scores, start.held_out)
        return self

    def decision_function(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return scores (photos, tags), of the fitted photos or of new ones."""
        if views is None:
            return np.array(self.scores_).T
        return self._start.score(self.geometry_.place(views)).T

    def predict_proba(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> FloatArray:
        """Return confidences (photos, tags), of the fitted photos or of new ones."""
        return confidence(self.decision_function(views, name_scores=name_scores))

    def predict(
        self, views: Sequence[FloatArray] | None = None, *, name_scores: FloatArray | None = None
    ) -> BoolArray:
        """Return which pairs (photos, tags) reach their tag's threshold."""
        return self.predict_proba(views, name_scores=name_scores) >= self.thresholds_

    def explain(self, photo: int, tag: int) -> Explanation:
        """Split one pair's score into the model's own terms."""
        points, known = self.geometry_.points, self.held_out_[tag]
        base = float(known.yes.sum() / (len(known.yes) + 1))
        x = points[known.photos].joined(self.alpha_)
        dual = np.linalg.solve(np.exp(x @ x.T - 1) + 0.2 * np.eye(len(x)), known.yes - base)
        terms = dual * np.exp(x @ points[photo : photo + 1].joined(self.alpha_)[0] - 1)
        order, score = np.argsort(-terms), float(self.scores_[tag][photo])
        return Explanation(
            score=score,
            confidence=float(self.confidences_[tag][photo]),
            base=base,
            name=0.0,
            graph=score - base - float(terms.sum()),
            recent=0.0,
            photos=known.photos[order],
            photo_terms=terms[order],
            view_terms=self.alpha_ * terms.sum(),
            tags=np.zeros(0, int),
            tag_terms=np.zeros(0),
        )
