"""Finding photos by what they show."""

import numpy as np

from annotool.arrays import IntArray
from annotool.errors import AnnotoolError
from annotool.models.asking import leading
from annotool.workspace.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

MOST_FOUND = 1000


def matching_text(workspace: Workspace, text: str) -> IntArray:
    """Return the photos that fit a description, the best first."""
    scores = workspace.views.search(text)
    return leading(scores, np.isfinite(scores), MOST_FOUND)


def more_like(suggestions: Suggestions, photos: IntArray) -> IntArray:
    """Return the photos that look most like these, by the learned feature weights."""
    learned = suggestions.learned
    if learned is None or not (seen := photos[photos < learned.photo_count]).size:
        raise AnnotoolError("These photos have not been compared yet; try again in a moment.")
    scores = learned.model.geometry_.similarities(seen, learned.model.alpha_)
    return leading(scores, np.ones(len(scores), bool), MOST_FOUND)
