"""The drawing of the map of all photos."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRect, Signal
from PySide6.QtGui import QColor, QPainter, QPolygonF

from annotool.arrays import FloatArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.panels.chart import Dots, line_pen, paint_symbol
from annotool.gui.panels.zoomable_chart import ZoomableChart
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.painting import paint_rounded, translucent
from annotool.gui.widgets.text import CENTRE, paint_text
from annotool.gui.widgets.theme import GAP, MARGIN, theme
from annotool.gui.widgets.thumbnail import paint_thumbnail
from annotool.workspace.inspecting.collection_map import CollectionMap, Kind, thinned

_MOST_DOTS = 6_000
_MOST_RINGS = 600
_REACH = 10
_BRUSH_RADIUS = 24
_BRUSH_STEP = 16
_PREVIEW = 96
_PICTURE = 40
_WIDEST_NAME = 160


@dataclass(frozen=True)
class _Look:
    meaning: str
    colour: QColor
    symbol: str
    size: int


def _looks() -> dict[Kind, _Look]:
    colours = theme().colours
    return {
        Kind.UNLIKELY: _Look("under 10%", translucent(colours.muted, 0.45), "o", 3),
        Kind.NO: _Look("no", translucent(colours.no, 0.4), "x", 5),
        Kind.POSSIBLE: _Look("10–50%", translucent(colours.accent, 0.45), "o", 5),
        Kind.LIKELY: _Look("50–80%", translucent(colours.accent, 0.75), "o", 6),
        Kind.SURE: _Look("over 80%", QColor(colours.accent), "o", 8),
        Kind.YES: _Look("yes", QColor(colours.yes), "t1", 8),
    }


class MapView(ZoomableChart):
    """A drag draws a lasso. The arrow keys move a circle, which Enter makes the lasso."""

    lassoed = Signal(object)
    """An outline in the map's own coordinates, shape (corners, 2)."""
    photo_chosen = Signal(int)

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__("Map of the collection")
        self.map: CollectionMap | None = None
        self.selected: IntArray = np.empty(0, int)
        self._collection = collection
        self.names: list[tuple[str, FloatArray]] = []
        self.pictured: IntArray = self.selected
        self._drawn = self.selected
        self._lasso: list[FloatArray] = []
        self._brush: FloatArray | None = None
        self._hovered: PhotoId | None = None
        self._dots = {kind: Dots(pen=None) for kind in Kind}
        self._rings = Dots(brush=None, size=11)
        for item in (*self._dots.values(), self._rings):
            self.box.addItem(item)
        collection.thumbnails.loaded.connect(self.viewport().update)

    def set_map(self, shown: CollectionMap, selected: IntArray) -> None:
        earlier, self.map, self.selected = self.map, shown, selected
        if earlier is None or earlier.places is not shown.places:
            self.names = []
            self.frame(shown.places)
        elif earlier.tag == shown.tag and np.array_equal(earlier.kinds, shown.kinds):
            self._ring_selected()
        else:
            self.redraw()

    def set_names(self, names: list[tuple[str, FloatArray]]) -> None:
        """Write these names at their places, the earlier ones first where room is short."""
        self.names = names
        self.viewport().update()

    def plot(self) -> None:
        if self.map is None:
            return
        self._drawn = self._thinned(self.map.order, _MOST_DOTS)
        self.pictured = self._pictured()
        kinds, places = self.map.kinds[self._drawn], self.map.places[self._drawn]
        room = self.zoom**2 * self.area.width() * self.area.height() / len(self.map.order)
        growth = int(np.clip(np.log(room / 60) * 1.2, -1, 4))
        for kind, look in _looks().items():
            dots = self._dots[kind]
            dots.clear()
            dots.setBrush(look.colour, update=False)
            dots.setSymbol(look.symbol, update=False)
            dots.setSize(look.size + growth, update=False)
            dots.setData(*places[kinds == kind].T)
        self._ring_selected()

    def annotate(self, painter: QPainter) -> None:
        if self.map is None:
            return
        colours = theme().colours
        self._paint_legend(painter)
        painter.setClipRect(self.area)
        self._paint_pictures(painter)
        self._paint_names(painter)
        painter.setPen(line_pen(colours.accent, 1.5))
        painter.setBrush(translucent(colours.accent, 0.12))
        painter.drawPolygon(QPolygonF([QPointF(*point) for point in self._lasso]))
        if self._brush is not None and self.hasFocus():
            painter.drawEllipse(QPointF(*self.focus_point()), _BRUSH_RADIUS, _BRUSH_RADIUS)
        if self._hovered is not None and self._hovered < len(self.map.places):
            x, y = self.to_pixels(self.map.places[self._hovered]).astype(int).tolist()
            left = x + MARGIN if x + MARGIN + _PREVIEW < self.width() else x - MARGIN - _PREVIEW
            top = max(0, min(y - _PREVIEW // 2, self.area.bottom() - _PREVIEW))
            paint_thumbnail(
                painter, QRect(left, top, _PREVIEW, _PREVIEW), self._collection, self._hovered
            )

    def hover(self, point: FloatArray | None) -> None:
        if (hovered := None if point is None else self._photo_at(point)) != self._hovered:
            self._hovered = hovered
            self.viewport().update()

    def grab_at(self, point: FloatArray) -> bool:
        self._lasso, self._hovered, self._brush = [point], None, None
        return True

    def drag_to(self, point: FloatArray) -> None:
        self._lasso.append(point)
        self.viewport().update()

    def drop(self) -> None:
        outline, self._lasso = self.to_places(self._lasso), []
        self.viewport().update()
        self.lassoed.emit(outline)

    def click_at(self, point: FloatArray) -> None:
        if (photo := self._photo_at(point)) is not None:
            self.photo_chosen.emit(photo)

    def step(self, direction: FloatArray) -> None:
        corner = [self.area.right(), self.area.bottom()]
        self._brush = self.to_places(
            np.clip(self.focus_point() + direction * _BRUSH_STEP, 0, corner)
        )
        self.keep_in_view(self._brush)
        self.hover(self.focus_point())
        self.viewport().update()

    def activate(self) -> None:
        if self._brush is None:
            self.step(np.zeros(2))
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        circle = _BRUSH_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
        self.lassoed.emit(self.to_places(self.focus_point() + circle))

    def focus_point(self) -> FloatArray:
        return super().focus_point() if self._brush is None else self.to_pixels(self._brush)

    def _pictured(self) -> IntArray:
        """Return the photo nearest the middle of each square of a lattice that moves with the map.

        Coloured dots say more than pictures, so with a tag the lattice is wide.
        """
        assert self.map is not None
        side = _PICTURE + (GAP if self.map.tag is None else 2 * _PICTURE)
        points = (self.to_pixels(self.map.places[self._drawn]) - self.to_pixels(np.zeros(2))) / side
        offsets = np.abs(points % 1 - 0.5).max(axis=1)
        order = np.argsort(offsets)[: np.count_nonzero(offsets < 0.3)]
        first = np.unique(np.floor(points[order]), axis=0, return_index=True)[1]
        return self._drawn[order[first]]

    def _paint_pictures(self, painter: QPainter) -> None:
        assert self.map is not None
        corners = self.to_pixels(self.map.places[self.pictured]).astype(int) - _PICTURE // 2
        for photo, (x, y) in zip(self.pictured.tolist(), corners.tolist(), strict=True):
            paint_thumbnail(painter, QRect(x, y, _PICTURE, _PICTURE), self._collection, photo)

    def _paint_names(self, painter: QPainter) -> None:
        colours, taken = theme().colours, list[QRect]()
        for name, place in self.names:
            width = min(painter.fontMetrics().horizontalAdvance(name), _WIDEST_NAME) + GAP
            area = QRect(0, 0, width, self.line_height + 2)
            area.moveCenter(QPointF(*self.to_pixels(place)).toPoint())
            if self.area.contains(area) and not any(map(area.intersects, taken)):
                taken.append(area)
                paint_rounded(painter, area, translucent(colours.field, 0.9))
                paint_text(painter, area, name, colours.text, CENTRE)

    def _ring_selected(self) -> None:
        if self.map is not None:
            ringed = self._thinned(self.selected[self.selected < len(self.map.places)], _MOST_RINGS)
            self._rings.setPen(line_pen(theme().colours.text, 1.2), update=False)
            self._rings.setData(*self.map.places[ringed].T)

    def _thinned(self, photos: IntArray, most: int) -> IntArray:
        assert self.map is not None
        aspect = self.area.width() / self.area.height()
        return photos[thinned(self.map.places[photos], self.box.viewRange(), aspect, most)]

    def _photo_at(self, point: FloatArray) -> PhotoId | None:
        if self.map is None:
            return None
        gaps = np.linalg.norm(self.to_pixels(self.map.places[self._drawn]) - point, axis=1)
        return int(self._drawn[gaps.argmin()]) if gaps.min(initial=_REACH) < _REACH else None

    def _paint_legend(self, painter: QPainter) -> None:
        if self.map is None or self.map.tag is None:
            return
        line, looks = self.footer, _looks()
        for kind in (Kind.UNLIKELY, Kind.POSSIBLE, Kind.LIKELY, Kind.SURE, Kind.YES, Kind.NO):
            look, centre = looks[kind], QPointF(line.left() + GAP, line.center().y() + 1)
            paint_symbol(painter, centre, look.colour, look.symbol, look.size + 2)
            line.setLeft(line.left() + 2 * GAP + 1)
            paint_text(painter, line, look.meaning, theme().colours.muted)
            line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(look.meaning) + GAP)
