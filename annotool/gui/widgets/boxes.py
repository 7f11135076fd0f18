"""Drawing boxes on a picture."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from annotool.gui.widgets.painting import BADGE_HEIGHT, paint_badge
from annotool.gui.widgets.theme import TIGHT
from annotool.terms import Box

_SHADE = QColor(0, 0, 0, 125)
_WIDEST_NAME = 220


def box_area(box: Box, picture: QRectF) -> QRectF:
    """Return where a box lies on a picture that is drawn in this rectangle."""
    left, top, width, height = picture.left(), picture.top(), picture.width(), picture.height()
    return QRectF(
        left + box.left * width,
        top + box.top * height,
        (box.right - box.left) * width,
        (box.bottom - box.top) * height,
    )


def shade_around(painter: QPainter, picture: QRectF, box: Box) -> None:
    outside = QPainterPath()
    outside.addRect(picture)
    outside.addRect(box_area(box, picture))
    painter.fillPath(outside, _SHADE)


def paint_box(
    painter: QPainter, picture: QRectF, box: Box, name: str = "", *, guessed: bool = False
) -> QRect:
    """Draw an outline that reads on any photo: dashed for the model's. Return its name's place."""
    area = box_area(box, picture)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    style = Qt.PenStyle.DashLine if guessed else Qt.PenStyle.SolidLine
    for pen in (QPen(_SHADE, 4), QPen(QColor("white"), 2, style)):
        painter.setPen(pen)
        painter.drawRect(area)
    if not name:
        return QRect()
    name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _WIDEST_NAME)
    above = area.top() - BADGE_HEIGHT - TIGHT
    corner = QPoint(int(area.left()), int(above if above > 0 else area.top() + TIGHT))
    return paint_badge(painter, corner, "lightbulb-outline" if guessed else "tag", name)
