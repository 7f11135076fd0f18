"""The thumbnails of a collection, shared by all widgets."""

from functools import partial
from typing import Self

from PIL import Image
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPixmap

from annotool.catalog.photos import PhotoId
from annotool.errors import AnnotoolError
from annotool.gui.collection import Collection
from annotool.gui.look.painting import paint_icon, paint_rounded
from annotool.gui.look.theme import TIGHT, theme
from annotool.gui.photos.image_cache import ImageCache
from annotool.media.thumbnails import Thumbnails

_SIDES = (64, 128, 192, 256, 384, 512)


class ThumbnailCache(ImageCache):
    """Paint through it, and connect `loaded` to the widget's `update`."""

    def __init__(self, collection: Collection) -> None:
        super().__init__(collection, megabytes=128, most_waiting=600, threads=1)
        self._collection = collection
        self._files = Thumbnails(collection.workspace.cache)

    @classmethod
    def of(cls, collection: Collection) -> Self:
        """Return the collection's one cache."""
        return collection.findChild(cls) or cls(collection)

    def pixmap(self, photo: PhotoId, side: float) -> QPixmap | None:
        """Return the thumbnail at about this longer side, or None while it is not at hand."""
        key = self._collection.photos.key(photo)
        kept_side = next((each for each in _SIDES if each >= side), _SIDES[-1])
        return self.get((key, kept_side), partial(self._decode, key, kept_side))

    def paint(self, painter: QPainter, area: QRect, photo: PhotoId) -> QRect:
        """Draw the whole photo within `area`, or a placeholder. Return what it covers."""
        side = max(area.width(), area.height()) * painter.device().devicePixelRatioF()
        pixmap, is_missing = self.pixmap(photo, side), self._collection.photos.missing[photo]
        if pixmap is None:
            paint_rounded(painter, area, theme().colours.hover, TIGHT)
        else:
            area = fitted(pixmap.size(), area)
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(painter.opacity() * (0.3 if is_missing else 1))
            painter.drawPixmap(area, pixmap)
            painter.restore()
        if is_missing:
            paint_icon(painter, fitted(QSize(1, 1), area, most=28), "image-off-outline")
        return area

    def _decode(self, key: str, side: int) -> Image.Image:
        picture = self._files.load(key)
        if picture is None:
            raise AnnotoolError("The thumbnail has not been made yet.")
        picture.thumbnail((side, side))
        return picture


def fitted(size: QSize, area: QRect, most: int | None = None) -> QRect:
    """Return the largest rectangle of this shape in the middle of `area`, up to `most` a side."""
    room = area.size() if most is None else area.size().boundedTo(QSize(most, most))
    result = QRect(area.topLeft(), size.scaled(room, Qt.AspectRatioMode.KeepAspectRatio))
    result.moveCenter(area.center())
    return result
