"""A set of tags that stays small however many it holds."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, IntArray


@dataclass(frozen=True, eq=False)
class TagSet:
    """Runs of consecutive ids. A done mark covers a whole thesaurus in one."""

    edges: IntArray
    """The first id of each run and the one past its last, in order."""

    @classmethod
    def of(cls, tags: ArrayLike) -> Self:
        members = np.bincount(np.asarray(tags, np.int64).ravel()) > 0
        return cls(np.flatnonzero(np.diff(members, prepend=False, append=False)))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Each item is an id, or the first and the last id of a run."""
        items = json.loads(text)
        runs = [np.arange(item[0], item[1] + 1) for item in items if isinstance(item, list)]
        return cls.of(np.concatenate([[item for item in items if isinstance(item, int)], *runs]))

    def as_json(self) -> str:
        runs = self.edges.reshape(-1, 2).tolist()
        return json.dumps([first if end == first + 1 else [first, end - 1] for first, end in runs])

    @property
    def ids(self) -> IntArray:
        return np.flatnonzero(self.covers(np.arange(self.edges.max(initial=0))))

    def covers(self, tags: ArrayLike) -> BoolArray:
        covered: BoolArray = np.searchsorted(self.edges, np.asarray(tags), side="right") % 2 == 1
        return covered

    def __contains__(self, tag: int) -> bool:
        return bool(self.covers(tag))

    def __iter__(self) -> Iterator[int]:
        yield from self.ids.tolist()
