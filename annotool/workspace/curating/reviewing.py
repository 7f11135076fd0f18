"""Which photos to put before the curator next.

These read snapshots only, so any thread may call them. `within`, shape (photos,), narrows the
choice, for example to a filter or to the photos that were not skipped.
"""

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.labels import Labels
from annotool.terms import Verdict
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace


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
    from annotool.models.inspection import active_learning  # It brings scikit-learn.

    return active_learning.informative_photos(
        learned.model, tags, allowed[: learned.photo_count], seen, count
    )


def reachable(workspace: Workspace, within: BoolArray | None = None) -> tuple[Labels, BoolArray]:
    """Return the present labels, and mark the photos of the open folder that can be shown."""
    photos, labels = workspace.catalog.snapshot
    allowed = workspace.present(photos)
    if within is not None:
        # Photos may have arrived since the caller made its selection.
        allowed &= np.pad(within, (0, len(allowed) - len(within)))
    return labels, allowed
