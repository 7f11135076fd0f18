"""Where in a photo a tag is."""

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.vocabulary import TagId
from annotool.terms import Box, Verdict
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

_ENOUGH_YESES = 3
_MOST_YESES = 2000


def where(
    workspace: Workspace, suggestions: Suggestions, tag: TagId, photos: IntArray
) -> list[Box | None]:
    """Return for each photo the curator's own box, or else the part that is most like the tag.

    It is None for a photo without regions, and for a tag of which nothing is known.
    """
    from annotool.workspace.learning.tag_matches import tag_directions

    labels, index, learned = workspace.labels, workspace.views.region_index(), suggestions.learned
    if tag not in labels.vocabulary:
        return [None] * len(photos)
    places = dict(labels.boxes(tag))
    if index is not None and (seen := photos[index.has(photos)]).size:
        direction = None
        if learned is not None and tag in learned.columns:
            direction = learned.model.direction(learned.columns[tag])
        if direction is None:
            (direction,) = tag_directions(workspace, index, labels, [tag])
            # With no boxes, and a name that the model has not built on, the yeses show the way.
            yeses = np.flatnonzero(labels.confirmed(tags=[tag])[:, 0] == Verdict.YES)
            if not places and len(yeses := yeses[index.has(yeses)]) >= _ENOUGH_YESES:
                direction = index.of_photos(yeses[:_MOST_YESES])
        found = zip(seen.tolist(), index.regions[seen].places(direction), strict=True)
        places = {photo: box for photo, box in found if box} | places
    return [places.get(photo) for photo in photos.tolist()]
