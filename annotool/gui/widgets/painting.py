"""Small shapes for widgets that paint themselves."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from annotool.gui.widgets.text import paint_text
from annotool.gui.widgets.theme import RADIUS, TIGHT, Ink, glyph, theme
from annotool.terms import Verdict

VERDICT_MARKS = {Verdict.YES: "✓ ", Verdict.NO: "✗ ", Verdict.UNKNOWN: ""}
"""What a caption begins with."""
BADGE_HEIGHT = 20

_BAR_HEIGHT = 5
_BADGE_ICON = 14


def percent(confidence: float, calibrated: bool = True) -> str:
    """Return `87%`, or `~87%` for a rough one. A model is never shown as certain."""
    return f"{'' if calibrated else '~'}{min(max(round(confidence * 100), 1), 99)}%"


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def paint_rounded(
    painter: QPainter, area: QRect | QRectF, colour: str | QColor, radius: float = RADIUS
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def paint_icon(painter: QPainter, area: QRect, name: str, ink: Ink = "text") -> None:
    side = round(area.height() * painter.device().devicePixelRatioF())
    painter.drawPixmap(area, glyph(name, ink, side))


def paint_confidence(
    painter: QPainter, area: QRect, confidence: float, *, proposed: bool = True
) -> None:
    """Draw a bar across the middle of `area`. One below its tag's threshold is grey."""
    colours = theme().colours
    bar = QRectF(area.left(), area.center().y() - _BAR_HEIGHT // 2, area.width(), _BAR_HEIGHT)
    paint_rounded(painter, bar, colours.line, _BAR_HEIGHT / 2)
    bar.setWidth(max(_BAR_HEIGHT, bar.width() * confidence))
    filling = colours.accent if proposed else translucent(colours.muted, 0.55)
    paint_rounded(painter, bar, filling, _BAR_HEIGHT / 2)


def paint_badge(
    painter: QPainter, corner: QPoint, icon_name: str, text: str = "", *, leftwards: bool = False
) -> QRect:
    """Draw a dark pill that reads on any photo, from a top corner. Return where it is."""
    width = painter.fontMetrics().horizontalAdvance(text) + TIGHT + 2 if text else 0
    area = QRect(corner.x(), corner.y(), BADGE_HEIGHT + width, BADGE_HEIGHT)
    if leftwards:
        area.moveRight(corner.x())
    paint_rounded(painter, area, QColor(16, 17, 20, 190), BADGE_HEIGHT / 2)
    inset = (BADGE_HEIGHT - _BADGE_ICON) // 2
    place = QRect(area.left() + inset, area.top() + inset, _BADGE_ICON, _BADGE_ICON)
    paint_icon(painter, place, icon_name, "on_accent")
    paint_text(painter, area.adjusted(BADGE_HEIGHT, 0, 0, 0), text, theme().colours.on_accent)
    return area
