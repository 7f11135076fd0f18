"""A chart that can be panned and zoomed, by mouse and by key."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QMargins, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from annotool.arrays import FloatArray
from annotool.gui.panels.chart import Chart
from annotool.gui.widgets.keys import ARROWS, ENTER
from annotool.gui.widgets.painting import paint_rounded
from annotool.gui.widgets.theme import MARGIN, RADIUS, TIGHT, theme

Key = Qt.Key

_ZOOMS: dict[int, float] = {Key.Key_Plus: 1.5, Key.Key_Equal: 1.5, Key.Key_Minus: 1 / 1.5}
_OTHER_KEYS = (Key.Key_Home, *ENTER, Key.Key_Space)
_MOST_ZOOM = 60
_PAN_STEP = 40
_CLICK_SLACK = 4


@dataclass
class Drag:
    """In pixels."""

    start: FloatArray
    last: FloatArray
    pans: bool
    has_moved: bool = False


class ZoomableChart(Chart):
    """Subclasses say what the pointer and the keys do. All points are in pixels."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.zoom = 1.0
        self._centre: FloatArray = np.zeros(2)
        self._middle: FloatArray = np.zeros(2)
        self._extent: FloatArray = np.ones(2)
        self._drag: Drag | None = None

    def hover(self, point: FloatArray | None) -> None:
        """The pointer moved, or left."""

    def grab_at(self, point: FloatArray) -> bool:
        """Return whether a drag from here is the subclass's own. If not, it pans."""
        return False

    def drag_to(self, point: FloatArray) -> None: ...

    def drop(self) -> None: ...

    def click_at(self, point: FloatArray) -> None: ...

    def step(self, direction: FloatArray) -> None:
        """An arrow key was pressed."""

    def activate(self) -> None:
        """Enter was pressed."""

    def alternate(self) -> None:
        """Space was pressed."""

    def focus_point(self) -> FloatArray:
        """Return the point that stays put when the keys zoom."""
        return self.to_pixels(self._centre)

    def frame(self, places: FloatArray) -> None:
        """Make zoom 1 show just these places."""
        low, high = places.min(axis=0), places.max(axis=0)
        self._middle, self._extent = (low + high) / 2, np.maximum(high - low, 0.5) / 2
        self._move_to(self._centre)

    def reset_zoom(self) -> None:
        self.zoom = 1.0
        self._move_to(self._middle)

    def zoom_by(self, factor: float, point: FloatArray | None = None) -> None:
        fixed = self.to_places(self.focus_point() if point is None else point)
        earlier, self.zoom = self.zoom, float(np.clip(self.zoom * factor, 1, _MOST_ZOOM))
        self._move_to(fixed + (self._centre - fixed) * earlier / self.zoom)

    def keep_in_view(self, place: FloatArray) -> None:
        if (np.abs(place - self._centre) > self._extent / self.zoom).any():
            self._move_to(place)

    def inset(self) -> FloatArray:
        """Return the pixels that stay free at the sides, and at the top and bottom, at zoom 1."""
        return np.array([MARGIN, MARGIN], float)

    @property
    def footer(self) -> QRect:
        """The line for the legend."""
        return QRect(0, self.area.bottom() + 3, self.width(), self.line_height)

    def margins(self) -> QMargins:
        return QMargins(1, 1, 1, self.line_height + TIGHT)

    def redraw(self) -> None:
        size = np.array([self.area.width(), self.area.height()])
        half = self._extent / self.zoom * size / np.maximum(size - 2 * self.inset(), size / 2)
        across, up = np.column_stack([self._centre - half, self._centre + half]).tolist()
        self.box.setRange(xRange=across, yRange=up, padding=0)
        super().redraw()

    def underlay(self, painter: QPainter) -> None:
        colours, area = theme().colours, QRectF(self.area)
        paint_rounded(painter, area, colours.field)
        painter.setPen(QPen(colours.accent if self.hasFocus() else colours.line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(-0.5, -0.5, 0.5, 0.5), RADIUS, RADIUS)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(_is_own(event))
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if not _is_own(event):
            event.ignore()
        elif key in ARROWS:
            direction = np.array(ARROWS[key], float)
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._pan(-direction * _PAN_STEP)
            else:
                self.step(direction)
        elif key in _ZOOMS:
            self.zoom_by(_ZOOMS[key])
        elif key == Key.Key_Home:
            self.reset_zoom()
        elif key == Key.Key_Space:
            self.alternate()
        else:
            self.activate()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0025 ** event.angleDelta().y(), _pixels(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = _pixels(event.position())
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        self._drag = Drag(point, point, pans=not (is_plain and self.grab_at(point)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, drag = _pixels(event.position()), self._drag
        if drag is None:
            self.hover(point)
        elif drag.has_moved or np.abs(point - drag.start).max() > _CLICK_SLACK:
            if drag.pans:
                self._pan(point - drag.last)
            else:
                self.drag_to(point)
            drag.last, drag.has_moved = point, True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag is not None and not drag.has_moved and event.button() == Qt.MouseButton.LeftButton:
            self.click_at(drag.start)
        elif drag is not None and not drag.pans:
            self.drop()

    def leaveEvent(self, event: QEvent) -> None:
        self.hover(None)

    def _pan(self, pixels: FloatArray) -> None:
        self._move_to(self.to_places(self.to_pixels(self._centre) - pixels))

    def _move_to(self, centre: FloatArray) -> None:
        play = self._extent * (1 - 1 / self.zoom)
        self._centre = np.clip(centre, self._middle - play, self._middle + play)
        self.redraw()


def _is_own(event: QKeyEvent) -> bool:
    commanding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
    return event.key() in (*ARROWS, *_ZOOMS, *_OTHER_KEYS) and not event.modifiers() & commanding


def _pixels(point: QPointF) -> FloatArray:
    return np.array([point.x(), point.y()])
