"""One photo, large."""

from functools import partial
from typing import Protocol

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from annotool.arrays import IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.image_cache import ImageCache
from annotool.gui.widgets.keys import ARROWS, ENTER
from annotool.gui.widgets.painting import paint_badge
from annotool.gui.widgets.theme import MARGIN, theme
from annotool.gui.widgets.thumbnail import fitted
from annotool.media.decode import full_picture

_SIDE_STEP = 256
_PRELOADED_OFFSETS = (-1, 2, 1)
_PAN_STEP = 0.1
_CENTRE = QPointF(0.5, 0.5)


class Stepping(Protocol):
    """Photos in a row, with a cursor: the collection's `Browsing`, or a page under review."""

    @property
    def shown(self) -> IntArray: ...
    @property
    def position(self) -> int | None: ...
    @property
    def current(self) -> PhotoId | None: ...
    def step(self, offset: int) -> None: ...


class PictureView(QWidget):
    """Shows the current photo: its thumbnail at once, and the original as soon as it is decoded."""

    left = Signal()
    """The curator wants the grid back."""
    zoom_changed = Signal()

    def __init__(self, collection: LiveCollection, stepping: Stepping) -> None:
        super().__init__()
        self.frame = 0
        self.zoomed = False
        self.pictures = ImageCache(self, megabytes=256, most_waiting=5, threads=2)
        self.collection = collection
        self._stepping = stepping
        self._thumbnails = collection.thumbnails
        self._looked_at = _CENTRE
        """The point in the middle of the view when zoomed, in fractions of the photo."""
        self.drawn = QRectF()
        """Where the whole photo lies, which is beyond the view when zoomed."""
        self._pressed_at = self._dragged_to = QPointF()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Loupe")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(QSize(160, 120))
        self.pictures.loaded.connect(self.update)
        self._thumbnails.loaded.connect(self.update)

    def toggle_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.setCursor(Qt.CursorShape.OpenHandCursor if self.zoomed else Qt.CursorShape.CrossCursor)
        self.zoom_changed.emit()
        self.update()

    def paint_over(self, painter: QPainter, photo: PhotoId) -> None:
        """Draw on top of the photo."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().colours.canvas))
            if (photo := self._stepping.current) is not None:
                self._preload()
                self._paint_photo(painter, photo)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        ends: dict[int, int] = {key.Key_Home: -1, key.Key_End: 1}
        if event.key() in ARROWS:
            if self.zoomed and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._looked_at = self._looked_at + QPointF(*ARROWS[event.key()]) * _PAN_STEP
                self.update()
            else:
                self._stepping.step(sum(ARROWS[event.key()]))
        elif event.key() in ends:
            self._stepping.step(ends[event.key()] * len(self._stepping.shown))
        elif event.key() in (key.Key_Escape, *ENTER):
            self.left.emit()
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.zoomed and not self.drawn.isEmpty():
            moved = self.in_photo(event.position()) - self.in_photo(self._dragged_to)
            self._looked_at, self._dragged_to = self._looked_at - moved, event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = (event.position() - self._pressed_at).manhattanLength() < MARGIN / 2
        if is_click and event.button() == Qt.MouseButton.LeftButton and not self.drawn.isEmpty():
            self._looked_at = self.in_photo(event.position())
            self.toggle_zoom()

    def in_photo(self, point: QPointF) -> QPointF:
        """Return a point of the view in fractions of the photo."""
        offset = point - self.drawn.topLeft()
        return QPointF(offset.x() / self.drawn.width(), offset.y() / self.drawn.height())

    def _key(self, photo: PhotoId, frame: int) -> tuple[str, int, int]:
        side = min(self.width(), self.height()) * self.devicePixelRatioF()
        return self.collection.photos.key(photo), frame, int(side // _SIDE_STEP + 1) * _SIDE_STEP

    def _to_fit(self, photo: PhotoId, frame: int) -> QPixmap | None:
        key, path = self._key(photo, frame), self.collection.workspace.path(photo)
        return self.pictures.get(key, partial(full_picture, path, frame, key[2]))

    def _whole(self, photo: PhotoId) -> QPixmap | None:
        key, path = self._key(photo, self.frame)[:2], self.collection.workspace.path(photo)
        return self.pictures.get(key, partial(full_picture, path, self.frame))

    def _preload(self) -> None:
        shown, position = self._stepping.shown, self._stepping.position or 0
        for offset in _PRELOADED_OFFSETS:
            if 0 <= position + offset < len(shown):
                self._to_fit(int(shown[position + offset]), 0)

    def _paint_photo(self, painter: QPainter, photo: PhotoId) -> None:
        room = self.rect().adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        picture = self._to_fit(photo, self.frame) or self._thumbnails.pixmap(
            self.collection.photos.key(photo), room.width()
        )
        if self.zoomed and (whole := self._whole(photo)):
            self._paint_zoomed(painter, whole)
        elif picture:
            self.drawn = QRectF(fitted(picture.size(), room))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(self.drawn.toRect(), picture)
        if picture and self.frame == 0:
            self.paint_over(painter, photo)
        if self.collection.photos.missing[photo]:
            problem: str | None = "The file is missing. Its tags are kept."
        else:
            problem = self.pictures.failure(self._key(photo, self.frame))
        if problem:
            paint_badge(painter, room.topLeft(), "alert-outline", problem)

    def _paint_zoomed(self, painter: QPainter, whole: QPixmap) -> None:
        size = whole.size().toSizeF() / self.devicePixelRatioF()

        def within(fraction: float, view: float, photo: float) -> float:
            half = min(0.5, view / photo / 2)
            return min(max(fraction, half), 1 - half)

        x = within(self._looked_at.x(), self.width(), size.width())
        y = within(self._looked_at.y(), self.height(), size.height())
        self._looked_at = QPointF(x, y)
        corner = QPointF(self.width() / 2 - x * size.width(), self.height() / 2 - y * size.height())
        self.drawn = QRectF(corner.toPoint(), size)
        painter.drawPixmap(self.drawn, whole, QRectF(whole.rect()))
