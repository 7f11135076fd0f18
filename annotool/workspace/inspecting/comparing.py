"""The two models side by side, on the curator's own labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.evaluation.subjects import Subject
from annotool.exchange.spelling import spell_tag
from annotool.models import protocols
from annotool.models.splits import group_folds
from annotool.models.text_prior.matching import Matches
from annotool.progress import Report, silent
from annotool.terms import Verdict, name_key
from annotool.workspace.learning.caption_evidence import name_evidence
from annotool.workspace.learning.fitting import estimator, training_labels
from annotool.workspace.learning.geometry_cache import prepared_views
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.workspace import Workspace

FOLDS = 5
FEWEST_EACH_WAY = 20
"""Yeses, and noes, for a tag to be measured. With fewer, a perfect ranking comes by chance."""


@dataclass(frozen=True)
class Comparison:
    """Cross-validated measures, whose arrays follow `tags` and are NaN for too few labels.

    better: None unless one model leads by two standard errors over the tags.
    """

    tags: tuple[TagId, ...]
    photos: int
    measures: Mapping[ModelKind, protocols.Measures]
    better: ModelKind | None


def _task(
    workspace: Workspace, report: Report
) -> tuple[protocols.Task, tuple[TagId, ...], tuple[str, ...]]:
    """Return what the models learn from here, the tag of each column, and the views' names."""
    with prepared_views(workspace, report) as views:
        geometry, labels = views.geometry, workspace.labels
    tags = tuple(labels.vocabulary)
    # A box would give away the label of a photo that is held out.
    matches = name_evidence(workspace, labels, tags, len(geometry), report, boxes=False)
    names = matches.scores if isinstance(matches, Matches) else matches
    task = protocols.Task(geometry, *training_labels(labels, tags, len(geometry)), names)
    return task, tags, views.names


def from_collection(
    workspace: Workspace, report: Report = silent, named: Collection[str] = ()
) -> Subject:
    """Take the collection's views, and the labels that its models learn from.

    A private tag gets a number for a name, unless it is among the `named`.
    """
    task, tags, view_names = _task(workspace, report)
    vocabulary, asked = workspace.labels.vocabulary, set(map(name_key, named))
    names = [spell_tag(vocabulary.path(tag)) for tag in tags]
    for column, tag in enumerate(tags):
        if vocabulary.is_private(tag) and name_key(names[column]) not in asked:
            names[column] = f"private tag {tag}"
    return Subject(task, view_names, names, workspace.photos.paths[: len(task.labels)].tolist())


def compare_models(workspace: Workspace, report: Report = silent) -> Comparison:
    """Cross-validate both models, holding near-duplicates out together. It takes ten full fits."""
    task, tags, _ = _task(workspace, report)
    folds = group_folds(task.labels, task.geometry.groups, FOLDS)
    too_few = AnnotoolError(
        f"There are too few labels: it takes a tag with {FEWEST_EACH_WAY} yeses and "
        f"{FEWEST_EACH_WAY} noes. Review a tag, or mark some photos done."
    )
    yeses, noes = (np.sum(task.labels == each, axis=0) for each in (Verdict.YES, Verdict.NO))
    if task.listed is not None:
        noes += np.sum(task.listed & (task.labels == Verdict.UNKNOWN), axis=0)
    is_measured = np.minimum(yeses, noes) >= FEWEST_EACH_WAY
    if len(folds) < 2 or not is_measured.any():
        raise too_few
    settings = ModelSettings.load(workspace.catalog.settings)
    measures: dict[ModelKind, protocols.Measures] = {}
    for number, kind in enumerate(ModelKind):
        part = protocols.as_part(
            report, "Comparing the models", number * len(folds), 2 * len(folds)
        )
        model = estimator(replace(settings, kind=kind))
        own, _ = protocols.measure_splits(model, task, folds, part)
        measures[kind] = replace(
            own,
            average_precisions=np.where(is_measured, own.average_precisions, np.nan),
            f_scores=np.where(is_measured, own.f_scores, np.nan),
        )

    lead = measures[ModelKind.OGL].average_precisions
    lead = lead - measures[ModelKind.CONTEXT].average_precisions
    lead = lead[~np.isnan(lead)]
    if not len(lead):
        raise too_few
    better = None
    if len(lead) > 2 and abs(lead.mean()) > 2 * lead.std(ddof=1) / np.sqrt(len(lead)):
        better = ModelKind.OGL if lead.mean() > 0 else ModelKind.CONTEXT
    return Comparison(tags, sum(len(fold.test) for fold in folds), measures, better)
