"""Which tags a model learns. A ready-made vocabulary may have far more than anyone will use."""

import numpy as np

from annotool.catalog import rules
from annotool.catalog.catalog import Catalog
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId

MOST_TAGS = 2_000
MOST_UNUSED_TAGS = 500
MOST_PAIRS = 500_000_000


def focus_on(catalog: Catalog, *tags: TagId) -> None:
    """Have the models learn these tags, if they would not."""
    if not set(tags).issubset(select_tags(catalog.labels)):
        catalog.set_focus(tags)


def select_tags(labels: Labels) -> tuple[TagId, ...]:
    """Return the tags to learn, with their parents, in the vocabulary's order.

    Past the limits, the most used take turns with those that were decided last, and then come the
    newest unused ones. Those in focus are always among them.
    """
    vocabulary, most = labels.vocabulary, min(MOST_TAGS, MOST_PAIRS // max(labels.photo_count, 1))
    if len(vocabulary) <= most:
        return tuple(vocabulary)
    standing = labels.standing()
    last_decided = np.full(len(vocabulary.parents), -1)
    np.maximum.at(last_decided, standing.tags, standing.actions)
    tags = vocabulary.ids
    recency, use = last_decided[tags], labels.yes_counts[tags]
    orders = np.lexsort((tags, recency, use)), np.lexsort((tags, use, recency))
    ranked = tags[np.argsort(-np.maximum(*map(np.argsort, orders)), kind="stable")]
    count = min(int(np.count_nonzero((recency >= 0) | (use > 0))) + MOST_UNUSED_TAGS, most)
    chosen = np.append(ranked[:count], tags[np.isin(tags, labels.focus)])
    return tuple(tags[np.isin(tags, rules.with_ancestors(chosen, vocabulary)[0])].tolist())
