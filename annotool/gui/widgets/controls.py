"""Buttons and layouts with the theme's spacing."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from annotool.gui.widgets.text import tip_text
from annotool.gui.widgets.theme import GAP, icon

AnyBox = TypeVar("AnyBox", bound=QBoxLayout)
Item: TypeAlias = QWidget | QLayout | None

STRETCH = None
"""In a `row` or `column`, the place that takes the spare room."""


def button(
    text: str, clicked: Callable[[], object], icon_name: str = "", *, primary: bool = False
) -> QPushButton:
    """Return a button. The `primary` one is the likely next step."""
    # Without this, Enter presses the focused button only in a dialog.
    made = QPushButton(text, autoDefault=True)
    if icon_name:
        made.setIcon(icon(icon_name, "on_accent" if primary else "text"))
    made.setProperty("role", "primary" if primary else "")
    made.clicked.connect(lambda: clicked())
    return made


def icon_button(icon_name: str, name: str, clicked: Callable[[], object]) -> QToolButton:
    """Return a flat button whose `name` is its tooltip, and what a screen reader says."""
    made = QToolButton()
    made.setIcon(icon(icon_name))
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(name)
    made.setToolTip(tip_text(name))
    made.clicked.connect(lambda: clicked())
    return made


def row(*items: Item, margin: int = 0, gap: int = GAP, grow: int | None = None) -> QHBoxLayout:
    """grow: the number of the item that takes the spare room."""
    return _filled(QHBoxLayout(), items, margin, gap, grow)


def column(*items: Item, margin: int = 0, gap: int = GAP, grow: int | None = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, gap, grow)


def holder(layout: QLayout, role: str = "") -> QFrame:
    """Return a widget that is nothing but a layout. role: how the style sheet draws it."""
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def _filled(
    box: AnyBox, items: tuple[Item, ...], margin: int, gap: int, grow: int | None
) -> AnyBox:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for number, item in enumerate(items):
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, number == grow)
        else:
            box.addWidget(item, number == grow)
    return box
