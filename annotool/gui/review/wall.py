"""A page of photos on which the curator crosses out the wrong ones."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QResizeEvent,
)

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.grid import Cell, ThumbnailGrid
from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.painting import paint_badge, paint_icon, paint_rounded, translucent
from annotool.gui.widgets.text import CENTRE, paint_text
from annotool.gui.widgets.theme import GAP, TIGHT, theme

MARKING_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_P, Qt.Key.Key_X, Qt.Key.Key_U)
CELL_WIDTH = 170

_LEAST_CELL_WIDTH = 90
_CROSS_SIZE = 30


class Wall(ThumbnailGrid):
    """Marks are saved by the owner, and only for the photos that the curator could see."""

    marks_changed = Signal()
    page_changed = Signal()
    cursor_moved = Signal()
    look_requested = Signal()
    """The curator wants to see the photo at the cursor large."""

    def __init__(self, collection: LiveCollection, name: str) -> None:
        super().__init__(collection, name, cell_width=CELL_WIDTH, caption_lines=1)
        self.captions: Sequence[str] = ()
        self.crossed: BoolArray = np.zeros(0, bool)
        self.skipped: BoolArray = np.zeros(0, bool)
        self._seen: BoolArray = np.zeros(0, bool)
        self._earlier_marks: list[tuple[BoolArray, BoolArray, int | None]] = []
        self.clicked.connect(self._toggle)
        self.stepped.connect(lambda position: self.set_cursor(position))

    @property
    def decided(self) -> BoolArray:
        return self._seen & ~self.skipped

    @property
    def is_marked(self) -> bool:
        """Whether the curator has made marks since the page was put up."""
        return bool(self._earlier_marks)

    @property
    def shown(self) -> IntArray:
        return self.photos

    @property
    def position(self) -> int | None:
        return self.cursor_position

    @property
    def current(self) -> PhotoId | None:
        return None if self.position is None else int(self.photos[self.position])

    def step(self, offset: int) -> None:
        if self.position is not None:
            self.set_cursor(min(max(self.position + offset, 0), len(self.photos) - 1))

    def set_cursor(self, position: int | None, *, scroll: bool = True) -> None:
        super().set_cursor(position, scroll=scroll)
        self.cursor_moved.emit()

    def change_size(self, steps: int) -> None:
        """Take a column away or add one."""
        room = self.viewport().width() - GAP
        self.set_cell_width(max(_LEAST_CELL_WIDTH, room // max(2, self.columns - steps)))
        self._see_afresh()

    def row_height(self, natural: int) -> int:
        """Stretch or squeeze the rows a little, so that whole ones fill the wall."""
        room = self.viewport().height() - 2 * GAP
        rows = round(room / natural)
        return room // rows if rows else natural

    def invert(self) -> None:
        """Cross out the kept photos, and keep the crossed ones."""
        if len(self.photos):
            self._mark(~self.skipped, crossed=~self.crossed[~self.skipped])

    def take_back_mark(self) -> None:
        self.crossed, self.skipped, position = self._earlier_marks.pop()
        self.set_cursor(position)
        self.marks_changed.emit()

    def clear(self) -> None:
        self.put_up(np.zeros(0, int), ())

    def put_up(
        self, photos: IntArray, captions: Sequence[str], crossed: BoolArray | None = None
    ) -> None:
        self.captions = captions
        self.crossed = np.zeros(len(photos), bool) if crossed is None else crossed.copy()
        self.skipped, self._seen = np.zeros((2, len(photos)), bool)
        self._earlier_marks.clear()
        self.set_photos(photos)
        self.set_cursor(0 if len(photos) else None)
        self.page_changed.emit()
        self.marks_changed.emit()

    def paint_cells(self, painter: QPainter, cells: list[Cell]) -> None:
        colours = theme().colours
        for cell in cells:
            paint_text(painter, cell.caption, self.captions[cell.position], colours.muted, CENTRE)
            corner = cell.picture.topLeft() + QPoint(TIGHT, TIGHT)
            if self.skipped[cell.position]:
                painter.fillRect(cell.picture, translucent(colours.canvas, 0.69))
                paint_badge(painter, corner, "help", "Skipped")
            elif self.crossed[cell.position]:
                _paint_cross(painter, cell.picture)
        if self.thumbnails.settled:
            screen = self.viewport().rect()
            seen = [cell.position for cell in cells if screen.contains(cell.picture.center())]
            if not self._seen[seen].all():
                self._seen[seen] = True
                self.marks_changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._see_afresh()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A quick second click is a click, and must never save the page."""
        self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (position := self.position_at(event.pos())) is not None:
            self.set_cursor(position)
            self.look_requested.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, at = Qt.Key, self.cursor_position
        is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if at is None:
            super().keyPressEvent(event)
        elif event.key() == key.Key_Space:
            self._toggle(at)
        elif event.key() in MARKING_KEYS:
            positions = slice(at, None if is_shifted else at + 1)
            self._mark(positions, event.key() == key.Key_X, event.key() == key.Key_U)
            self.step(0 if is_shifted else 1)
        elif not (event.isAutoRepeat() and event.key() in ENTER):
            super().keyPressEvent(event)

    def _see_afresh(self) -> None:
        """An unmarked photo that a new layout pushes out of sight is not accepted with the rest."""
        self._seen &= self.crossed | self.skipped
        self.set_cursor(self.position)
        self.marks_changed.emit()

    def _toggle(self, position: int) -> None:
        self.set_cursor(position)
        self._mark(position, crossed=not self.crossed[position])

    def _mark(
        self, where: int | slice | BoolArray, crossed: bool | BoolArray, skipped: bool = False
    ) -> None:
        self._earlier_marks.append((self.crossed.copy(), self.skipped.copy(), self.position))
        self.crossed[where], self.skipped[where] = crossed, skipped
        self.redraw()
        self.marks_changed.emit()


def _paint_cross(painter: QPainter, picture: QRect) -> None:
    """The photo stays clear enough to judge, for when all are crossed out at once."""
    colours = theme().colours
    painter.setPen(QPen(QColor(colours.no), 3))
    painter.setBrush(translucent(colours.canvas, 0.3))
    painter.drawRect(picture)
    side = min(_CROSS_SIZE, picture.width() // 2)
    disc = QRect(picture.left() + TIGHT, picture.top() + TIGHT, side, side)
    paint_rounded(painter, disc, colours.no, side / 2)
    paint_icon(painter, disc.adjusted(TIGHT, TIGHT, -TIGHT, -TIGHT), "close-thick", "on_accent")
