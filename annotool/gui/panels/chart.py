"""A pyqtgraph view in the theme's colours."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QMargins, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QGuiApplication,
    QPaintEngine,
    QPainter,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QGraphicsView

from annotool.arrays import FloatArray
from annotool.gui.widgets.painting import translucent
from annotool.gui.widgets.text import bold, paint_text, smaller
from annotool.gui.widgets.theme import theme

_SYMBOLS = ("o", "s", "t1", "d", "p", "t", "star")


def series_style(number: int) -> tuple[str, str]:
    """Return a colour and a pyqtgraph symbol. Together they tell 56 series apart."""
    series = theme().colours.series
    return series[number % len(series)], _SYMBOLS[number % len(_SYMBOLS)]


def line_pen(colour: str | QColor, width: float) -> QPen:
    """Return a pen that keeps its width at any zoom. Such pens count in device pixels."""
    pen: QPen = pg.mkPen(colour, width=width * QGuiApplication.primaryScreen().devicePixelRatio())
    return pen


@cache
def shared_brush(colour: str, opacity: float = 1) -> QBrush:
    """Return the one brush of a colour: pyqtgraph draws its symbols anew for each brush object."""
    return QBrush(translucent(colour, opacity))


def paint_symbol(
    painter: QPainter, centre: QPointF, colour: str | QColor, symbol: str, side: int
) -> None:
    painter.save()
    painter.translate(centre)
    painter.scale(side, side)
    painter.fillPath(pg.graphicsItems.ScatterPlotItem.Symbols[symbol], QColor(colour))
    painter.restore()


class Dots(pg.ScatterPlotItem):  # type: ignore[misc]
    """A scatter plot that stays vector in an SVG."""

    def paint(self, painter: QPainter, *details: object) -> None:
        is_vector = painter.paintEngine().type() == QPaintEngine.Type.SVG
        # The subclass's own `setExportMode` asks for another repaint, which would never end.
        pg.GraphicsObject.setExportMode(self, is_vector, {"antialias": True})
        super().paint(painter, *details)


class Chart(pg.GraphicsView):  # type: ignore[misc]
    """Subclasses put pyqtgraph items in `box` in `plot`, and paint all text in `annotate`.

    pyqtgraph's own labels and legends would read a tag's name as HTML, and cannot shorten it.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setInteractive(False)
        self.setAntialiasing(True)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setBackground(theme().colours.panel)
        self.setFont(smaller(self.font()))
        self.line_height: int = self.fontMetrics().height()
        self.box = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.addItem(self.box)
        theme().changed.connect(self._take_theme)

    def margins(self) -> QMargins:
        """Return the room around `box`."""
        return QMargins()

    def plot(self) -> None:
        """Bring the items in line with the data, the theme and the size."""

    def underlay(self, painter: QPainter) -> None:
        """Paint under the items, in pixels."""

    def annotate(self, painter: QPainter) -> None:
        """Paint over the items, in pixels."""

    @property
    def area(self) -> QRect:
        """Where `box` is."""
        area: QRect = self.rect().marginsRemoved(self.margins())
        return QRect(area.topLeft(), area.size().expandedTo(QSize(1, 1)))

    def redraw(self) -> None:
        self.box.setGeometry(QRectF(self.area))
        self.plot()
        self.viewport().update()

    def to_pixels(self, places: ArrayLike) -> FloatArray:
        scale, offset = self._mapping()
        return np.asarray(np.multiply(places, scale) + offset)

    def to_places(self, pixels: ArrayLike) -> FloatArray:
        scale, offset = self._mapping()
        return np.asarray(np.subtract(pixels, offset) / scale)

    def paint_title(self, painter: QPainter, title: str) -> None:
        painter.save()
        painter.setFont(bold(painter.font()))
        colours = theme().colours
        colour = colours.accent if self.hasFocus() else colours.text
        paint_text(painter, QRect(0, 0, self.width(), self.line_height), title, colour)
        painter.restore()

    def sizeHint(self) -> QSize:
        return QSize(200, 150)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 40)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.redraw()

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        super().drawBackground(painter, exposed)
        self.underlay(painter)

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        painter.setFont(self.font())
        self.annotate(painter)

    def _mapping(self) -> tuple[FloatArray, FloatArray]:
        (left, right), (bottom, top) = self.box.viewRange()
        area = self.area
        scale = np.array([area.width() / (right - left), area.height() / (bottom - top)])
        return scale, np.array([area.left(), area.top()]) - scale * [left, top]

    def _take_theme(self) -> None:
        self.setBackground(theme().colours.panel)
        self.redraw()
