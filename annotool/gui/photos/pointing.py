"""Dragging a box in the loupe, to find more of that thing or to give it a tag."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame

from annotool.arrays import IntArray
from annotool.catalog.boxes import TaggedBox
from annotool.catalog.photos import PhotoId
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.boxed_picture_view import BoxedPictureView
from annotool.gui.widgets.boxes import box_area, paint_box, shade_around
from annotool.gui.widgets.controls import button, icon_button, row
from annotool.gui.widgets.keys import ARROWS, ENTER
from annotool.gui.widgets.tag_entry import TagEntry
from annotool.gui.widgets.text import isolated, tip_text
from annotool.gui.widgets.theme import GAP, TIGHT
from annotool.terms import Box, TagPath
from annotool.workspace.curating import pointing, searching

_ENTRY_WIDTH = 190
_MIDDLE = Box(0.35, 0.35, 0.65, 0.65)
_STEP = 0.025
_ROOM_FOR_OFFERS = 260


class BoxEntry(TagEntry):
    sought = Signal()
    """Enter was pressed with no tag typed."""
    nudged = Signal(int, int, bool)
    """An arrow was, in this direction, and whether with Shift."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER and not self.text().strip():
            self.sought.emit()
        elif event.key() in ARROWS and not self.text():
            is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.nudged.emit(*ARROWS[event.key()], is_shifted)
        else:
            super().keyPressEvent(event)


class PointingView(BoxedPictureView):
    """A drag chooses a box (with Shift, at 100%), and so does a click on a box's name."""

    tagged = Signal(list)
    """The path of a tag whose box has been saved."""
    found = Signal()
    """Other photos with the thing are on show."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing, browsing)
        self.chosen: tuple[PhotoId, Box] | None = None
        self._anchor: QPointF | None = None
        self._zooms_on_click = True
        self.bar = QFrame(self)
        self.bar.setProperty("role", "card")
        self.entry = BoxEntry(collection, self)
        self.entry.setPlaceholderText("What is this?")
        self.entry.setAccessibleName("The tag for the box")
        self.entry.setFixedWidth(_ENTRY_WIDTH)
        self.find_button = button("Find more", self._find_more, "image-search-outline")
        self.find_button.setToolTip(tip_text("Find other photos with this thing (Enter)"))
        self.remove_button = icon_button("delete-outline", "Remove this box", self._remove)
        cancel = icon_button("close", "Let go of the box (Esc)", self._let_go)
        controls = self.entry, self.find_button, self.remove_button, cancel
        self.bar.setLayout(row(*controls, margin=TIGHT, gap=TIGHT))
        self.bar.setCursor(Qt.CursorShape.ArrowCursor)
        self.bar.hide()
        self.entry.entered.connect(self._tag)
        self.entry.sought.connect(self._find_more)
        self.entry.nudged.connect(self._nudge)
        self.entry.left.connect(self._let_go)
        self.zoom_changed.connect(self._let_go)
        browsing.selection_changed.connect(self._let_go)

    def start_box(self) -> None:
        """Choose a box for the keys to move: the first on show, or else one in the middle."""
        if (photo := self.browsing.current) is not None:
            self._let_go()
            self.repaint()
            self.chosen = photo, next((box for _, _, box in self.names), _MIDDLE)
            self._show_bar()

    def paint_over(self, painter: QPainter, photo: PhotoId) -> None:
        super().paint_over(painter, photo)
        if self.chosen is not None:
            shade_around(painter, self.drawn, self.chosen[1])
            paint_box(painter, self.drawn, self.chosen[1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.bar.isVisible():
            self.repaint()
            self._place_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        was_open, photo = self.bar.isVisible(), self.browsing.current
        self._let_go()
        super().mousePressEvent(event)
        if event.button() != Qt.MouseButton.LeftButton or photo is None or self.drawn.isEmpty():
            return
        point = event.position()
        if named := [each for each in self.names if each[0].contains(point.toPoint())]:
            self.chosen = photo, named[-1][2]
        elif not self.frame and (not self.zoomed or event.modifiers()):
            self._anchor = point
        self._zooms_on_click = not was_open

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        photo = self.browsing.current
        if self._anchor is None or photo is None:
            super().mouseMoveEvent(event)
            return
        dragged = QRectF(self._anchor, event.position()).normalized() & self.drawn
        self.chosen = None
        if min(dragged.width(), dragged.height()) >= QApplication.startDragDistance():
            first, last = map(self.in_photo, (dragged.topLeft(), dragged.bottomRight()))
            self.chosen = photo, Box(first.x(), first.y(), last.x(), last.y())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._anchor = None
        if self.chosen is not None:
            self._show_bar()
        elif self._zooms_on_click:
            super().mouseReleaseEvent(event)

    @property
    def _stored(self) -> TaggedBox | None:
        """The saved box that is the chosen one, if any is."""
        saved = self.collection.labels.boxes_on(self.chosen[0]) if self.chosen else []
        return next((each for each in saved if (each.photo, each.box) == self.chosen), None)

    def _show_bar(self) -> None:
        self.remove_button.setVisible(self._stored is not None)
        self._place_bar()
        self.bar.show()
        self.entry.setFocus()
        self.update()

    def _nudge(self, across: int, down: int, resizes: bool) -> None:
        """Move the box, or its bottom right corner, as far as it stays on the photo."""
        assert self.chosen is not None
        photo, (left, top, right, bottom) = self.chosen

        def moved(start: float, end: float, direction: int) -> tuple[float, float]:
            least = min(start + _STEP - end, 0) if resizes else -start
            step = min(max(direction * _STEP, least), 1 - end)
            return start + step * (not resizes), end + step

        (left, right), (top, bottom) = moved(left, right, across), moved(top, bottom, down)
        self.chosen = photo, Box(left, top, right, bottom)
        self._show_bar()

    def _place_bar(self) -> None:
        """Put the bar under the box or, where the offered tags would have no room, above it."""
        assert self.chosen is not None
        area = box_area(self.chosen[1], self.drawn).toRect()
        self.bar.adjustSize()
        left = min(area.left(), self.width() - self.bar.width() - GAP)
        lowest = self.height() - _ROOM_FOR_OFFERS
        above = min(area.top() - self.bar.height() - GAP, lowest)
        top = area.bottom() + GAP if area.bottom() < lowest else above
        self.bar.move(max(GAP, left), max(GAP, top))

    def _let_go(self) -> None:
        if self.bar.isAncestorOf(QApplication.focusWidget() or self):
            self.setFocus()
        self.chosen = self._anchor = None
        self.entry.clear()
        self.bar.hide()
        self.update()

    def _tag(self, paths: list[TagPath]) -> None:
        assert self.chosen is not None
        (photo, box), collection = self.chosen, self.collection
        self._let_go()
        for path in paths:
            step = partial(pointing.add_box, collection.workspace, photo, path, box)
            collection.write(step, then=lambda _: self.tagged.emit(paths))

    def _remove(self) -> None:
        if (stored := self._stored) is not None:
            self._let_go()
            self.collection.write(pointing.remove_box, self.collection.workspace, stored)

    def _find_more(self) -> None:
        assert self.chosen is not None
        (photo, box), workspace = self.chosen, self.collection.workspace
        title = f"Like the box in {isolated(workspace.name(photo))}"

        def show(photos: IntArray) -> None:
            self.browsing.show_photos(title, photos)
            self.found.emit()

        self.collection.start_job(
            "Searching", lambda _: searching.like_box(workspace, photo, box), show
        )
