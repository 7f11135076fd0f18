"""What there is to say about some photos: their tags, suggestions and rejections."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId
from annotool.terms import Source, TagPath, Verdict
from annotool.workspace.learning.suggestions import Suggestions

_FEWEST_SUGGESTIONS = 8
_MOST_SUGGESTIONS = 30
_MOST_PHOTOS_AVERAGED = 1000
_LIKELIER_THAN_NOT = 0.5


class Section(Enum):
    TAGS = "Tags"
    SUGGESTED = "Suggestions"
    REJECTED = "Rejected"


@dataclass(frozen=True)
class TagRow:
    section: Section
    tag: TagId
    path: TagPath
    share: str = ""
    """Such as `3 of 5`, if the row holds for only some of the photos."""
    unconfirmed: bool = False
    """True if some of the yeses were accepted by threshold."""
    confidence: float = float("nan")
    """The mean, over the photos for which the tag is unknown."""
    proposed: bool = False
    """True if it is safe to accept unread: above its threshold, and likelier than not."""
    calibrated: bool = True

    @property
    def key(self) -> tuple[Section, TagId]:
        return self.section, self.tag


def rows_for(
    photos: IntArray, labels: Labels, suggestions: Suggestions, kept: Sequence[TagId] = ()
) -> list[TagRow]:
    """Return the rows by section. The `kept` suggestions come first, in that order, if unknown."""
    if not len(photos):
        return []
    standing = labels.standing(photos)

    def decided(section: Section, verdict: Verdict) -> list[TagRow]:
        own = standing[standing.values == verdict]
        guessed = set(np.unique(own.tags[own.sources == Source.THRESHOLD]).tolist())
        counts = np.bincount(own.tags, minlength=len(labels.vocabulary.parents))
        tags = labels.vocabulary.ids
        return [
            TagRow(
                section,
                tag,
                labels.vocabulary.path(tag),
                "" if counts[tag] == len(photos) else f"{counts[tag]:,} of {len(photos):,}",
                tag in guessed,
            )
            for tag in tags[counts[tags] > 0].tolist()
        ]

    return [
        *decided(Section.TAGS, Verdict.YES),
        *_suggested(photos, labels, suggestions, kept),
        *decided(Section.REJECTED, Verdict.NO),
    ]


def _suggested(
    photos: IntArray, labels: Labels, suggestions: Suggestions, kept: Sequence[TagId]
) -> list[TagRow]:
    table = suggestions.table(photos[:: -(-len(photos) // _MOST_PHOTOS_AVERAGED)], labels)
    if not table.tags:
        return []
    open_counts = table.unknown.sum(0)
    means = (table.confidences * table.unknown).sum(0) / np.maximum(open_counts, 1)
    proposed = (2 * table.proposed.sum(0) > open_counts) & (means >= _LIKELIER_THAN_NOT)
    # A confidence of exactly 0 means that the model has not seen the photo yet.
    is_open = (open_counts > 0) & (means > 0)
    ranked = np.lexsort((-means, ~proposed))
    count = np.clip(proposed.sum(), _FEWEST_SUGGESTIONS, _MOST_SUGGESTIONS)
    leading = ranked[is_open[ranked]][:count].tolist()
    columns = {tag: column for column, tag in enumerate(table.tags)}
    first = [columns[tag] for tag in kept if tag in columns and is_open[columns[tag]]]
    return [
        TagRow(
            Section.SUGGESTED,
            tag := table.tags[column],
            labels.vocabulary.path(tag),
            confidence=float(means[column]),
            proposed=bool(proposed[column]),
            calibrated=suggestions.by_tag[tag].calibrated,
        )
        for column in dict.fromkeys(first + leading)
    ]
