"""The collection's photos at one moment, as columns indexed by photo id."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.media.original import cache_key
from annotool.path_order import natural_order

PhotoId: TypeAlias = int
Texts: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Photos:
    """Each photo's main file: one that is present if there is one, and a JPEG before its RAW.

    Ids count from 0 and a photo is never removed, so `photos.paths[photo]` is always that photo's.
    The snapshot never changes, and any thread may read it.
    """

    paths: Texts
    """Relative to the collection's root, with `/`."""
    kinds: Texts
    fingerprints: Texts
    orientations: IntArray
    taken: FloatArray
    """Seconds since 1970 on the camera's clock, or NaN."""
    latitudes: FloatArray
    longitudes: FloatArray
    missing: BoolArray
    heirs: IntArray
    """The photo that took over when this one's file was lost and a copy found, or -1."""
    ratings: IntArray
    """Stars, 0 for none, and -1 for a reject."""
    shapes: FloatArray
    """Width over height, upright."""

    @classmethod
    def none(cls) -> Self:
        types = (object, object, object, int, float, float, float, bool, int, int, float)
        columns: list[Any] = [np.empty(0, dtype) for dtype in types]
        return cls(*columns)

    def __len__(self) -> int:
        return len(self.paths)

    def updated(self, rows: list[tuple[object, ...]]) -> Self:
        """Return a snapshot with these rows, each a photo id and then the columns, put in."""
        if not rows:
            return self
        table = np.array(rows, dtype=object)
        # A photo's first row is its main file.
        ids, first = np.unique(table[:, 0].astype(np.int64), return_index=True)
        columns = []
        for number, column_field in enumerate(fields(self), start=1):
            old = getattr(self, column_field.name)
            column = np.empty(max(len(old), ids[-1] + 1), old.dtype)
            column[: len(old)] = old
            column[ids] = table[first, number]
            columns.append(column)
        return type(self)(*columns)

    @cached_property
    def retired(self) -> BoolArray:
        """Marks the photos that have an heir. They are not shown or counted."""
        return self.heirs >= 0

    def key(self, photo: PhotoId) -> str:
        """Return what the photo's thumbnail and features are cached under."""
        return cache_key(self.fingerprints[photo], self.orientations[photo])

    @cached_property
    def keys(self) -> list[str]:
        return list(map(cache_key, self.fingerprints, self.orientations.tolist()))

    @cached_property
    def by_path(self) -> IntArray:
        """The photo ids in order of path, with `IMG_2` before `IMG_10`."""
        return natural_order(self.paths)

    def in_path_order(self, marked: BoolArray) -> IntArray:
        """Return the ids of the marked photos, in the order of `by_path`."""
        return self.by_path[marked[self.by_path]]
