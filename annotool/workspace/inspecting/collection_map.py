"""The map of a collection, with what is known of one tag on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId
from annotool.progress import Report, silent
from annotool.terms import Verdict
from annotool.workspace.inspecting.discovering import Theme
from annotool.workspace.inspecting.photo_map import enclosed, map_photos
from annotool.workspace.learning.suggestions import Suggestions

_BANDS = (0.1, 0.5, 0.8)
_TYPICAL_PHOTOS = 100
_THEME_REACH = 0.07
_TOGETHER = 0.3


class Kind(IntEnum):
    """A photo's verdict or else its band of confidence. Later kinds are drawn over earlier ones."""

    UNLIKELY = 0
    NO = 1
    POSSIBLE = 2
    LIKELY = 3
    SURE = 4
    YES = 5


@dataclass(frozen=True, eq=False)
class CollectionMap:
    """places and kinds are by photo id. order: the photos on the map, by kind."""

    places: FloatArray
    views_signature: str
    tag: TagId | None
    kinds: IntArray
    order: IntArray


def map_collection(
    suggestions: Suggestions,
    labels: Labels,
    tag: TagId | None,
    within: BoolArray,
    earlier: CollectionMap | None = None,
    report: Report = silent,
) -> CollectionMap:
    """Map the photos `within`. They keep their `earlier` places until the views change."""
    learned = suggestions.learned
    assert learned is not None
    if earlier is not None and earlier.views_signature == learned.prepared.signature:
        places = earlier.places
    else:
        places = map_photos(learned.features, learned.photo_count, report)
    kinds = np.full(labels.photo_count, Kind.UNLIKELY, np.int8)
    if tag is not None:
        bands = np.array([Kind.UNLIKELY, Kind.POSSIBLE, Kind.LIKELY, Kind.SURE], np.int8)
        kinds = bands[np.digitize(suggestions.column(tag, labels), _BANDS)]
        verdicts = labels.column(tag)
        kinds[verdicts == Verdict.YES], kinds[verdicts == Verdict.NO] = Kind.YES, Kind.NO
    photos = np.flatnonzero(within[: len(places)])
    order = photos[np.argsort(kinds[photos], kind="stable")]
    return CollectionMap(places, learned.prepared.signature, tag, kinds, order)


def theme_places(themes: Sequence[Theme], places: FloatArray) -> list[tuple[str, FloatArray]]:
    """Return where each named theme's photos lie thickest, if they do lie together."""
    found, reach = [], _THEME_REACH * np.ptp(places, axis=0).max()
    for theme in themes:
        own = places[theme.photos[theme.photos < len(places)][:_TYPICAL_PHOTOS]]
        if theme.path and len(own):
            near = np.linalg.norm(own[:, None] - own, axis=2) <= reach
            if (thickest := near[near.sum(axis=1).argmax()]).mean() >= _TOGETHER:
                found.append((theme.path[-1], own[thickest].mean(axis=0)))
    return found


def lassoed(shown: CollectionMap, outline: FloatArray) -> IntArray:
    """Return the photos inside an outline, the likeliest kinds first."""
    return shown.order[enclosed(shown.places[shown.order], outline)][::-1]


def thinned(places: FloatArray, window: ArrayLike, aspect: float, most: int) -> IntArray:
    """Return the rows of about `most` places in a window. Where it is crowded, later rows win.

    window: [[left, right], [bottom, top]]. aspect: its width over its height on screen.
    """
    (left, right), (bottom, top) = np.asarray(window).tolist()
    across, up = (places[:, 0] - left) / (right - left), (places[:, 1] - bottom) / (top - bottom)
    inside = np.flatnonzero((across >= 0) & (across < 1) & (up >= 0) & (up < 1))
    if len(inside) <= most:
        return inside
    # Photos gather in clusters, which leave about half of the cells empty.
    columns, rows = int(np.sqrt(2 * most * aspect)) + 1, int(np.sqrt(2 * most / aspect)) + 1
    cells = (across[inside] * columns).astype(int) * rows + (up[inside] * rows).astype(int)
    last = np.full((columns + 1) * (rows + 1), -1)
    np.maximum.at(last, cells, inside)
    return last[last >= 0]
