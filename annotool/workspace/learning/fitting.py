"""Running a model on a collection: the full fit, and the quick update after decisions."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.models import OptimalGraph, SemanticContext
from annotool.models.base import TagModel
from annotool.progress import Report, silent
from annotool.terms import Source, TagPath
from annotool.workspace.learning.coherence import coherent
from annotool.workspace.learning.geometry_cache import prepared_views
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.learning.suggestions import (
    Learned,
    Suggestions,
    TagSuggestions,
    WeightRound,
)
from annotool.workspace.learning.tag_selection import select_tags
from annotool.workspace.workspace import Workspace

_ESTIMATORS: dict[ModelKind, type[TagModel]] = {
    ModelKind.OGL: OptimalGraph,
    ModelKind.CONTEXT: SemanticContext,
}
_MAX_ROUNDS = 200
_HEADING_THRESHOLD = 0.5


def estimator(settings: ModelSettings) -> TagModel:
    """Return a new, unfitted model."""
    return _ESTIMATORS[settings.kind](
        trust_labels=settings.trust_labels, graph_strength=settings.graph_strength
    )


def fit(
    workspace: Workspace,
    settings: ModelSettings | None = None,
    report: Report = silent,
    early: Callable[[Suggestions], None] | None = None,
    previous: Suggestions | None = None,
) -> Suggestions:
    """Learn from all the labels. The collection needs at least one photo.

    early: gets usable suggestions before the graph is done.
    previous: lends its geometry, and the course of the feature weights so far.
    """
    settings = settings or ModelSettings.load(workspace.catalog.settings)
    previous = previous or Suggestions()
    known = previous.learned.prepared if previous.learned else None
    with prepared_views(workspace, report, known) as views:
        labels, count = workspace.labels, len(views.geometry)
        # Columns go by name, not by age, so the order of the decisions cannot matter.
        tags = select_tags(labels)

        def conclude(model: TagModel) -> Suggestions:
            return _conclude(Learned(model, settings, labels, tags, views), previous.rounds)

        y, listed, reviewed = training_labels(labels, tags, count)
        model = estimator(settings).fit(
            views.geometry,
            y,
            listed=listed,
            reviewed=reviewed,
            name_scores=name_scores(workspace, labels.vocabulary, tags, count, report),
            report=report,
            early=None if early is None else lambda draft: early(conclude(draft)),
        )
    return conclude(model)


def _conclude(learned: Learned, rounds: Sequence[WeightRound]) -> Suggestions:
    weights = dict(zip(learned.views, learned.model.alpha_.tolist(), strict=True))
    latest = WeightRound(len(learned.labels.standing()), weights)
    earlier = [past for past in rounds[-_MAX_ROUNDS:] if past.decisions != latest.decisions]
    return Suggestions(_by_tag(learned, learned.tags), (*earlier, latest), learned)


def update(workspace: Workspace, suggestions: Suggestions) -> Suggestions:
    """Take in what was decided since these suggestions were made, without a full fit."""
    earlier, labels = suggestions.learned, workspace.labels
    if earlier is None or earlier.labels is labels:
        return suggestions
    vocabulary, before = labels.vocabulary, earlier.labels.vocabulary
    changed, known = set(labels.changed_tags(earlier.labels).tolist()), earlier.columns.keys()
    is_rearranged = vocabulary is not before or not changed <= known
    added = [tag for tag in select_tags(labels) if tag not in known] if is_rearranged else []
    renamed = _reworded(earlier.tags, vocabulary, before) + added
    tags = (*earlier.tags, *added)
    learned = replace(earlier, model=copy.copy(earlier.model), labels=labels, tags=tags)

    count = learned.photo_count
    for batch, is_renamed in ((renamed, True), (sorted(changed & known - {*renamed}), False)):
        if batch:
            y, listed, reviewed = training_labels(labels, batch, count)
            learned.model.update(
                [learned.columns[tag] for tag in batch],
                y,
                listed=listed,
                reviewed=reviewed,
                name_scores=(
                    name_scores(workspace, vocabulary, batch, count) if is_renamed else None
                ),
            )
    if vocabulary is before and not added:
        # A decision also moves the tags that are related to its own.
        own = [learned.columns[tag] for tag in changed & known]
        columns = {*own, *learned.model.confidences_.informed_by(own)}
        moved = [tags[column] for column in columns if tags[column] in vocabulary]
        by_tag = {**suggestions.by_tag, **_by_tag(learned, moved)}
    else:
        by_tag = _by_tag(learned, [tag for tag in tags if tag in vocabulary])
    return replace(suggestions, by_tag=by_tag, learned=learned)


def training_labels(
    labels: Labels, tags: Sequence[TagId], count: int
) -> tuple[IntArray, BoolArray, BoolArray]:
    """Return a model's `y`, `listed` and `reviewed` for these tags and the first photos."""
    sources = labels.sources(tags=tags)[:count]
    with_list, in_lists = labels.keyword_lists
    listed = np.zeros(sources.shape, bool, order="F")
    if with_list.any():
        np.logical_and(with_list[:count, None], in_lists[list(tags)], out=listed)
        # An accept by threshold leaves the weak no in place, or it would teach after all.
        listed &= (sources != np.int8(Source.TYPED)) & (sources != np.int8(Source.REVIEWED))
    return labels.confirmed(tags=tags)[:count], listed, sources == np.int8(Source.REVIEWED)


def _wording(vocabulary: Vocabulary, tag: TagId) -> tuple[TagPath, str]:
    return vocabulary.path(tag), vocabulary[tag].description


def _reworded(tags: Sequence[TagId], vocabulary: Vocabulary, before: Vocabulary) -> list[TagId]:
    if vocabulary is before:
        return []
    return [
        tag
        for tag in tags
        if tag in vocabulary
        and (tag not in before or _wording(vocabulary, tag) != _wording(before, tag))
    ]


def name_scores(
    workspace: Workspace,
    vocabulary: Vocabulary,
    tags: Sequence[TagId],
    count: int,
    report: Report = silent,
) -> FloatArray | None:
    """Return how well the first photos fit each tag's name, if an encoder understands text."""
    wordings = [_wording(vocabulary, tag) for tag in tags]
    scores = workspace.views.name_prior(wordings, report=report)
    return None if scores is None else scores[:count]


def _by_tag(learned: Learned, tags: Iterable[TagId]) -> dict[TagId, TagSuggestions]:
    """Return the model's results for the trees that hold these tags."""
    model, columns, vocabulary = learned.model, learned.columns, learned.labels.vocabulary
    roots = np.unique(vocabulary.roots[list(tags)]).tolist()
    headings = _parents_without_noes(learned, roots)
    trees = set(vocabulary.ids[np.isin(vocabulary.roots[vocabulary.ids], roots)].tolist())
    wanted = sorted((trees & columns.keys()) - headings)
    own = dict(zip(wanted, model.confidences_.columns([columns[t] for t in wanted]), strict=True))
    thresholds, calibrated = model.thresholds_, model.calibrated_
    return {
        tag: TagSuggestions(
            confidences,
            _HEADING_THRESHOLD if tag in headings else float(thresholds[columns[tag]]),
            bool(calibrated[columns[tag]]),
        )
        for root in roots
        for tag, confidences in coherent(vocabulary, root, own).items()
        if tag in columns
    }


def _parents_without_noes(learned: Learned, roots: list[TagId]) -> set[TagId]:
    """Return the parents in these trees that have only ever had yeses through their children.

    A model of their own would have met no counterexample, and would propose them everywhere.
    """
    labels, held_out = learned.labels, learned.model.held_out_
    vocabulary = labels.vocabulary
    parents = vocabulary.parents[np.isin(vocabulary.roots, roots) & (vocabulary.parents >= 0)]
    learned_parents = learned.columns.keys() & parents.tolist()
    unopposed = {tag for tag in learned_parents if held_out[learned.columns[tag]].yes.all()}
    return unopposed and unopposed - set(np.unique(labels.standing(tags=roots).tags).tolist())
