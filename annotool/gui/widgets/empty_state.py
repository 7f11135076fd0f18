"""What a panel shows in place of its content."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from annotool.gui.widgets.controls import STRETCH, column, row
from annotool.gui.widgets.text import CENTRE, Label
from annotool.gui.widgets.theme import MARGIN, TIGHT, Ink, icon


class Symbol(QWidget):
    """An icon on its own, which follows the theme."""

    def __init__(self, icon_name: str, side: int, ink: Ink = "muted") -> None:
        super().__init__()
        self._icon = icon(icon_name, ink)
        self.setFixedSize(QSize(side, side))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class EmptyState(QFrame):
    """An icon, what is the matter, and what to do next, with any buttons that do it."""

    def __init__(self, icon_name: str, title: str, advice: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title = Label(title, "heading", wrap=True)
        self.advice = Label(advice, "muted", wrap=True)
        for label in (self.title, self.advice):
            label.setAlignment(CENTRE)
        self.setLayout(
            column(
                STRETCH,
                row(STRETCH, Symbol(icon_name, 36), STRETCH),
                self.title,
                self.advice,
                row(STRETCH, *buttons, STRETCH, margin=TIGHT),
                STRETCH,
                margin=MARGIN,
                gap=TIGHT,
            )
        )

    def say(self, title: str, advice: str) -> None:
        self.title.setText(title)
        self.advice.setText(advice)
