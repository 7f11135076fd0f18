"""Boxes: where in a photo a tag is, as the curator drew it or a file names it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from sqlite3 import Connection
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotool.arrays import IntArray
from annotool.terms import Box

_DECIMALS = 4
_IDENTITY = ["photo", "tag", *Box._fields]
_ROW = np.dtype(
    [
        ("photo", "i4"),
        ("tag", "i4"),
        *((side, "f8") for side in Box._fields),
        ("drawn", "?"),
        ("action", "i4"),
    ]
)
_COLUMNS = "photo, tag, x0, y0, x1, y1"


class TaggedBox(NamedTuple):
    photo: int
    tag: int
    box: Box

    def row(self, drawn: bool, region: str = "") -> dict[str, Any]:
        """Return the row of the table `boxes` that draws this box, or takes it away."""
        values = int(self.photo), int(self.tag), *rounded(self.box)
        return dict(zip(_COLUMNS.split(", "), values, strict=True), drawn=drawn, region=region)


def rounded(box: Box) -> Box:
    """Return a box as it is stored, so that it can be known again by its corners."""
    return Box(*(round(float(side), _DECIMALS) for side in box))


@dataclass(frozen=True, eq=False)
class BoxLog:
    """Each drawing and erasing of a box, oldest first. A box's last entry is the one in force."""

    rows: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _ROW))

    def joined(self, newer: Iterable[tuple[Any, ...]]) -> Self:
        """newer: photo, tag, four sides, drawn, action."""
        rows = np.array(list(newer), _ROW)
        return type(self)(np.concatenate([self.rows, rows])) if len(rows) else self

    def without(self, actions: ArrayLike) -> Self:
        others = ~np.isin(self.rows["action"], actions)
        return self if others.all() else type(self)(self.rows[others])

    def in_force(
        self, photos: ArrayLike | None = None, tags: ArrayLike | None = None
    ) -> list[TaggedBox]:
        rows = self._in_force
        for column, wanted in (("photo", photos), ("tag", tags)):
            if wanted is not None:
                rows = rows[np.isin(rows[column], wanted)]
        return [TaggedBox(photo, tag, Box(*box)) for photo, tag, *box, _, _ in rows.tolist()]

    def tags_that_differ(self, other: Self) -> IntArray:
        """Return the tags touched by the actions that only one of two logs has."""
        pairs = (self.rows, other.rows), (other.rows, self.rows)
        return np.concatenate([a["tag"][~np.isin(a["action"], b["action"])] for a, b in pairs])

    @cached_property
    def _in_force(self) -> NDArray[np.void]:
        rows = self.rows[np.lexsort([self.rows[column] for column in _IDENTITY[::-1]])]
        is_last = np.ones(len(rows), bool)
        is_last[:-1] = rows[_IDENTITY][1:] != rows[_IDENTITY][:-1]
        in_force: NDArray[np.void] = rows[is_last & rows["drawn"]]
        return in_force


def read_boxes(connection: Connection, earlier: BoxLog, condition: str) -> BoxLog:
    """Return the log with the rows that meet an SQL condition appended."""
    return earlier.joined(
        connection.execute(
            f"SELECT {_COLUMNS}, drawn, action FROM boxes WHERE {condition} ORDER BY action, rowid"
        )
    )


def regions_in_files(
    connection: Connection, photo: int, condition: str
) -> dict[tuple[str, Box], TaggedBox]:
    """Return the named regions that a photo's files had when last read, with the box of each."""
    rows = connection.execute(
        f"""SELECT region, drawn, {_COLUMNS} FROM boxes
            WHERE photo = ? AND region != '' AND {condition} ORDER BY action, rowid""",
        [photo],
    )
    last = {(name, Box(*box)): (drawn, tag) for name, drawn, _, tag, *box in rows}
    return {key: TaggedBox(photo, tag, key[1]) for key, (drawn, tag) in last.items() if drawn}
