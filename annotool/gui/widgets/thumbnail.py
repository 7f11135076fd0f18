"""Drawing a photo's thumbnail."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter

from annotool.catalog.photos import PhotoId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.painting import paint_icon, paint_rounded
from annotool.gui.widgets.theme import TIGHT, theme


def paint_thumbnail(
    painter: QPainter, area: QRect, collection: LiveCollection, photo: PhotoId
) -> QRect:
    """Draw the whole photo within `area`, or a placeholder. Return what it covers."""
    side = max(area.width(), area.height()) * painter.device().devicePixelRatioF()
    pixmap = collection.thumbnails.pixmap(collection.photos.key(photo), side)
    is_missing = collection.photos.missing[photo]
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


def fitted(size: QSize, area: QRect, most: int | None = None) -> QRect:
    """Return the largest rectangle of this shape in the middle of `area`, up to `most` a side."""
    room = area.size() if most is None else area.size().boundedTo(QSize(most, most))
    result = QRect(area.topLeft(), size.scaled(room, Qt.AspectRatioMode.KeepAspectRatio))
    result.moveCenter(area.center())
    return result
