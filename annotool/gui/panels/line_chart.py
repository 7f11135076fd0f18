"""Series of values as lines."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QMargins, QRect, Qt
from PySide6.QtGui import QPainter

from annotool.arrays import FloatArray
from annotool.gui.panels.chart import Chart, Dots, line_pen, series_style, shared_brush
from annotool.gui.widgets.text import CENTRE, LEFT, RIGHT, paint_text
from annotool.gui.widgets.theme import GAP, TIGHT, theme

_MARKERS_PER_LINE = 8
_PADDING = 6


@dataclass(frozen=True, eq=False)
class LineSet:
    """series: evenly spaced values by series number, NaN for a gap.
    levels: the grid lines with their texts. The outer two bound the values.
    ends: the texts under the first and the last value, and the axis' name between them.
    """

    series: Mapping[int, FloatArray] = field(default_factory=dict)
    levels: Mapping[float, str] = field(default_factory=dict)
    ends: tuple[str, str, str] = ("", "", "")


class LineChart(Chart):
    """advice: stands in for the lines while there are none."""

    def __init__(self, name: str, advice: str = "") -> None:
        super().__init__(name)
        self.lines, self.advice = LineSet(), advice
        self._curves: list[pg.PlotCurveItem] = []
        self._markers = Dots(pen=None, size=7)
        self._markers.setZValue(1)
        self.box.addItem(self._markers)

    def set_lines(self, lines: LineSet, description: str) -> None:
        self.lines = lines
        self.setAccessibleDescription(description if lines.series else self.advice)
        self.redraw()

    def margins(self) -> QMargins:
        widths = map(self.fontMetrics().horizontalAdvance, self.lines.levels.values())
        return QMargins(max(widths, default=0) + TIGHT, self.line_height + GAP, 0, self.line_height)

    def plot(self) -> None:
        series = self.lines.series
        while len(self._curves) < len(series):
            self._curves.append(pg.PlotCurveItem(antialias=True, connect="finite"))
            self._curves[-1].setSegmentedLineMode("on")
            self.box.addItem(self._curves[-1])
        for curve in self._curves[len(series) :]:
            curve.setData([], [])
        spots = []
        for curve, (number, values) in zip(self._curves, series.items(), strict=False):
            colour, symbol = series_style(number)
            steps, brush = np.linspace(0, 1, len(values)), shared_brush(colour)
            curve.setData(steps, values, pen=line_pen(colour, 1.6))
            marked = np.flatnonzero(np.isfinite(values))
            marked = marked[:: -max(1, len(marked) // _MARKERS_PER_LINE)]
            spots += [
                {"pos": (steps[at], values[at]), "brush": brush, "symbol": symbol} for at in marked
            ]
        self._markers.setData(spots=spots)
        if series:
            low, high, area = min(self.lines.levels), max(self.lines.levels), self.area
            across, up = _PADDING / area.width(), _PADDING / area.height() * (high - low)
            self.box.setRange(xRange=(-across, 1 + across), yRange=(low - up, high + up), padding=0)

    def underlay(self, painter: QPainter) -> None:
        area = self.area
        for height, _ in self._levels():
            painter.fillRect(area.left(), height, area.width(), 1, theme().colours.line)

    def annotate(self, painter: QPainter) -> None:
        self.paint_title(painter, self.accessibleName())
        muted, area = theme().colours.muted, self.area
        if not self.lines.series:
            painter.setPen(muted)
            painter.drawText(area, CENTRE | Qt.TextFlag.TextWordWrap, self.advice)
            return
        for height, text in self._levels():
            line = QRect(0, height - self.line_height // 2, area.left() - 2, self.line_height)
            paint_text(painter, line, text, muted, RIGHT)
        first, name, last = self.lines.ends
        line = QRect(area.left(), area.bottom() + 1, area.width(), self.line_height)
        paint_text(painter, line, first, muted, LEFT)
        paint_text(painter, line, last, muted, RIGHT)
        taken = max(map(self.fontMetrics().horizontalAdvance, (first, last))) + TIGHT
        paint_text(painter, line.adjusted(taken, 0, -taken, 0), name, muted, CENTRE)

    def _levels(self) -> list[tuple[int, str]]:
        levels = self.lines.levels.items() if self.lines.series else ()
        return [(int(self.to_pixels([0, level])[1]), text) for level, text in levels]
