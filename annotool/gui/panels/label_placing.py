"""Finding room for names beside the dots of a graph."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRect, QSize

from annotool.arrays import FloatArray, IntArray

_CELL = 3
_MOST_TRIED = 260
_MOST_PLACED = 160


def place_labels(
    order: IntArray,
    centres: FloatArray,
    radii: FloatArray,
    size_of: Callable[[int], QSize],
    area: QRect,
) -> dict[int, QRect]:
    """Return a rectangle for as many nodes as fit, taking them in `order`.

    No label covers another, or a labelled dot. Each takes the side that covers the fewest others.
    """
    shape = area.right() // _CELL + 2, area.bottom() // _CELL + 2
    taken, dots = np.zeros(shape, bool), np.zeros(shape, np.int16)
    inside = (centres >= [area.left(), area.top()]) & (centres <= [area.right(), area.bottom()])
    inside = inside.all(axis=1)
    np.add.at(dots, tuple((centres[inside] // _CELL).astype(int).T), 1)
    placed: dict[int, QRect] = {}
    for node in order[inside[order]][:_MOST_TRIED].tolist():
        (x, y), reach = centres[node].astype(int).tolist(), int(radii[node]) + 1
        if taken[x // _CELL, y // _CELL]:
            continue
        width, height = size_of(node).width(), size_of(node).height()
        sides = (
            QRect(x + reach, y - height // 2, width, height),
            QRect(x - reach - width, y - height // 2, width, height),
            QRect(x - width // 2, y + reach, width, height),
            QRect(x - width // 2, y - reach - height, width, height),
        )
        free = [side for side in sides if area.contains(side) and not taken[_cells(side)].any()]
        if free:
            placed[node] = min(free, key=lambda side: dots[_cells(side)].sum())
            taken[_cells(placed[node])] = True
            taken[_cells(QRect(x - reach, y - reach, 2 * reach, 2 * reach) & area)] = True
            if len(placed) == _MOST_PLACED:
                break
    return placed


def _cells(area: QRect) -> tuple[slice, slice]:
    return (
        slice(area.left() // _CELL, area.right() // _CELL + 1),
        slice(area.top() // _CELL, area.bottom() // _CELL + 1),
    )
