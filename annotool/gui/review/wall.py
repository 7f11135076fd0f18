"""A page of photos in two groups, each photo marked yes or no, on which the curator corrects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QRegion,
    QResizeEvent,
)

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.wall_layout import arrange
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.locator import Locator
from annotool.gui.widgets.crops import CropCache
from annotool.gui.widgets.grid import Cell, ThumbnailGrid
from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.painting import paint_icon, paint_rounded, translucent
from annotool.gui.widgets.text import bold, isolated, paint_text, smaller
from annotool.gui.widgets.theme import GAP, LIGHT, MARGIN, TIGHT, theme
from annotool.terms import Verdict
from annotool.workspace.curating.page_marks import Marks

MARKING_KEYS: dict[int, Verdict | None] = {
    Qt.Key.Key_Space: None,
    Qt.Key.Key_P: Verdict.YES,
    Qt.Key.Key_X: Verdict.NO,
    Qt.Key.Key_U: Verdict.UNKNOWN,
}
MARK_NAMES = {Verdict.YES: "Yes", Verdict.NO: "No", Verdict.UNKNOWN: "Skipped"}
MARK_ICONS = {Verdict.YES: "check-bold", Verdict.NO: "close", Verdict.UNKNOWN: "help"}
NO_MARKS = Marks.of(np.zeros(0, bool))

_SHAPES = (0.65, 1.6)
"""The narrowest and the widest that a picture's place may be."""
_INSET = 0.36
_LABEL_HEIGHT = 17
_ICON = 13
# White reads on these in either scheme.
_GREEN, _RED, _BLUE, _DARK = LIGHT.yes, LIGHT.no, LIGHT.accent, LIGHT.muted


@dataclass(frozen=True)
class WallGroup:
    """Some consecutive photos under one heading."""

    size: int
    is_yes: bool
    heading: str
    advice: str = ""


class Wall(ThumbnailGrid):
    """The whole page always fits, so nothing is decided out of sight. The owner saves the marks."""

    marks_changed = Signal()
    marked = Signal()
    """The curator made the change."""
    page_changed = Signal()
    seen = Signal()
    cursor_moved = Signal()
    menu_requested = Signal(QPoint)
    shift_clicked = Signal()
    look_requested = Signal()

    def __init__(self, collection: LiveCollection, name: str) -> None:
        super().__init__(collection, name)
        self.captions: Sequence[str] = ()
        self.marks = NO_MARKS
        self.is_seen = False
        """Whether the page has been drawn with all its pictures."""
        self._groups: Sequence[WallGroup] = ()
        self._cells: list[QRect] = []
        self._bands: list[QRect] = []
        self._earlier: list[tuple[Marks, int | None]] = []
        self._dragged: Verdict | None = None
        self.crops, self.locator = CropCache(collection, self), Locator(collection, self)
        self._cropped_to: Sequence[TagId] = ()
        self.crops.loaded.connect(self.redraw)
        self.locator.found.connect(self.redraw)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._take_click)
        self.stepped.connect(lambda position: self.set_cursor(position))

    @property
    def has_marks_to_take_back(self) -> bool:
        return bool(self._earlier)

    @property
    def shown(self) -> IntArray:
        return self.photos

    @property
    def position(self) -> int | None:
        return self.cursor_position

    @property
    def current(self) -> PhotoId | None:
        return None if self.position is None else int(self.photos[self.position])

    @property
    def at_cursor(self) -> BoolArray:
        return np.equal(np.arange(len(self.photos)), -1 if self.position is None else self.position)

    @property
    def visible(self) -> range:
        return range(len(self.photos))

    def cell_area(self, position: int) -> QRect:
        return self._cells[position]

    def describe(self, photo: PhotoId) -> str:
        at = self.position if photo == self.current else int(np.argmax(self.photos == photo))
        return f"{super().describe(photo)}\n{self.facts(at or 0)}"

    def facts(self, position: int) -> str:
        """Return a photo's mark and caption."""
        mark = MARK_NAMES[Verdict(self.marks.verdicts[position])]
        return " · ".join(filter(None, (mark, self.captions[position], self._others(position))))

    def step(self, offset: int) -> None:
        if self.position is not None:
            self.set_cursor(min(max(self.position + offset, 0), len(self.photos) - 1))

    def set_cursor(self, position: int | None, *, scroll: bool = True) -> None:
        super().set_cursor(position, scroll=False)
        self.cursor_moved.emit()

    def put_up(
        self, photos: IntArray, captions: Sequence[str], marks: Marks, groups: Sequence[WallGroup]
    ) -> None:
        self.photos, self.captions, self.marks = photos, captions, marks
        self._groups = [group for group in groups if group.size]
        self.is_seen, self._dragged, self._cropped_to = False, None, ()
        self._earlier.clear()
        self._arrange()
        self.set_cursor(0 if len(photos) else None)
        self.page_changed.emit()
        self.marks_changed.emit()

    def clear(self) -> None:
        self.put_up(np.zeros(0, int), (), NO_MARKS, ())

    def preload(self, photos: IntArray) -> None:
        """Decode the thumbnails of photos that may come next."""
        height = self._cells[0].height() - 2 * GAP if self._cells else 0
        for photo in photos[::-1].tolist() if height else ():
            side = height * np.clip(self.collection.photos.shapes[photo], 1, _SHAPES[1])
            self.thumbnails.pixmap(
                self.collection.photos.key(photo), side * self.devicePixelRatioF()
            )

    def change(self, marks: Marks) -> None:
        """Show other marks, as one gesture that can be taken back."""
        if len(self.photos):
            self._earlier.append((self.marks, self.position))
            self._show(marks)

    def mark_all(self, verdict: Verdict) -> None:
        self.change(self.marks.marked(self.marks.decided, verdict))

    def take_back_mark(self) -> None:
        marks, position = self._earlier.pop()
        self.set_cursor(position)
        self._show(marks)

    def crop_to(self, tags: Sequence[TagId]) -> None:
        """Crop each photo of this page to where its tag is seen. No tags show them whole."""
        self._cropped_to = tags
        if tags:
            self.locator.locate(zip(self.photos.tolist(), tags, strict=True), steady=True)
        self.redraw()

    def paint_picture(self, painter: QPainter, area: QRect, position: int) -> QRect:
        photo, tags = int(self.photos[position]), self._cropped_to
        if tags and (box := self.locator.boxes.get((photo, tags[position]))):
            covered = self.crops.paint(painter, area, photo, box)
            # The mark is for the whole photo, and the crop may have missed the thing.
            inset = QRect(covered.topLeft(), covered.size() * _INSET)
            painter.fillRect(inset.adjusted(0, 0, 2, 2), QColor(theme().colours.canvas))
            super().paint_picture(painter, inset, position)
            return covered
        return super().paint_picture(painter, area, position)

    def paint_cells(self, painter: QPainter, cells: list[Cell]) -> None:
        self._paint_groups(painter, cells)
        painter.setFont(smaller(self.font()))
        for cell in cells:
            self._paint_mark(painter, cell)
        if cells and self.thumbnails.settled and not self.is_seen:
            self.is_seen = True
            self.seen.emit()
            self.marks_changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = self.position_at(event.position().toPoint())
        if at is not None and event.button() == Qt.MouseButton.MiddleButton:
            self.set_cursor(at)
            self.look_requested.emit()
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A quick second click is a click, and must never save the page."""
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Dragging gives the photos on the way the mark that the first one got."""
        at = self.position_at(event.position().toPoint())
        if self._dragged is not None and at is not None and at != self.position:
            self.set_cursor(at)
            self._show(self.marks.marked(self.at_cursor, self._dragged))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged = None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if (at := self.position_at(event.pos()) if by_mouse else self.position) is not None:
            self.set_cursor(at)
            place = event.pos() if by_mouse else self._cells[at].center()
            self.menu_requested.emit(self.viewport().mapToGlobal(place))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, at = Qt.Key, self.position
        if at is None:
            super().keyPressEvent(event)
        elif event.key() in (key.Key_Up, key.Key_Down):
            self._step_rows(at, -1 if event.key() == key.Key_Up else 1)
        elif event.key() not in MARKING_KEYS:
            if not (event.isAutoRepeat() and event.key() in ENTER):
                super().keyPressEvent(event)
        elif (verdict := MARKING_KEYS[event.key()]) is None:
            self._flip()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.change(self.marks.marked(np.arange(len(self.photos)) >= at, verdict))
        else:
            self.change(self.marks.marked(self.at_cursor, verdict))
            self.step(1)

    def _show(self, marks: Marks) -> None:
        self.marks = marks
        self.set_cursor(self.position)
        self.marks_changed.emit()
        self.marked.emit()

    def _others(self, position: int) -> str:
        names = ", ".join(isolated(path[-1]) for path in self.marks.others[position])
        return names and f"+ {names}"

    def _take_click(self, position: int, modifiers: Qt.KeyboardModifier) -> None:
        self.set_cursor(position)
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            self.shift_clicked.emit()
        else:
            self._dragged = self._flip()

    def _flip(self) -> Verdict:
        verdict = Verdict.NO if self.marks.yes[self.at_cursor].any() else Verdict.YES
        self.change(self.marks.marked(self.at_cursor, verdict))
        return verdict

    def _step_rows(self, at: int, direction: int) -> None:
        here = self._cells[at]
        beyond = [
            (
                direction * (cell.top() - here.top()),
                abs(cell.center().x() - here.center().x()),
                position,
            )
            for position, cell in enumerate(self._cells)
            if direction * (cell.top() - here.top()) > 0
        ]
        if beyond:
            self.set_cursor(min(beyond)[2])

    def _arrange(self) -> None:
        shapes = self.collection.photos.shapes[self.photos].clip(*_SHAPES)
        groups = np.split(shapes, np.cumsum([group.size for group in self._groups]))[:-1]
        self._cells, self._bands = arrange(
            [group.tolist() for group in groups],
            self.viewport().size(),
            self.fontMetrics().height() + GAP,
        )
        self.redraw()

    def _paint_groups(self, painter: QPainter, cells: list[Cell]) -> None:
        colours, around = theme().colours, QRegion(self.viewport().rect())
        for cell in cells:
            around -= QRegion(cell.picture)
        for group, band in zip(self._groups, self._bands, strict=True):
            painter.save()
            if group.is_yes:
                painter.setClipRegion(around)
                painter.fillRect(band, translucent(colours.yes, 0.12))
            if band.top():
                painter.fillRect(band.left(), band.top(), band.width(), 2, QColor(colours.muted))
            line = QRect(band.left() + MARGIN + TIGHT, band.top() + GAP - 2, 0, 0)
            line.setRight(band.right() - MARGIN)
            line.setHeight(self.fontMetrics().height())
            painter.setFont(bold(self.font()))
            paint_text(painter, line, group.heading, colours.text)
            line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(group.heading) + GAP)
            painter.setFont(self.font())
            paint_text(painter, line, group.advice, colours.muted)
            painter.restore()

    def _paint_mark(self, painter: QPainter, cell: Cell) -> None:
        """The label hangs off the picture, to hide little of it.

        A no is not dimmed, because the photos that the model missed are among those.
        """
        colours, picture = theme().colours, cell.picture
        verdict, others = Verdict(self.marks.verdicts[cell.position]), self._others(cell.position)
        text, filling = others or self.captions[cell.position], _DARK
        if verdict is Verdict.UNKNOWN:
            painter.fillRect(picture, translucent(colours.canvas, 0.69))
            text = MARK_NAMES[verdict]
        elif verdict is Verdict.YES:
            filling = _GREEN
            painter.setPen(QPen(QColor(colours.yes), 4, j=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(picture).adjusted(-1, -1, 1, 1))
        elif self.marks.by_hand[cell.position]:
            filling = _RED
        width = _ICON + 3 * TIGHT + painter.fontMetrics().horizontalAdvance(text)
        label = QRect(0, 0, min(width, self._cells[cell.position].width() - TIGHT), _LABEL_HEIGHT)
        label.moveCenter(QPoint(picture.center().x(), picture.bottom() + TIGHT))
        paint_rounded(painter, label, _BLUE if others else filling, TIGHT)
        symbol = QRect(label.left() + TIGHT - 1, label.top() + 2, _ICON, _ICON)
        paint_icon(painter, symbol, MARK_ICONS[verdict], "on_accent")
        paint_text(painter, label.adjusted(_ICON + TIGHT + 2, 0, 0, 0), text, colours.on_accent)
