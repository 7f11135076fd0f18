"""The edges of the concept graph: which are drawn, and how."""

from enum import Enum

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPen

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.gui.panels.chart import line_pen
from annotool.gui.widgets.painting import translucent
from annotool.gui.widgets.text import paint_text
from annotool.gui.widgets.theme import MARGIN, TIGHT, theme
from annotool.workspace.inspecting.concept_map import Edges

MOST_EDGES = 800

_WIDTHS = (1.0, 1.7, 2.8)
_SAMPLE_LENGTH = 18


class EdgeWeights(Enum):
    """A caption, and what solid and dashed lines mean."""

    LEARNED = "Learned weights", "given together", "never given together"
    TOGETHER = "Plain co-occurrence", "given together", ""
    CHANGE = "Learned against plain", "above co-occurrence", "below it"

    def strengths(self, edges: Edges) -> FloatArray:
        if self is EdgeWeights.CHANGE:
            return np.abs(edges.learned - edges.together)
        return edges.learned if self is EdgeWeights.LEARNED else edges.together

    def dashed(self, edges: Edges) -> BoolArray:
        lowered: BoolArray = edges.learned < edges.together
        return lowered if self is EdgeWeights.CHANGE else edges.together == 0

    def pen(self, dashed: bool, width: float, opacity: float) -> QPen:
        colours = theme().colours
        plain, special = colours.muted, colours.accent
        if self is EdgeWeights.CHANGE:
            plain, special = colours.accent, colours.warning
        pen = line_pen(translucent(special if dashed else plain, opacity), width)
        pen.setStyle(Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        return pen

    def paint_legend(self, painter: QPainter, line: QRect) -> None:
        muted, middle = theme().colours.muted, line.center().y() + 1
        for dashed, meaning in enumerate(self.value[1:]):
            if meaning:
                painter.setPen(self.pen(bool(dashed), 1.7, 1))
                painter.drawLine(line.left(), middle, line.left() + _SAMPLE_LENGTH, middle)
                line.setLeft(line.left() + _SAMPLE_LENGTH + TIGHT)
                paint_text(painter, line, meaning, muted)
                line.setLeft(
                    line.left() + painter.fontMetrics().horizontalAdvance(meaning) + MARGIN
                )
        note = "size: use    colour and shape: cluster"
        if painter.fontMetrics().horizontalAdvance(note) < line.width():
            paint_text(painter, line, note, muted)


def strongest_first(strengths: FloatArray, threshold: float) -> IntArray:
    """Return the edges to draw."""
    above = np.flatnonzero(strengths >= max(threshold, 1e-4))
    if len(above) > MOST_EDGES:
        above = above[np.argpartition(-strengths[above], MOST_EDGES)[:MOST_EDGES]]
    return above[np.argsort(-strengths[above], kind="stable")]


class EdgeLayer:
    """One pyqtgraph curve for each kind of line, as a pen for each edge would be slow."""

    def __init__(self, box: pg.ViewBox) -> None:
        self._curves = {
            (dashed, band): pg.PlotCurveItem(connect="pairs", antialias=True, skipFiniteCheck=True)
            for dashed in (False, True)
            for band in range(len(_WIDTHS))
        }
        for curve in self._curves.values():
            curve.setSegmentedLineMode("on")
            box.addItem(curve)

    def draw(
        self,
        weighing: EdgeWeights,
        ends: FloatArray,
        shares: FloatArray,
        dashed: BoolArray,
        opacity: float,
    ) -> None:
        """ends: shape (edges, 2, 2). shares: each edge's strength, from 0 to 1."""
        bands = np.minimum(shares * len(_WIDTHS), len(_WIDTHS) - 1).astype(int)
        for (is_dashed, band), curve in self._curves.items():
            points = ends[(dashed == is_dashed) & (bands == band)].reshape(-1, 2)
            curve.setData(*points.T, pen=weighing.pen(is_dashed, _WIDTHS[band], opacity))
