"""Which tags a model learns. A ready-made vocabulary may have far more than anyone will use."""

import numpy as np

from annotool.catalog import rules
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId

MOST_TAGS = 2_000
MOST_UNUSED_TAGS = 500
MOST_PAIRS = 500_000_000


def select_tags(labels: Labels) -> tuple[TagId, ...]:
    """Return the tags to learn, with their parents, in the vocabulary's order.

    Past the limits, those that were decided last come first, and then the newest unused ones.
    """
    vocabulary, most = labels.vocabulary, min(MOST_TAGS, MOST_PAIRS // max(labels.photo_count, 1))
    if len(vocabulary) <= most:
        return tuple(vocabulary)
    standing = labels.standing()
    last_decided = np.full(len(vocabulary.parents), -1)
    np.maximum.at(last_decided, standing.tags, standing.actions)
    tags = vocabulary.ids
    ranked = tags[np.lexsort((tags, labels.yes_counts[tags], last_decided[tags]))[::-1]]
    count = min(int(np.count_nonzero(last_decided >= 0)) + MOST_UNUSED_TAGS, most)
    chosen, _ = rules.with_ancestors(ranked[:count], vocabulary)
    return tuple(tags[np.isin(tags, chosen)].tolist())
