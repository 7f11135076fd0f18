"""A photo's neighbours: in the learned graph S, and in each view alone."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.progress import Report, silent
from annotool.workspace.learning.suggestions import Learned

MOST_NEIGHBOURS = 12


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The closest first."""

    photos: IntArray
    weights: FloatArray


def graph_neighbours(learned: Learned, photo: PhotoId) -> Neighbours:
    """Return the heaviest edges in the photo's row of S."""
    graph = learned.model.graph_
    row = slice(graph.indptr[photo], graph.indptr[photo + 1])
    photos, weights = graph.indices[row], graph.data[row]
    order = np.argsort(-weights, kind="stable")
    order = order[weights[order] > 0][:MOST_NEIGHBOURS]
    return Neighbours(photos[order], weights[order])


def view_neighbours(
    learned: Learned, photo: PhotoId, report: Report = silent
) -> dict[str, Neighbours]:
    """Return each view's nearest photos with their cosines, the view of most weight first."""
    model = learned.model
    found: dict[str, Neighbours] = {}
    for view in np.argsort(-model.alpha_, kind="stable").tolist():
        report("Finding similar photos", len(found), len(learned.views))
        nearest = model.geometry_.view_neighbours(photo, view, MOST_NEIGHBOURS)
        found[learned.views[view]] = Neighbours(*nearest)
    return found
