"""Finding room for names beside the dots of a graph."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRect, QSize

from annotool.arrays import FloatArray, IntArray

_CELL = 3
_MOST_TRIED = 340
_MOST_PLACED = 240
_SHORTENED_WIDTHS = 80, 50


def place_labels(
    order: IntArray,
    centres: FloatArray,
    radii: FloatArray,
    size_of: Callable[[int], QSize],
    area: QRect,
) -> dict[int, QRect]:
    """Return a rectangle for as many nodes as fit, taking them in `order`.

    No label covers another, or a labelled dot. Each takes the side that hides least of the rest.
    """
    shape = area.right() // _CELL + 2, area.bottom() // _CELL + 2
    taken, dots = np.zeros(shape, bool), np.zeros(shape)
    x, y = centres.T
    inside = (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
    np.add.at(dots, tuple((centres[inside] // _CELL).astype(int).T), radii[inside] ** 3)
    placed: dict[int, QRect] = {}
    for node in order[inside[order]][:_MOST_TRIED].tolist():
        (left, top), reach = centres[node].astype(int).tolist(), int(radii[node]) + 1
        if taken[left // _CELL, top // _CELL]:
            continue
        dot, size = QRect(left - reach, top - reach, 2 * reach, 2 * reach), size_of(node)
        for width in (size.width(), *(each for each in _SHORTENED_WIDTHS if each < size.width())):
            sides = _sides(dot, width, size.height(), area)
            if free := [side for side in sides if not taken[_cells(side)].any()]:
                placed[node] = min(free, key=lambda side: dots[_cells(side)].sum())
                taken[_cells(placed[node])] = taken[_cells(dot & area)] = True
                break
        if len(placed) == _MOST_PLACED:
            break
    return placed


def _sides(dot: QRect, width: int, height: int, area: QRect) -> list[QRect]:
    """Return the places right of, left of, below and above a dot that lie within the area."""
    x, y = dot.center().x() + 1, dot.center().y() + 1
    centred = max(area.left(), min(x - width // 2, area.right() - width))
    corners = (
        (dot.right() + 1, y - height // 2),
        (dot.left() - width, y - height // 2),
        (centred, dot.bottom() + 1),
        (centred, dot.top() - height),
    )
    return [side for corner in corners if area.contains(side := QRect(*corner, width, height))]


def _cells(area: QRect) -> tuple[slice, slice]:
    return (
        slice(area.left() // _CELL, area.right() // _CELL + 1),
        slice(area.top() // _CELL, area.bottom() // _CELL + 1),
    )
