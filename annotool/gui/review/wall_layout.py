"""Fitting groups of pictures of any shape into a rectangle, as large as they can be."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize

from annotool.gui.widgets.theme import GAP

_HEIGHTS = range(260, 8, -2)
_MOST_WIDENING = 1.12
"""Cells are widened alike to fill the longest row, but only so far, or the rows fall apart."""
_PADDING = 16
"""What a cell has beyond its picture, in both directions."""


def arrange(
    groups: Sequence[Sequence[float]], room: QSize, heading: int
) -> tuple[list[QRect], list[QRect]]:
    """Return a cell for each picture, and a band for each group, with room for its heading.

    groups: each picture's width over its height. A group has rows of its own, all equally high.
    """
    across, down = room.width() - 2 * GAP, room.height() - len(groups) * (heading + GAP)
    for height in _HEIGHTS:
        widths = [[round(shape * height) + _PADDING for shape in group] for group in groups]
        rows = [_rows(group, across) for group in widths]
        if sum(map(len, rows)) * (height + _PADDING) <= down:
            break
    longest = max((sum(row) for group in rows for row in group), default=1)
    scale = min(across / longest, _MOST_WIDENING)
    cells, bands, top = [], [], 0
    for group in rows:
        for number, row in enumerate(group):
            left = GAP
            for width in (int(each * scale) for each in row):
                corner = left, top + heading + number * (height + _PADDING)
                cells.append(QRect(*corner, width, height + _PADDING))
                left += width
        bands.append(QRect(0, top, room.width(), cells[-1].bottom() + GAP - top))
        top = bands[-1].bottom() + 1
    return cells, bands


def _rows(widths: Sequence[int], across: float) -> list[list[int]]:
    rows: list[list[int]] = []
    for width in widths:
        if not rows or sum(rows[-1]) + width > across:
            rows.append([])
        rows[-1].append(width)
    return rows
