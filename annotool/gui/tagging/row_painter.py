"""How a row of the tag list looks, and where its buttons are."""

from dataclasses import dataclass

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from annotool.gui.tagging.rows import Section, TagRow
from annotool.gui.widgets.painting import paint_confidence, paint_icon, paint_rounded, percent
from annotool.gui.widgets.text import RIGHT, bold, isolated, paint_text, path_text
from annotool.gui.widgets.theme import GAP, MARGIN, TIGHT, Ink, theme
from annotool.terms import Verdict

_BUTTON = 26
_ICON = 16


@dataclass(frozen=True)
class Button:
    verdict: Verdict
    icon: str
    ink: Ink
    name: str


_ACCEPT = Button(Verdict.YES, "check", "yes", "Accept (P)")
_REJECT = Button(Verdict.NO, "close", "no", "Reject (X)")
_CONFIRM = Button(Verdict.YES, "check", "yes", "Confirm (P)")
_SPREAD = Button(Verdict.YES, "plus", "muted", "Give it to all the selected photos (P)")
_REMOVE = Button(Verdict.NO, "close", "muted", "Remove, and never suggest it here again (X)")
_CLEAR = Button(Verdict.UNKNOWN, "restore", "muted", "Clear the rejection (U)")


def buttons(row: TagRow, area: QRect) -> list[tuple[Button, QRect]]:
    """Return the row's buttons, from the right."""
    match row.section:
        case Section.SUGGESTED:
            wanted = [_REJECT, _ACCEPT]
        case Section.TAGS if row.unconfirmed or row.share:
            wanted = [_REMOVE, _CONFIRM if row.unconfirmed else _SPREAD]
        case Section.TAGS:
            wanted = [_REMOVE]
        case Section.REJECTED:
            wanted = [_CLEAR]
    top, right = area.center().y() - _BUTTON // 2 + 1, area.right() - GAP
    return [
        (button, QRect(right - number * _BUTTON, top, _BUTTON, _BUTTON))
        for number, button in enumerate(wanted, start=1)
    ]


def remark(row: TagRow) -> str:
    """Return what stands to the right of the row's name."""
    if row.section is Section.SUGGESTED:
        return percent(row.confidence, row.calibrated)
    return ", ".join(filter(None, ["guess" * row.unconfirmed, row.share]))


def paint_heading(painter: QPainter, area: QRect, section: Section) -> None:
    painter.setFont(bold(painter.font()))
    paint_text(painter, area.adjusted(MARGIN, GAP, 0, 0), section.value, theme().colours.muted)


def paint_row(
    painter: QPainter, area: QRect, row: TagRow, has_cursor: bool, hovered: Button | None
) -> None:
    colours, places = theme().colours, buttons(row, area)
    if has_cursor:
        paint_rounded(painter, area.adjusted(TIGHT, 1, -TIGHT, -1), colours.selected)
        paint_rounded(
            painter, QRect(TIGHT, area.top() + 7, 3, area.height() - 14), colours.accent, 1
        )
    for button, place in places:
        if button is hovered:
            paint_rounded(painter, place, colours.line)
        inset = (_BUTTON - _ICON) // 2
        paint_icon(painter, place.adjusted(inset, inset, -inset, -inset), button.icon, button.ink)
    text = area.adjusted(MARGIN + 2, 0, places[-1][1].left() - GAP - area.right(), 0)
    if row.section is Section.SUGGESTED:
        bar = QRect(text.left(), text.bottom() - 11, text.width(), GAP)
        paint_confidence(painter, bar, row.confidence, proposed=row.proposed)
        text.setBottom(bar.top())
    else:
        symbol = "tag-off-outline" if row.section is Section.REJECTED else "tag"
        place = QRect(text.left(), text.center().y() - _ICON // 2 + 1, _ICON, _ICON)
        paint_icon(painter, place, "tag-outline" if row.unconfirmed else symbol, "muted")
        text.setLeft(place.right() + GAP)
    paint_text(
        painter, text, remark(row), colours.warning if row.unconfirmed else colours.muted, RIGHT
    )
    text.setRight(text.right() - painter.fontMetrics().horizontalAdvance(remark(row)) - GAP)
    is_strong = row.proposed or has_cursor or row.section is Section.TAGS
    _paint_name(painter, text, row, colours.text if is_strong else colours.muted)


def _paint_name(painter: QPainter, area: QRect, row: TagRow, colour: str) -> None:
    """Draw the name, and after it as much of the parents as fits."""
    name = isolated(row.path[-1])
    plain = painter.font()
    painter.setFont(bold(plain) if row.proposed else plain)
    paint_text(painter, area, name, colour)
    rest = area.adjusted(painter.fontMetrics().horizontalAdvance(name) + GAP, 0, 0, 0)
    painter.setFont(plain)
    if len(row.path) > 1 and rest.width() > _BUTTON:
        paint_text(painter, rest, f"in {path_text(row.path[:-1])}", theme().colours.muted)
