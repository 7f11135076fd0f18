"""The conditions in force, each a button that takes it away."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from annotool.gui.search.conditions import conditions
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, button, row
from annotool.gui.widgets.text import menu_text, tip_text
from annotool.gui.widgets.theme import TIGHT

_WIDEST_TEXT = 220


class Chips(QWidget):
    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self.buttons: list[QPushButton] = []
        self._row = row(STRETCH, gap=TIGHT)
        self.setLayout(self._row)
        # Many chips squeeze each other, rather than widen the window.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def refill(self) -> None:
        browsing = self._browsing
        query, picked = browsing.query, browsing.picked
        removals = [] if picked is None else [(picked.title, partial(browsing.show, query))]
        removals += [
            (text, partial(browsing.show, rest, picked))
            for text, rest in conditions(query, self._collection.labels.vocabulary)
        ]
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = []
        for text, remove in removals:
            short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _WIDEST_TEXT)
            chip = button(menu_text(short), remove, "close")
            chip.setToolTip(tip_text(f"Stop filtering by: {text}"))
            self._row.insertWidget(self._row.count() - 1, chip)
            self.buttons.append(chip)
