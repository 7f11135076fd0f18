"""Finding photos by what they show."""

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

MOST_FOUND = 1000


def matching_text(workspace: Workspace, text: str) -> IntArray:
    """Return the photos that fit a description, the best first."""
    return _best(workspace.views.search(text))


def more_like(suggestions: Suggestions, photos: IntArray) -> IntArray:
    """Return the photos that look most like these, by the learned feature weights."""
    learned = suggestions.learned
    if learned is None or not (seen := photos[photos < learned.photo_count]).size:
        raise AnnotoolError("These photos have not been compared yet; try again in a moment.")
    return _best(learned.model.geometry_.similarities(seen, learned.model.alpha_))


def _best(scores: FloatArray) -> IntArray:
    return np.argsort(-scores, kind="stable")[: min(np.isfinite(scores).sum(), MOST_FOUND)]
