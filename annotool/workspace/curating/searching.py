"""Finding photos by what they show."""

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.errors import AnnotoolError
from annotool.terms import Box
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

MOST_FOUND = 1000

_MOST_EXAMPLES = 5
_PARTS = 1.0
"""How much shared parts count beside the likeness of whole photos."""


def matching_text(workspace: Workspace, text: str) -> IntArray:
    """Return the photos that fit a description, the best first."""
    return _best(workspace.views.search(text))


def like_box(workspace: Workspace, photo: PhotoId, box: Box) -> IntArray:
    """Return the photos that hold the thing in a box, the likeliest first."""
    index, photos = workspace.views.region_index(), np.array([photo])
    if index is None or index.regions.count == 1:
        raise AnnotoolError("Searching by a box needs the photos indexed with the best encoder.")
    if not index.has(photos).all():
        raise AnnotoolError("This photo has not been encoded yet; try again in a moment.")
    unnamed = np.zeros(index.regions.width, np.float32)
    return _best(index.match(index.of_boxes(photos, np.array([box]), unnamed)))


def more_like(workspace: Workspace, suggestions: Suggestions, photos: IntArray) -> IntArray:
    """Return the photos that look most like these, by the learned feature weights.

    With regions, those that also share parts with them move up.
    """
    learned = suggestions.learned
    if learned is None or not (seen := photos[photos < learned.photo_count]).size:
        raise AnnotoolError("These photos have not been compared yet; try again in a moment.")
    alike = learned.model.geometry_.similarities(seen, learned.model.alpha_)
    found, index = _best(alike), workspace.views.region_index()
    if index is None or index.regions.count == 1 or not index.has(seen).any():
        return found
    examples = seen[index.has(seen)][:_MOST_EXAMPLES].tolist()
    parts = np.mean([index.resemblance(photo, found) for photo in examples], axis=0)
    parts = np.nan_to_num(parts - np.nanmean(parts)) / (np.nanstd(parts) + 1e-9)
    return found[np.argsort(-alike[found] - _PARTS * alike[found].std() * parts, kind="stable")]


def _best(scores: FloatArray) -> IntArray:
    return np.argsort(-scores, kind="stable")[: min(np.isfinite(scores).sum(), MOST_FOUND)]
