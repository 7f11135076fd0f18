"""The drawing of the concept graph."""

from functools import cached_property

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QPainter

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.panels.chart import Dots, line_pen, series_style, shared_brush
from annotool.gui.panels.concept_edges import EdgeLayer, EdgeWeights, strongest_first
from annotool.gui.panels.label_placing import place_labels
from annotool.gui.panels.zoomable_chart import ZoomableChart
from annotool.gui.widgets.painting import paint_rounded, translucent
from annotool.gui.widgets.text import CENTRE, isolated, paint_text
from annotool.gui.widgets.theme import TIGHT, theme
from annotool.workspace.inspecting.concept_map import ConceptMap
from annotool.workspace.inspecting.graph_layout import NO_CLUSTER

_MOST_LABEL_WIDTH = 130
_REACH = 5
_EDGES_AT_THE_CURSOR = 10


class ConceptView(ZoomableChart):
    """The cursor is on a node, and perhaps on one of its edges too."""

    node_chosen = Signal(int)
    edge_chosen = Signal(int)
    node_moved = Signal(int)
    menu_requested = Signal(QPoint)
    """For what the cursor is on, at this place on the screen."""
    pointed = Signal()
    """The cursor moved, or the pointer is over something else."""

    def __init__(self) -> None:
        super().__init__("Concept graph")
        self.concepts: ConceptMap | None = None
        self.names: list[str] = []
        self.weighing = EdgeWeights.LEARNED
        self.drawn: IntArray = np.empty(0, int)
        """The edges above the threshold."""
        self.matches: BoolArray | None = None
        self.tag: TagId | None = None
        self.edge: int | None = None
        self.hovered: tuple[int | None, int | None] = None, None
        """The node or the edge under the pointer."""
        self._strengths: FloatArray = np.empty(0)
        self._dashed: BoolArray = np.empty(0, bool)
        self._own_edges: IntArray = np.empty(0, int)
        self._radii: FloatArray = np.empty(0)
        self._grabbed: int | None = None
        self._edges, self._cursor_edges = EdgeLayer(self.box), EdgeLayer(self.box)
        self._dots = Dots(pen=None)
        self.box.addItem(self._dots)

    @property
    def node(self) -> int | None:
        return None if self.concepts is None else self.concepts.node(self.tag)

    def set_concepts(self, concepts: ConceptMap, names: list[str], threshold: float) -> None:
        if self.concepts is None or self.concepts.edges is not concepts.edges:
            self.edge, self.hovered = None, (None, None)
        self.concepts, self.names = concepts, names
        self._strengths = self.weighing.strengths(concepts.edges)
        self._dashed = self.weighing.dashed(concepts.edges)
        self.drawn = strongest_first(self._strengths, threshold)
        self._find_own_edges()
        self.frame(concepts.places)

    def set_cursor(self, tag: TagId | None, edge: int | None = None) -> None:
        self.tag, self.edge, self.hovered = tag, edge, (None, None)
        self._find_own_edges()
        if self.concepts is not None and self.node is not None:
            self.keep_in_view(self.concepts.places[self.node])
        self.redraw()
        self.pointed.emit()

    @cached_property
    def labels(self) -> dict[int, QRect]:
        """Where the names are: the cursor's and its neighbours' first, then the most used."""
        if self.concepts is None:
            return {}
        order = np.lexsort(
            [-self.concepts.uses, ~self._prominent(), self.concepts.tags != self.tag]
        )
        centres = self.to_pixels(self.concepts.places)
        return place_labels(order, centres, self._radii, self._label_size, self.area)

    def inset(self) -> FloatArray:
        return np.array([0.04 * self.width() + 20, 0.02 * self.height() + 17])

    def plot(self) -> None:
        self.__dict__.pop("labels", None)
        if (concepts := self.concepts) is None:
            return
        has_focus = len(self._own_edges) > 0 or self.matches is not None
        strongest = self._strengths.max(initial=1e-9)
        for layer, edges, opacity in (
            (self._edges, self.drawn, 0.22 if has_focus else 0.5),
            (self._cursor_edges, self._own_edges, 0.95),
        ):
            ends = concepts.places[concepts.edges.ends[edges]]
            shares = self._strengths[edges] / strongest
            layer.draw(self.weighing, ends, shares, self._dashed[edges], opacity)

        room = self.zoom * np.sqrt(self.area.width() * self.area.height() / len(concepts.tags))
        shares = np.sqrt(concepts.uses / concepts.uses.max())
        sizes = np.clip(room * 0.18, 4, 11) + np.clip(room * 0.38, 7, 17) * shares
        self._radii = np.rint(sizes / 2)
        faded = np.zeros(len(sizes), bool) if self.matches is None else ~self.matches
        looks, look = np.unique(concepts.clusters * 2 + faded, return_inverse=True)
        styles = [
            (theme().colours.muted, "o") if cluster == NO_CLUSTER else series_style(cluster)
            for cluster in (looks // 2).tolist()
        ]
        brushes = [
            shared_brush(colour, 0.25 if is_faded else 1)
            for (colour, _), is_faded in zip(styles, looks % 2, strict=True)
        ]
        self._dots.setData(
            *concepts.places.T,
            size=2 * self._radii,
            brush=np.array(brushes)[look],
            symbol=np.array([symbol for _, symbol in styles], object)[look],
        )

    def annotate(self, painter: QPainter) -> None:
        if (concepts := self.concepts) is None:
            return
        colours, centres = theme().colours, self.to_pixels(concepts.places)
        self.weighing.paint_legend(painter, self.footer)
        painter.setClipRect(self.area)
        painter.setPen(line_pen(colours.text, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for edge in {self.edge, self.hovered[1]} - {None}:
            painter.drawLine(*(QPointF(*centres[end]) for end in concepts.edges.ends[edge]))
        cursor = self.node
        for node in {cursor, self.hovered[0]} - {None}:
            radius = float(self._radii[node]) + 2.5
            painter.drawEllipse(QPointF(*centres[node]), radius, radius)
        prominent, plate = self._prominent(), translucent(colours.field, 0.78)
        for node, area in self.labels.items():
            paint_rounded(painter, area, colours.selected if node == cursor else plate, TIGHT)
            colour = colours.text if prominent[node] or not prominent.any() else colours.muted
            paint_text(
                painter, area.adjusted(1, 0, -1, 0), isolated(self.names[node]), colour, CENTRE
            )

    def hover(self, point: FloatArray | None) -> None:
        hovered = (None, None) if point is None else self._found_at(point)
        if hovered != self.hovered:
            self.hovered = hovered
            shape = Qt.CursorShape
            self.viewport().setCursor(
                shape.ArrowCursor if hovered == (None, None) else shape.PointingHandCursor
            )
            self.viewport().update()
            self.pointed.emit()

    def grab_at(self, point: FloatArray) -> bool:
        node = self._found_at(point)[0]
        self._grabbed = None if node is None or not self.concepts else int(self.concepts.tags[node])
        return node is not None

    def drag_to(self, point: FloatArray) -> None:
        if self.concepts is not None and self._grabbed is not None:
            area = self.area
            x, y = self.to_places(np.clip(point, _REACH, [area.right(), area.bottom()])).tolist()
            self.concepts = self.concepts.moved({self._grabbed: (x, y)})
            self.redraw()

    def drop(self) -> None:
        if self.concepts is not None and (node := self.concepts.node(self._grabbed)) is not None:
            self.node_moved.emit(node)

    def click_at(self, point: FloatArray) -> None:
        node, edge = self._found_at(point)
        self.set_cursor(self._tag_of(node) if edge is None else self.tag, edge)
        self.activate()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = self.focus_point()
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            point = np.array([event.x(), event.y()], float)
            node, edge = self._found_at(point)
            self.set_cursor(self._tag_of(node) if edge is None else self.tag, edge)
        if self.edge is not None or self.node is not None:
            self.menu_requested.emit(self.mapToGlobal(QPoint(*point.astype(int).tolist())))

    def linked_tags(self) -> list[TagId]:
        """Return the tags at the other end of the cursor's edges, the strongest first."""
        if self.concepts is None:
            return []
        ends = self.concepts.tags[self.concepts.edges.ends[self._own_edges]].ravel()
        return [tag for tag in ends.tolist() if tag != self.tag]

    def step(self, direction: FloatArray) -> None:
        if self.concepts is None:
            return
        if self.node is None:
            self.set_cursor(self._tag_of(int(self.concepts.uses.argmax())))
            return
        offsets = self.to_pixels(self.concepts.places) - self.focus_point()
        ahead, aside = offsets @ direction, np.abs(offsets @ direction[::-1])
        if (ahead > 0).any():
            nearest = np.where(ahead > 0, ahead + 2 * aside, np.inf).argmin()
            self.set_cursor(self._tag_of(int(nearest)))

    def alternate(self) -> None:
        """Go to the cursor's next edge, and after the last one back to its node."""
        stops: list[int | None] = [None, *self._own_edges.tolist(), None]
        self.set_cursor(self.tag, stops[stops.index(self.edge) + 1 if self.edge in stops else 0])

    def activate(self) -> None:
        if self.edge is not None:
            self.edge_chosen.emit(self.edge)
        elif self.node is not None:
            self.node_chosen.emit(self.node)

    def focus_point(self) -> FloatArray:
        if self.concepts is None or self.node is None:
            return super().focus_point()
        return self.to_pixels(self.concepts.places[self.node])

    def _tag_of(self, node: int | None) -> TagId | None:
        return None if node is None or self.concepts is None else int(self.concepts.tags[node])

    def _find_own_edges(self) -> None:
        self._own_edges = np.empty(0, int)
        if self.concepts is not None and (node := self.node) is not None:
            first, second = self.concepts.edges.ends.T
            own = np.flatnonzero((first == node) | (second == node))
            self._own_edges = own[strongest_first(self._strengths[own], 0)[:_EDGES_AT_THE_CURSOR]]

    def _prominent(self) -> BoolArray:
        """Mark the search's matches, or else the cursor's node and its neighbours."""
        if self.matches is not None:
            return self.matches
        prominent = np.zeros(len(self.names), bool)
        if self.concepts is not None:
            prominent[self.concepts.edges.ends[self._own_edges]] = True
        return prominent

    def _label_size(self, node: int) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.names[node])
        return QSize(min(width, _MOST_LABEL_WIDTH) + 6, self.line_height - 1)

    def _found_at(self, point: FloatArray) -> tuple[int | None, int | None]:
        if self.concepts is None:
            return None, None
        for node, area in self.labels.items():
            if area.contains(*point.astype(int).tolist()):
                return node, None
        centres = self.to_pixels(self.concepts.places)
        gaps = np.linalg.norm(centres - point, axis=1) - self._radii
        if gaps.min() < _REACH / 2:
            return int(gaps.argmin()), None
        edges = np.concatenate([self._own_edges, self.drawn])
        starts, ends = centres[self.concepts.edges.ends[edges].T]
        spans, offsets = ends - starts, point - starts
        along = np.sum(offsets * spans, axis=1) / np.maximum(np.sum(spans**2, axis=1), 1e-9)
        gaps = np.linalg.norm(offsets - np.clip(along, 0, 1)[:, None] * spans, axis=1)
        return None, int(edges[gaps.argmin()]) if gaps.min(initial=_REACH) < _REACH else None
