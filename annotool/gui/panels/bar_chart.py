"""Named values as horizontal bars."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QMargins, QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QScrollArea, QToolTip

from annotool.gui.panels.chart import Chart, paint_symbol, series_style
from annotool.gui.widgets.text import RIGHT, paint_text, tip_text
from annotool.gui.widgets.theme import GAP, TIGHT, theme

_MARKER = 9
_MOST_ROW_HEIGHT = 34


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    text: str
    series: int | None = None
    """Gives it the colour and marker of a line in another chart."""


class BarChart(Chart):
    """Put `scrolling` in the layout: the chart grows with its bars."""

    pressed = Signal(str, QPoint)
    """A mouse button went down on the bar of this name, at this place on the screen."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.title = name
        self.bars: list[Bar] = []
        self._item = pg.BarGraphItem(x0=[], y=[], width=[], height=0, pen=pg.mkPen(None))
        self.box.addItem(self._item)

    def scrolling(self) -> QScrollArea:
        area = QScrollArea(widgetResizable=True)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setMinimumSize(60, 40)
        area.setWidget(self)
        return area

    def set_bars(self, bars: list[Bar]) -> None:
        self.bars = bars
        self.setMinimumHeight((self.line_height + 1) * (len(bars) + 1) + TIGHT)
        self.setAccessibleDescription(", ".join(f"{bar.name} {bar.text}" for bar in bars))
        self.redraw()

    def margins(self) -> QMargins:
        width = self.fontMetrics().horizontalAdvance
        names = max((width(bar.name) for bar in self.bars), default=0) + self._indent + GAP + 1
        texts = max((width(bar.text) for bar in self.bars), default=0) + GAP + 1
        top = self.line_height + TIGHT
        spare = max(0, self.height() - top - _MOST_ROW_HEIGHT * len(self.bars))
        return QMargins(min(names, int((self.width() - texts) * 0.7)), top, texts, spare)

    def plot(self) -> None:
        if not self.bars:
            self._item.hide()
            return
        values, colours = np.array([bar.value for bar in self.bars]), theme().colours
        self._item.setOpts(
            x0=np.minimum(values, 0),
            width=np.abs(values),
            y=-np.arange(len(values)) - 0.5,
            height=0.56,
            brushes=[
                (colours.accent if bar.value >= 0 else colours.no)
                if bar.series is None
                else series_style(bar.series)[0]
                for bar in self.bars
            ],
        )
        self._item.show()
        span = min(values.min(), 0), max(values.max(), 1e-6)
        self.box.setRange(xRange=span, yRange=(-len(values), 0), padding=0)

    def underlay(self, painter: QPainter) -> None:
        if self.bars:
            zero, area = int(self.to_pixels([0, 0])[0]), self.area
            painter.fillRect(zero - 1, area.top(), 1, area.height(), theme().colours.line)

    def annotate(self, painter: QPainter) -> None:
        self.paint_title(painter, self.title)
        colours, area = theme().colours, self.area
        for number, bar in enumerate(self.bars):
            line = self._line(number)
            if bar.series is not None:
                centre = QPointF(_MARKER / 2 + 1, line.center().y() + 1)
                paint_symbol(painter, centre, *series_style(bar.series), _MARKER)
            paint_text(painter, line.adjusted(0, 0, -1, 0), bar.text, colours.muted, RIGHT)
            line.setLeft(self._indent)
            line.setRight(area.left() - GAP)
            paint_text(painter, line, bar.name, colours.text)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        for number, bar in enumerate(self.bars):
            if self._line(number).contains(event.pos()):
                QToolTip.showText(event.globalPos(), tip_text(f"{bar.name}: {bar.text}"), self)
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for number, bar in enumerate(self.bars):
            if self._line(number).contains(event.position().toPoint()):
                self.pressed.emit(bar.name, event.globalPosition().toPoint())

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QEvent) -> None:
        event.ignore()

    @property
    def _indent(self) -> int:
        return _MARKER + GAP if any(bar.series is not None for bar in self.bars) else 0

    def _line(self, number: int) -> QRect:
        height = self.area.height() / len(self.bars)
        return QRect(0, round(self.area.top() + number * height), self.width(), round(height))
