"""Running a model on a collection: the full fit, and the quick update after decisions."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from annotool.arrays import BoolArray, IntArray, distinct
from annotool.catalog.labels import NO_SOURCE, Labels
from annotool.catalog.vocabulary import TagId
from annotool.models import OptimalGraph, SemanticContext
from annotool.models.base import TagModel
from annotool.models.numerics.blocks import sample
from annotool.progress import Report, silent
from annotool.terms import Source, Verdict
from annotool.workspace.learning.caption_evidence import name_evidence
from annotool.workspace.learning.coherence import CoherentConfidences
from annotool.workspace.learning.geometry_cache import mapped, prepared_views
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.learning.page_evidence import recalibrate
from annotool.workspace.learning.suggestions import (
    Learned,
    Suggestions,
    TagSuggestions,
    WeightRound,
)
from annotool.workspace.learning.tag_matches import wording
from annotool.workspace.learning.tag_selection import select_tags
from annotool.workspace.workspace import Workspace

_ESTIMATORS: dict[ModelKind, type[TagModel]] = {
    ModelKind.OGL: OptimalGraph,
    ModelKind.CONTEXT: SemanticContext,
}
_MAX_ROUNDS = 200
_EXAMPLES_PER_CHILD = 3
_MOST_PAIRS_TO_UPDATE = 1_000_000
_MOST_TAGS_TO_UPDATE = 250
_MOST_PHOTOS_TO_WEIGH = 2_000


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
            learned = recalibrate(workspace, Learned(model, settings, labels, tags, views))
            return _conclude(learned, previous.rounds)

        # No reference stays here, so that the model can free these large arrays early.
        given: dict[str, Any] = {}
        given["y"], given["listed"], given["reviewed"] = training_labels(labels, tags, count)
        model = estimator(settings).fit(
            views.geometry,
            given.pop("y"),
            listed=given.pop("listed"),
            reviewed=given.pop("reviewed"),
            name_scores=name_evidence(workspace, labels, tags, count, report),
            report=report,
            early=None if early is None else lambda draft: early(conclude(draft)),
        )
    if views is not known:
        views = mapped(workspace, views)
        model.geometry_ = views.geometry
    return conclude(model)


def _conclude(learned: Learned, rounds: Sequence[WeightRound]) -> Suggestions:
    weights = dict(zip(learned.views, learned.model.alpha_.tolist(), strict=True))
    latest = WeightRound(len(learned.labels.standing()), weights)
    earlier = [past for past in rounds[-_MAX_ROUNDS:] if past.decisions != latest.decisions]
    return Suggestions(_by_tag(learned), (*earlier, latest), learned)


def update(
    workspace: Workspace, suggestions: Suggestions, labels: Labels | None = None
) -> Suggestions:
    """Take in what was decided since these suggestions were made, without a full fit."""
    earlier, labels = suggestions.learned, labels or workspace.labels
    if earlier is None or earlier.labels is labels:
        return suggestions
    vocabulary, before = labels.vocabulary, earlier.labels.vocabulary
    changed, known = set(labels.changed_tags(earlier.labels).tolist()), earlier.columns.keys()
    is_rearranged = vocabulary is not before or not changed <= known
    is_rearranged |= labels.focus != earlier.labels.focus
    added = [tag for tag in select_tags(labels) if tag not in known] if is_rearranged else []
    renamed = _redescribed(earlier.tags, labels, earlier.labels, changed) + added
    tags = (*earlier.tags, *added)
    learned = replace(earlier, model=copy.copy(earlier.model), labels=labels, tags=tags)

    count = learned.photo_count
    decided = _worth_updating(earlier, labels, sorted(changed & known - {*renamed}))
    for batch, is_renamed in ((renamed, True), (decided, False)):
        if batch:
            y, listed, reviewed = training_labels(labels, batch, count)
            learned.model.update(
                [learned.columns[tag] for tag in batch],
                y,
                listed=listed,
                reviewed=reviewed,
                name_scores=(
                    name_evidence(workspace, labels, batch, count) if is_renamed else None
                ),
            )
    learned = recalibrate(workspace, learned, [*renamed, *decided])
    return replace(suggestions, by_tag=_by_tag(learned), learned=learned)


def _worth_updating(earlier: Learned, labels: Labels, tags: list[TagId]) -> list[TagId]:
    """Return which of the changed tags to update now. The others wait for the next full fit.

    A done mark says no to nearly every tag, as the model expected. Where updating them all would
    take long, only those with a yes at stake and those most likely on the photos are.
    """
    before = earlier.labels
    most = min(max(_MOST_PAIRS_TO_UPDATE // earlier.photo_count, 1), _MOST_TAGS_TO_UPDATE)
    if len(tags) <= most or labels.vocabulary is not before.vocabulary:
        return tags
    photos = distinct(
        labels.decisions.photos_that_differ(before.decisions),
        labels.done_marks.photos_that_differ(before.done_marks),
    )
    if len(photos := photos[photos < earlier.photo_count]) > _MOST_PHOTOS_TO_WEIGH:
        return tags
    old, new = before.confirmed(photos, tags), labels.confirmed(photos, tags)
    has_yes = ((old != new) & (np.maximum(old, new) == Verdict.YES)).any(axis=0)
    confidences = earlier.model.confidences_.at(photos, [earlier.columns[tag] for tag in tags])
    ranked = np.argsort(-has_yes.astype(float) - np.max(confidences * (old != new), 0, initial=0))
    return [tags[place] for place in np.sort(ranked[: max(most, has_yes.sum())])]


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
    y = labels.confirmed(tags=tags)[:count]
    # A child's photos are no fair sample of its parent's, so only a few of them serve as examples.
    # The parent is still at least as likely as the child.
    for column, tag in enumerate(tags):
        if children := labels.vocabulary.children(tag):
            implied = (y[:, column] == Verdict.YES) & (sources[:, column] == NO_SOURCE)
            photos = np.flatnonzero(implied & ~(labels.done | with_list)[:count])
            most = _EXAMPLES_PER_CHILD * np.count_nonzero(labels.yes_counts[children])
            y[np.delete(photos, sample(len(photos), int(most))), column] = Verdict.UNKNOWN
    # Zeros that are never written to take no memory.
    reviewed = np.zeros(sources.shape, bool, order="F")
    np.copyto(reviewed, True, where=sources == np.int8(Source.REVIEWED))
    return y, listed, reviewed


def _redescribed(
    tags: Sequence[TagId], labels: Labels, before: Labels, changed: set[TagId]
) -> list[TagId]:
    """Return those of the tags that are to be looked for by other words, boxes or teaching."""
    now, then = labels.vocabulary, before.vocabulary
    # Only a tag with boxes in its tree can have lost or gained one.
    drawn = np.intersect1d(
        np.append(labels.box_log.rows["tag"], before.box_log.rows["tag"]), now.ids
    )
    boxed = {above for tag in drawn.tolist() for above in now.lineage(tag)} & changed
    return [
        tag
        for tag in tags
        if tag in now and (tag in boxed or now is not then)
        if tag not in then
        or wording(now, tag) != wording(then, tag)
        or (now[tag].by_name, now[tag].taught) != (then[tag].by_name, then[tag].taught)
        or (tag in boxed and labels.boxes(tag) != before.boxes(tag))
    ]


def _by_tag(learned: Learned) -> dict[TagId, TagSuggestions]:
    model, vocabulary = learned.model, learned.labels.vocabulary
    lines = {tag: each.recalibration for tag, each in learned.recalibrated.items()}
    source = CoherentConfidences(model.confidences_, learned.columns, vocabulary, lines)

    def threshold(tag: TagId, of_model: float) -> float:
        return (
            learned.recalibrated[tag].threshold if tag in lines and of_model < np.inf else of_model
        )

    return {
        tag: TagSuggestions(
            source,
            tag,
            threshold(tag, state.threshold),
            state.is_calibrated,
            hash(state.platt.tobytes() + state.change.tobytes()),
        )
        for tag, state in zip(learned.tags, model.confidences_.tags, strict=True)
        if tag in vocabulary
    }
