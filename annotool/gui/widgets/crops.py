"""Thumbnails cropped to where a tag is seen."""

from functools import partial
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QObject, QRect, QRectF, QSize
from PySide6.QtGui import QPainter

from annotool.catalog.photos import PhotoId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.image_cache import ImageCache
from annotool.gui.widgets.boxes import box_area
from annotool.gui.widgets.thumbnail import fitted, paint_thumbnail
from annotool.media.decode import full_picture
from annotool.terms import Box

_CONTEXT = 1.4
"""A crop is this much wider than its box, since the box is only roughly right."""
_THUMBNAIL_SIDE = 512
_SHORT_SIDE = 1400
_CROP_SIDE = 400


def widened(box: Box, photo: QSize, cell: QSize) -> Box:
    """Return the box with some of its surroundings, in the cell's shape where that fits."""
    shape = cell.width() / cell.height() * photo.height() / photo.width()
    width = max(box.right - box.left, (box.bottom - box.top) * shape) * _CONTEXT
    width, height = min(width, 1), min(width / shape, 1)
    left = min(max((box.left + box.right - width) / 2, 0), 1 - width)
    top = min(max((box.top + box.bottom - height) / 2, 0), 1 - height)
    return Box(*(round(side, 2) for side in (left, top, left + width, top + height)))


class CropCache(ImageCache):
    """Paints a crop from the thumbnail at once, and from the original when that is decoded."""

    def __init__(self, collection: LiveCollection, parent: QObject) -> None:
        super().__init__(parent, megabytes=64, most_waiting=100, threads=1)
        self._collection = collection

    def paint(self, painter: QPainter, area: QRect, photo: PhotoId, box: Box) -> QRect:
        """Return what the crop covers of `area`."""
        collection, key = self._collection, self._collection.photos.key(photo)
        picture = collection.thumbnails.pixmap(key, _THUMBNAIL_SIDE)
        if picture is None or area.isEmpty():
            return paint_thumbnail(painter, area, collection, photo)
        crop = widened(box, picture.size(), area.size())
        part = box_area(crop, QRectF(picture.rect()))
        area = fitted(part.size().toSize().expandedTo(QSize(1, 1)), area)
        if sharp := self.get((key, crop), partial(_crop, collection.workspace.path(photo), crop)):
            picture, part = sharp, QRectF(sharp.rect())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(QRectF(area), picture, part)
        return area


def _crop(path: Path, box: Box) -> Image.Image:
    picture = full_picture(path, side=_SHORT_SIDE)
    width, height = picture.size
    picture = picture.crop(
        (box.left * width, box.top * height, box.right * width, box.bottom * height)
    )
    picture.thumbnail((_CROP_SIDE, _CROP_SIDE))
    return picture
