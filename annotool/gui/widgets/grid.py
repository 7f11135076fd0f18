"""A grid of thumbnails that costs the same for any number of photos."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.painting import paint_rounded
from annotool.gui.widgets.text import tip_text
from annotool.gui.widgets.theme import GAP, RADIUS, TIGHT, theme
from annotool.gui.widgets.thumbnail import paint_thumbnail

_PICTURE_SHAPE = 0.8
_PADDING = 6


@dataclass(frozen=True)
class Cell:
    """One photo on screen, in the viewport's coordinates."""

    position: int
    photo: PhotoId
    picture: QRect
    """What the thumbnail covers."""
    caption: QRect


class ThumbnailGrid(QAbstractScrollArea):
    """Paints only what is visible. Subclasses fill in `selected` and `paint_cells`.

    It reports what the curator does, and leaves it to its owner to move the cursor.
    """

    clicked = Signal(int, object)
    """A position, and the keyboard modifiers."""
    stepped = Signal(int, object)
    """The position that an arrow or paging key leads to, and the keyboard modifiers."""
    activated = Signal(int)
    """A double click, or Enter."""

    def __init__(
        self,
        collection: LiveCollection,
        name: str,
        *,
        cell_width: int = 170,
        caption_lines: int = 0,
    ) -> None:
        super().__init__()
        self.collection = collection
        self.thumbnails = collection.thumbnails
        self.photos: IntArray = np.empty(0, np.int64)
        self.cursor_position: int | None = None
        self.cell_width = cell_width
        """The least. Cells widen to fill the row."""
        self.columns = 1
        self._caption_height = caption_lines * self.fontMetrics().height() + TIGHT * caption_lines
        self._width = self._height = 1
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would change the columns, and with them the need for it.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setProperty("role", "canvas")
        self.thumbnails.loaded.connect(self.redraw)

    def selected(self, photos: IntArray) -> BoolArray:
        """Mark those of the visible photos that are drawn as selected."""
        return np.zeros(len(photos), bool)

    def paint_cells(self, painter: QPainter, cells: list[Cell]) -> None:
        """Draw overlays and captions for all the visible cells, after their thumbnails."""

    def paint_picture(self, painter: QPainter, area: QRect, position: int) -> QRect:
        """Draw a cell's photo, and return what it covers of `area`."""
        return paint_thumbnail(painter, area, self.collection, int(self.photos[position]))

    def describe(self, photo: PhotoId) -> str:
        """Return the plain text of a cell's tooltip."""
        return self.collection.workspace.name(photo)

    def set_photos(self, photos: IntArray) -> None:
        """Show these photos. The scroll position stays."""
        self.photos = photos
        self._lay_out()

    def set_cell_width(self, width: int) -> None:
        self.cell_width = width
        self._lay_out()

    def set_cursor(self, position: int | None, *, scroll: bool = True) -> None:
        self.cursor_position = position
        if position is not None and position < len(self.photos):
            self.setAccessibleDescription(self.describe(int(self.photos[position])))
            if scroll:
                area, bar = self.cell_area(position), self.verticalScrollBar()
                below = max(0, area.bottom() + GAP - self.viewport().height())
                bar.setValue(bar.value() + min(below, area.top() - GAP))
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    @property
    def visible(self) -> range:
        """The positions that are at least partly on screen."""
        top = self.verticalScrollBar().value() - GAP
        rows = max(0, top) // self._height, (top + self.viewport().height()) // self._height + 1
        return range(len(self.photos))[rows[0] * self.columns : rows[1] * self.columns]

    @property
    def capacity(self) -> int:
        """How many whole cells fit without scrolling."""
        return self.columns * max(1, (self.viewport().height() - 2 * GAP) // self._height)

    def cell_area(self, position: int) -> QRect:
        row, column = divmod(position, self.columns)
        top = GAP + row * self._height - self.verticalScrollBar().value()
        return QRect(GAP + column * self._width, top, self._width, self._height)

    def position_at(self, point: QPoint) -> int | None:
        return next((each for each in self.visible if self.cell_area(each).contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, visible = theme().colours, self.visible
        photos = self.photos[visible.start : visible.stop]
        rows = zip(visible, photos.tolist(), self.selected(photos), strict=True)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(colours.canvas))
            # Backwards, because the thumbnail asked for last is loaded first.
            cells = [self._paint_cell(painter, *each) for each in reversed(list(rows))]
            self.paint_cells(painter, cells[::-1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = self.position_at(event.position().toPoint())
        if position is not None and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(position, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        position = self.position_at(event.position().toPoint())
        if position is not None and event.button() == Qt.MouseButton.LeftButton:
            self.activated.emit(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, count, at = Qt.Key, len(self.photos), self.cursor_position
        steps: dict[int, int] = {
            key.Key_Left: -1,
            key.Key_Right: 1,
            key.Key_Up: -self.columns,
            key.Key_Down: self.columns,
            key.Key_PageUp: -self.capacity,
            key.Key_PageDown: self.capacity,
            key.Key_Home: -count,
            key.Key_End: count,
        }
        if count and event.key() in steps:
            target = 0 if at is None else min(max(at + steps[event.key()], 0), count - 1)
            self.stepped.emit(target, event.modifiers())
        elif at is not None and event.key() in ENTER:
            self.activated.emit(at)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (at := self.position_at(event.pos())) is not None:
            text = tip_text(self.describe(int(self.photos[at])))
            QToolTip.showText(event.globalPos(), text, self.viewport(), self.cell_area(at))
            return True
        return super().viewportEvent(event)

    def _paint_cell(self, painter: QPainter, position: int, photo: PhotoId, chosen: bool) -> Cell:
        colours, tile = theme().colours, self.cell_area(position).adjusted(2, 2, -2, -2)
        if chosen:
            paint_rounded(painter, tile, colours.selected)
        if chosen or position == self.cursor_position:
            ring = QColor(colours.accent if self.hasFocus() or not chosen else colours.muted)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(ring, 2.5 if position == self.cursor_position else 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(tile).adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
        inner = tile.adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING)
        area = inner.adjusted(0, 0, 0, -self._caption_height)
        caption = inner.adjusted(0, area.height() + TIGHT, 0, 0)
        return Cell(position, photo, self.paint_picture(painter, area, position), caption)

    def _lay_out(self) -> None:
        bar, room = self.verticalScrollBar(), self.viewport().size()
        row, within = divmod(bar.value(), self._height)
        first, earlier_columns = row * self.columns, self.columns
        self.columns = max(1, (room.width() - GAP) // self.cell_width)
        self._width = max(4 * _PADDING, (room.width() - GAP) // self.columns)
        self._height = round(self._width * _PICTURE_SHAPE) + self._caption_height
        rows = -(-len(self.photos) // self.columns)
        bar.setRange(0, max(0, rows * self._height + 2 * GAP - room.height()))
        bar.setPageStep(room.height())
        bar.setSingleStep(self._height // 4)
        within = min(within, self._height - 1) if self.columns == earlier_columns else 0
        bar.setValue(first // self.columns * self._height + within)
        self.redraw()
