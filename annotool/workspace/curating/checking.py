"""Check my tags: the decisions that the model doubts."""

from collections.abc import Collection
from dataclasses import replace
from typing import TextIO

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.labels import NO_SOURCE, by_pair
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.exchange.table_writer import PairWriter
from annotool.models.inspection.label_errors import LabelErrors, find_label_errors, find_wrong_pages
from annotool.terms import Source, Verdict
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.learning.suggestions import Learned, Suggestions
from annotool.workspace.privacy import tags_to_write
from annotool.workspace.workspace import Workspace

_SMALLEST_PAGE = 6
_MOST_PAGES = 300


def doubted_decisions(workspace: Workspace, suggestions: Suggestions) -> LabelErrors:
    """Return the verdicts that the held-out prediction contradicts, with tag ids as their tags.

    The noes of done photos count, because a forgotten tag is a mistake too. A parent's implied
    yes does not: it is mended at the child. A verdict that the curator gives a second time
    stands, and is not doubted again. Any thread may call.
    """
    learned = suggestions.learned
    if learned is None:
        return find_label_errors([], [])
    labels, allowed = reachable(workspace)
    one_by_one = find_label_errors(learned.model.held_out_, learned.model.confidences_)
    errors = LabelErrors.joined([*find_wrong_pages(learned.model, _pages(learned)), one_by_one])
    errors = replace(errors, tags=np.array(learned.tags, int)[errors.tags])
    errors = errors[allowed[errors.photos] & np.isin(errors.tags, suggestions.offered_tags(labels))]
    errors = errors[~np.isin(pair_keys(errors.photos, errors.tags), _repeated(labels.decisions))]

    verdicts = by_pair(labels.confirmed, errors.photos, errors.tags)
    explicit = by_pair(labels.sources, errors.photos, errors.tags) != NO_SOURCE
    return errors[
        np.where(errors.yes, (verdicts == Verdict.YES) & explicit, verdicts == Verdict.NO)
    ]


def _pages(learned: Learned) -> list[tuple[int, IntArray]]:
    """Return the model's column and the photos for the latest steps that decided many at once."""
    standing = learned.labels.standing()
    standing = standing[
        np.isin(standing.sources, (Source.TYPED, Source.REVIEWED))
        & np.isin(standing.tags, learned.tags)
        & (standing.photos < learned.photo_count)
    ]
    # A tag's first step says what it means, and a photo that is done has been looked at again.
    first = np.full(len(learned.labels.vocabulary.parents), np.iinfo(np.int32).max)
    np.minimum.at(first, standing.tags, standing.actions)
    is_later = standing.actions > first[standing.tags]
    standing = standing[is_later & ~learned.labels.done[standing.photos]]
    steps = pair_keys(standing.actions, standing.tags)
    order = np.argsort(steps, kind="stable")
    _, starts, sizes = np.unique(steps[order], return_index=True, return_counts=True)
    photos, tags = standing.photos[order], standing.tags[order]
    large = np.flatnonzero(sizes >= _SMALLEST_PAGE)[::-1][:_MOST_PAGES]
    return [(learned.columns[tags[starts[i]]], photos[starts[i] :][: sizes[i]]) for i in large]


def _repeated(log: Ledger) -> IntArray:
    """Return the pairs whose last decision, made in review, agrees with the one before."""
    again = (log.keys[1:] == log.keys[:-1]) & (log.values[1:] == log.values[:-1])
    again &= (log.sources[1:] == Source.REVIEWED) & (log.sources[:-1] != Source.THRESHOLD)
    return log[1 + np.flatnonzero(again & log.is_latest()[1:])].keys


def write_doubts(
    workspace: Workspace, errors: LabelErrors, out: TextIO, named: Collection[TagId] = ()
) -> None:
    """Write `file,tag,verdict,confidence`, where the confidence is that of a yes.

    named: the only tags to write. Without any, all that are not private.
    """
    errors = errors[np.isin(errors.tags, tags_to_write(workspace.labels.vocabulary, named))]
    photos, rows = np.unique(errors.photos, return_inverse=True)
    tags, columns = np.unique(errors.tags, return_inverse=True)
    writer = PairWriter(
        out,
        [workspace.name(photo) for photo in photos.tolist()],
        [workspace.labels.vocabulary.path(tag) for tag in tags.tolist()],
        ["verdict", "confidence"],
    )
    verdicts = np.where(errors.yes, Verdict.YES, Verdict.NO)
    writer.write(rows, columns, verdicts=verdicts, confidences=errors.confidences)
