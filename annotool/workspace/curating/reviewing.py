"""Which photos to put before the curator next.

These read snapshots only, so any thread may call them. `within`, shape (photos,), narrows the
choice, for example to a filter or to the photos that were not skipped.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId
from annotool.models.inspection import active_learning
from annotool.terms import Verdict
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace


class ReviewOrder(StrEnum):
    LIKELY = "likely"
    TEACH = "teach"

    @property
    def caption(self) -> str:
        return "Most likely first" if self is ReviewOrder.LIKELY else "Teach the model"


@dataclass(frozen=True)
class ThresholdPreview:
    """What accepting one tag above a threshold would do.

    photos, confidences: all that it would accept, the likeliest first.
    sample: those just above the line, near-duplicates once, the least likely first.
    calibrated: false while the tag has too few labels for `expected_wrong` to be trusted.
    """

    photos: IntArray
    confidences: FloatArray
    expected_wrong: float
    sample: IntArray
    calibrated: bool


def next_page(
    workspace: Workspace,
    suggestions: Suggestions,
    tag: TagId,
    order: ReviewOrder,
    count: int,
    within: BoolArray | None = None,
) -> IntArray:
    """Return up to `count` photos for which the tag is unknown. None before the first fit."""
    labels, allowed = reachable(workspace, within)
    if tag not in suggestions.by_tag or tag not in labels.vocabulary:
        return np.zeros(0, int)
    allowed &= labels.column(tag) == Verdict.UNKNOWN
    learned = suggestions.learned
    if order is ReviewOrder.LIKELY or learned is None:
        return active_learning.leading(suggestions.column(tag, labels), allowed, count)
    column = learned.columns[tag]
    return active_learning.teaching_photos(
        learned.model, column, allowed[: learned.photo_count], count
    )


def next_tag(
    workspace: Workspace,
    suggestions: Suggestions,
    after: TagId | None,
    within: BoolArray | None = None,
) -> TagId | None:
    """Return the next tag round the vocabulary that has suggestions, or else just the next."""
    labels, allowed = reachable(workspace, within)
    tags = suggestions.offered_tags(labels)
    start = tags.index(after) + 1 if after is not None and after in tags else 0
    tags = tags[start:] + tags[:start]
    waiting = (tag for tag in tags if suggestions.proposed(tag, labels)[allowed].any())
    return next(waiting, tags[0] if tags else None)


def informative_queue(
    workspace: Workspace, suggestions: Suggestions, count: int, within: BoolArray | None = None
) -> IntArray:
    """Return up to `count` photos, not yet done, whose tags would teach the model most.

    Before any tag exists they are a varied sample, and before the first fit an even one.
    """
    labels, allowed = reachable(workspace, within)
    allowed &= ~labels.done
    learned = suggestions.learned
    if learned is None:
        photos = np.flatnonzero(allowed)
        return photos[:: max(1, len(photos) // max(count, 1))][:count]
    tags = np.array([learned.columns[tag] for tag in suggestions.offered_tags(labels)], int)
    seen = np.flatnonzero((labels.done | labels.photos_with(Verdict.YES))[: learned.photo_count])
    return active_learning.informative_photos(
        learned.model, tags, allowed[: learned.photo_count], seen, count
    )


def preview_threshold(
    workspace: Workspace,
    suggestions: Suggestions,
    tag: TagId,
    threshold: float,
    sample_size: int = 12,
    within: BoolArray | None = None,
) -> ThresholdPreview:
    """Describe the photos for which the tag is unknown and has at least this confidence."""
    labels, allowed = reachable(workspace, within)
    confidences = suggestions.column(tag, labels)
    allowed &= (confidences >= threshold) & (labels.column(tag) == Verdict.UNKNOWN)
    photos = active_learning.leading(confidences, allowed, len(allowed))
    sample = photos[::-1]
    if (learned := suggestions.learned) is not None:
        sample = sample[sample < learned.photo_count]
        sample = active_learning.once_each(sample, learned.model.geometry_.groups)
    return ThresholdPreview(
        photos,
        confidences[photos],
        float(np.sum(1 - confidences[photos], dtype=float)),
        sample[:sample_size],
        tag in suggestions.by_tag and suggestions.by_tag[tag].calibrated,
    )


def reachable(workspace: Workspace, within: BoolArray | None = None) -> tuple[Labels, BoolArray]:
    """Return the present labels, and mark the photos of the open folder that can be shown."""
    photos, labels = workspace.catalog.snapshot
    allowed = workspace.present(photos)
    if within is not None:
        # Photos may have arrived since the caller made its selection.
        allowed &= np.pad(within, (0, len(allowed) - len(within)))
    return labels, allowed
