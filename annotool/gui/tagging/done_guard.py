"""Keeping a done mark from saying no, unnoticed, to a likely suggestion."""

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId
from annotool.gui.widgets.painting import percent
from annotool.gui.widgets.text import isolated
from annotool.workspace.learning.suggestions import Suggestions

LIKELY = 0.8
_BLOCK = 2_000


def likely_tags(photos: IntArray, labels: Labels, suggestions: Suggestions) -> dict[TagId, float]:
    """Return the tags that are open and likely on any of the photos, the likeliest first."""
    tags = suggestions.offered_tags(labels)
    highest = np.zeros(len(tags))
    for first in range(0, len(photos), _BLOCK):
        table = suggestions.table(photos[first : first + _BLOCK], labels)
        highest = np.maximum(highest, (table.confidences * table.unknown).max(axis=0))
    order = np.argsort(-highest)[: np.count_nonzero(highest >= LIKELY)]
    return {tags[column]: float(highest[column]) for column in order}


def describe(likely: dict[TagId, float], labels: Labels) -> str:
    """Such as `“dog” (99%) and 2 more`."""
    tag, confidence = next(iter(likely.items()))
    more = f" and {len(likely) - 1:,} more" * (len(likely) > 1)
    return f"“{isolated(labels.vocabulary[tag].name)}” ({percent(confidence)}){more}"
