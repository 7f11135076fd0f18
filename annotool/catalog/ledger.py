"""The log of decisions or of done marks, held in arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, IntArray, distinct

CLEARED = -1
_TAG_BITS = 32


def pair_keys(photos: IntArray, tags: IntArray) -> IntArray:
    """Return one number for each (photo, tag) pair, which sorts by photo and then by tag."""
    return photos.astype(np.int64) << _TAG_BITS | tags


@dataclass(frozen=True, eq=False)
class Ledger:
    """Entries sorted by photo, then tag, then age. The last entry of a pair is the one in force.

    For decisions `values` holds verdicts. For done marks it holds scopes, and every tag is 0.
    """

    keys: IntArray
    values: IntArray
    sources: IntArray
    actions: IntArray

    @classmethod
    def of(
        cls,
        photos: ArrayLike,
        tags: ArrayLike,
        values: ArrayLike,
        sources: ArrayLike,
        actions: ArrayLike,
    ) -> Self:
        """Make a ledger from entries in the order that they were made."""
        columns = np.broadcast_arrays(photos, tags, values, sources, actions)
        photos, tags, values, sources, actions = (c.ravel().astype(np.int32) for c in columns)
        keys = pair_keys(photos, tags)
        return cls(keys, values, sources, actions)[np.argsort(keys, kind="stable")]

    @property
    def photos(self) -> IntArray:
        return self.keys >> _TAG_BITS

    @property
    def tags(self) -> IntArray:
        return self.keys & (1 << _TAG_BITS) - 1

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, selection: IntArray | BoolArray) -> Self:
        places = selection.nonzero()[0] if selection.dtype == bool else selection
        return type(self)(*(column[places] for column in self._columns()))

    def _columns(self) -> list[IntArray]:
        return [self.keys, self.values, self.sources, self.actions]

    def joined(self, newer: Self) -> Self:
        """Return a ledger with these entries and, after them in time, the newer ones."""
        if not len(newer):
            return self
        places = np.searchsorted(self.keys, newer.keys, side="right")
        pairs = zip(self._columns(), newer._columns(), strict=True)
        return type(self)(*(np.insert(old, places, new) for old, new in pairs))

    def of_photos(self, photos: IntArray) -> Self:
        wanted = distinct(photos).astype(np.int64)
        starts = np.searchsorted(self.keys, wanted << _TAG_BITS)
        counts = np.searchsorted(self.keys, (wanted + 1) << _TAG_BITS) - starts
        return self[
            np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        ]

    def without(self, action: int) -> Self:
        others = self.actions != action
        return self if others.all() else self[others]

    def is_latest(self) -> BoolArray:
        """Mark the last entry of each pair."""
        latest = np.ones(len(self), bool)
        np.not_equal(self.keys[:-1], self.keys[1:], out=latest[:-1])
        return latest

    def in_force(self) -> Self:
        """Return the last entry of each pair, unless that cleared it."""
        return self[self.is_latest() & (self.values != CLEARED)]

    def find(self, keys: IntArray) -> IntArray:
        """Return the position of the last entry for each key, or -1."""
        if not len(self):
            return np.full(len(keys), -1)
        places = np.searchsorted(self.keys, keys, side="right") - 1
        return np.where(self.keys[places] == keys, places, -1)

    def photos_that_differ(self, other: Self) -> IntArray:
        """Return the photos touched by the actions that only one of two ledgers has."""
        if other is self:
            return np.empty(0, np.int64)
        return distinct(
            self[~np.isin(self.actions, other.actions)].photos,
            other[~np.isin(other.actions, self.actions)].photos,
        )


EMPTY_LEDGER = Ledger.of([], [], [], [], [])
