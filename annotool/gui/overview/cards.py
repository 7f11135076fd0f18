"""The themes as cards, each with a few pictures, a name and a count."""

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize
from PySide6.QtGui import QPainter

from annotool.arrays import BoolArray, IntArray
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.grid import Cell, ThumbnailGrid
from annotool.gui.widgets.painting import paint_rounded
from annotool.gui.widgets.text import RIGHT, bold, paint_text, path_text
from annotool.gui.widgets.theme import GAP, theme
from annotool.terms import Box
from annotool.workspace.inspecting.discovering import Theme
from annotool.workspace.wording import counted

_SEAM = 2
_LEAST_CROP = 0.6
_TILES = ((0, 0, 2), (2, 0, 1), (2, 1, 1), (0, 2, 1), (1, 2, 1), (2, 2, 1))
"""The column, row and side of each picture, in thirds of the card."""


class ThemeCards(ThumbnailGrid):
    """What the grid calls photos are the themes' numbers."""

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__(collection, "Themes", cell_width=215, caption_lines=1)
        self.themes: list[Theme] = []
        self.clicked.connect(lambda position, _: self.set_cursor(position))
        self.stepped.connect(lambda position, _: self.set_cursor(position))

    @property
    def current(self) -> Theme | None:
        return None if self.cursor_position is None else self.themes[self.cursor_position]

    def set_themes(self, themes: list[Theme]) -> None:
        self.themes = themes
        self.set_photos(np.arange(len(themes)))
        self.set_cursor(min(self.cursor_position or 0, len(themes) - 1) if themes else None)

    def selected(self, photos: IntArray) -> BoolArray:
        return np.asarray(photos == self.cursor_position)

    def describe(self, photo: int) -> str:
        shown = self.themes[photo]
        return f"{path_text(shown.path) or 'Unnamed'}: about {counted(len(shown.photos), 'photo')}"

    def paint_picture(self, painter: QPainter, area: QRect, position: int) -> QRect:
        shown, across, down = self.themes[position], area.width() / 3, area.height() / 3
        places = [*shown.places, *[None] * len(_TILES)]
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for (x, y, side), photo, place in zip(_TILES, shown.photos, places, strict=False):
            tile = QRectF(x * across, y * down, side * across - _SEAM, side * down - _SEAM)
            tile.translate(area.left() + _SEAM / 2, area.top() + _SEAM / 2)
            pixels = 2 * tile.width() * self.devicePixelRatioF()
            pixmap = self.thumbnails.pixmap(self.collection.photos.key(photo), pixels)
            if pixmap is None:
                paint_rounded(painter, tile, theme().colours.hover, _SEAM)
            else:
                painter.drawPixmap(tile, pixmap, _crop(pixmap.size(), tile, place))
        return area

    def paint_cells(self, painter: QPainter, cells: list[Cell]) -> None:
        colours = theme().colours
        for cell in cells:
            shown = self.themes[cell.position]
            count = f"~{len(shown.photos):,}" if shown.path else f"{len(shown.photos):,}"
            painter.setFont(self.font())
            paint_text(painter, cell.caption, count, colours.muted, RIGHT)
            room = cell.caption.adjusted(
                0, 0, -self.fontMetrics().horizontalAdvance(count) - GAP, 0
            )
            if shown.path:
                painter.setFont(bold(self.font()))
                paint_text(painter, room, shown.path[-1], colours.text)
            else:
                paint_text(painter, room, "Unnamed", colours.muted)


def _crop(size: QSize, tile: QRectF, place: Box | None) -> QRectF:
    """Return the part of a picture that fills the tile, closing in a little on the place."""
    left, top, right, bottom = np.multiply(place or (0, 0, 1, 1), [size.width(), size.height()] * 2)
    most = min(size.width() / tile.width(), size.height() / tile.height())
    needed = 1.5 * max((right - left) / tile.width(), (bottom - top) / tile.height())
    width, height = np.clip(needed, _LEAST_CROP * most, most) * np.array(tile.size().toTuple())
    x = np.clip((left + right - width) / 2, 0, max(size.width() - width, 0))
    y = np.clip((top + bottom - height) / 2, 0, max(size.height() - height, 0))
    return QRectF(x, y, width, height)
