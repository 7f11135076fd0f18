"""Buttons and layouts with the theme's spacing."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from annotool.gui.widgets.text import tip_text
from annotool.gui.widgets.theme import GAP, icon

Box = TypeVar("Box", bound=QBoxLayout)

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


def row(*items: QWidget | QLayout | None, margin: int = 0, gap: int = GAP) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin, gap)


def column(*items: QWidget | QLayout | None, margin: int = 0, gap: int = GAP) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, gap)


def _filled(box: Box, items: tuple[QWidget | QLayout | None, ...], margin: int, gap: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box
