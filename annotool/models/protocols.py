"""The papers' experiments: fit on some photos' labels, and measure on the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models import metrics
from annotool.models.base import TagModel
from annotool.models.preprocessing.geometry import Geometry
from annotool.models.splits import Split
from annotool.progress import Report, silent
from annotool.terms import Verdict


@dataclass(frozen=True)
class Task:
    """Photos with the labels to learn from and to measure against. See `TagModel.fit`.

    The arrays all have shape (photos, tags).
    """

    geometry: Geometry
    labels: IntArray
    listed: BoolArray | None = None
    reviewed: BoolArray | None = None
    name_scores: FloatArray | None = None


@dataclass(frozen=True)
class Predictions:
    """What a model said of photos that it had no labels for. Each is (those photos, tags).

    truth: unknown for a tag that the model was shown no yes of.
    """

    truth: IntArray
    confidences: FloatArray
    suggested: BoolArray


@dataclass(frozen=True)
class Measures:
    """Every measure of one set of predictions. The arrays have a row for each tag."""

    average_precisions: FloatArray
    f_scores: FloatArray
    curves: FloatArray
    top: metrics.TopScores
    bands: list[metrics.Band]

    @property
    def mean_average_precision(self) -> float:
        return metrics.defined_mean(self.average_precisions)


def fit_split(model: TagModel, task: Task, split: Split, report: Report = silent) -> TagModel:
    """Return a new model with the settings of `model`, fitted on the split's training labels."""
    shown = np.zeros((len(task.labels), 1), bool)
    shown[split.train] = True
    unfitted: TagModel = clone(model)
    return unfitted.fit(
        task.geometry,
        split.shown(task.labels),
        listed=None if task.listed is None else task.listed & shown,
        reviewed=None if task.reviewed is None else task.reviewed & shown,
        name_scores=task.name_scores,
        report=report,
    )


def predict_split(fitted: TagModel, task: Task, split: Split) -> Predictions:
    """Return what a model from `fit_split` says of the test photos.

    What a photo's imported keywords leave out is measured as a no, as in the papers' data.
    """
    truth = task.labels[split.test]
    if task.listed is not None:
        truth[task.listed[split.test] & (truth == Verdict.UNKNOWN)] = Verdict.NO
    truth[:, ~split.taught(task.labels)] = Verdict.UNKNOWN
    confidences = fitted.confidences_.at(split.test)
    return Predictions(truth, confidences, confidences >= fitted.thresholds_)


def measure(predictions: Predictions) -> Measures:
    """Take every measure. Ranking a tag takes a no as well as a yes."""
    truth, confidences = predictions.truth, predictions.confidences
    ranked = np.where((truth == Verdict.NO).any(axis=0), truth, Verdict.UNKNOWN)
    return Measures(
        metrics.average_precisions(ranked, confidences),
        metrics.f_scores(truth, predictions.suggested),
        metrics.precision_recall_curves(ranked, confidences),
        metrics.top_scores(truth, confidences),
        metrics.calibration_bands(truth, confidences),
    )


def measure_splits(
    model: TagModel, task: Task, splits: Sequence[Split], report: Report = silent
) -> tuple[Measures, FloatArray]:
    """Fit on each split, and return the measures of all their predictions and the mean α.

    It reports the number of splits that are done.
    """
    parts: list[Predictions] = []
    alphas = []
    for split in splits:
        fitted = fit_split(
            model, task, split, lambda stage, *_: report(stage, len(parts), len(splits))
        )
        parts.append(predict_split(fitted, task, split))
        alphas.append(fitted.alpha_)
    pooled = Predictions(
        np.vstack([part.truth for part in parts]),
        np.vstack([part.confidences for part in parts]),
        np.vstack([part.suggested for part in parts]),
    )
    return measure(pooled), np.mean(alphas, axis=0)


def as_part(report: Report, stage: str, before: int, total: int) -> Report:
    """Return a `Report` for work that comes after `before` of an experiment's `total` fits."""
    return lambda _, done, __: report(stage, before + done, total)
