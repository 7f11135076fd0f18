"""Showing users' text as text: never as markup, and never turning the line around it."""

import html
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Literal, TypeAlias

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip

from annotool.catalog.vocabulary import Tag, TagId
from annotool.terms import TagPath

Role: TypeAlias = Literal["", "muted", "warning", "heading", "title"]

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_INSIDE = " › "

CONCEAL: ContextVar[Callable[[str], str]] = ContextVar("conceal", default=str)
"""What `paint_text` does to a text first. It is set while a picture is drawn for export."""


def isolated(name: str) -> str:
    """Keep a right-to-left name from reordering the words and numbers beside it."""
    return name if name.isascii() else f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"


def path_text(path: TagPath) -> str:
    """Return `Places › Austria › Vienna`."""
    return _INSIDE.join(map(isolated, path))


def path_texts(tags: Iterable[Tag]) -> dict[TagId, str]:
    """Return the `path_text` of each of many tags, which come in tree order."""
    texts: dict[TagId, str] = {}
    for tag in tags:
        name = isolated(tag.name)
        texts[tag.id] = name if tag.parent is None else texts[tag.parent] + _INSIDE + name
    return texts


def tip_text(text: str) -> str:
    """Return text for a tooltip, which would otherwise guess whether it is HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Return text for a menu, button or tab, where `&` would mark a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")


def bold(font: QFont) -> QFont:
    heavier = QFont(font)
    heavier.setWeight(QFont.Weight.DemiBold)
    return heavier


def smaller(font: QFont) -> QFont:
    reduced = QFont(font)
    reduced.setPointSizeF(font.pointSizeF() * 0.92)
    return reduced


def paint_text(
    painter: QPainter,
    area: QRect,
    text: str,
    colour: str | QColor,
    alignment: Qt.AlignmentFlag = LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    """Draw one line in the painter's font, shortened to fit."""
    painter.setPen(QColor(colour))
    text = CONCEAL.get()(text)
    fitted = painter.fontMetrics().elidedText(text.replace("\n", " "), elide, area.width())
    painter.drawText(area, alignment, fitted)


class Label(QLabel):
    """Plain text that wraps, or else is one line that shortens to fit and has a tooltip then."""

    def __init__(self, text: str = "", role: Role = "", *, wrap: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.elide = Qt.TextElideMode.ElideRight
        self.setProperty("role", role)
        self.setAlignment(LEFT)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.wordWrap():
            super().paintEvent(event)
            return
        colour = self.palette().color(self.foregroundRole())
        # The size hint is rounded, so text that has the room it asked for may be a fraction over.
        elide = self.elide if self._is_shortened() else Qt.TextElideMode.ElideNone
        with QPainter(self) as painter:
            paint_text(painter, self.contentsRect(), self.text(), colour, self.alignment(), elide)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self._is_shortened():
            QToolTip.showText(event.globalPos(), tip_text(self.text()), self)
            return True
        return super().event(event)

    def _is_shortened(self) -> bool:
        return not self.wordWrap() and self.sizeHint().width() > self.width()
