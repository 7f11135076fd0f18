"""Giving photos of a page other tags than the one under review."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from annotool.arrays import BoolArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.wall import Wall
from annotool.gui.state.completion import as_typed
from annotool.gui.widgets.controls import row
from annotool.gui.widgets.tag_entry import TagEntry
from annotool.gui.widgets.text import Label, menu_text, path_text
from annotool.gui.widgets.theme import GAP, MARGIN, TIGHT, icon
from annotool.terms import TagPath, Verdict
from annotool.workspace.wording import counted

_OFFERS = 4
_LEAST_CONFIDENCE = 0.1


class SecondTags(QFrame):
    """A line in which to type them, and the gestures that need no typing."""

    opened = Signal()
    closed = Signal()

    def __init__(self, wall: Wall, page: QWidget, reviewed: Callable[[], TagId]) -> None:
        super().__init__()
        self._wall, self._reviewed = wall, reviewed
        self._recent: list[TagPath] = []
        self._give: Callable[[list[TagPath]], None] | None = None
        self.question = Label(role="heading")
        self.entry = TagEntry(wall.collection, page)
        self.entry.setPlaceholderText("Type a tag")
        self.entry.setFixedWidth(300)
        self.entry.installEventFilter(self)
        self.setProperty("role", "notice")
        advice = Label("Enter takes it, Esc leaves it", "muted")
        self.setLayout(line := row(self.question, self.entry, advice))
        line.setStretch(2, 1)
        line.setContentsMargins(MARGIN + TIGHT, TIGHT, GAP, TIGHT)
        self.entry.entered.connect(self._take)
        self.entry.left.connect(self._close)
        wall.page_changed.connect(self._close)
        wall.shift_clicked.connect(self._repeat)

    def ask_instead(self) -> None:
        """Ask what the photo at the cursor is. Enter alone repeats the last answer."""
        self._ask("No, but it is", self._instead)

    def ask_also(self, where: BoolArray) -> None:
        if where.any():
            self._ask(f"Also give {counted(int(where.sum()), 'photo')}", partial(self._also, where))

    def fill_photo_menu(self, menu: QMenu) -> None:
        for path in self._likely_instead():
            text = f"No, but it is “{menu_text(path_text(path))}”"
            menu.addAction(icon("tag-outline"), text, partial(self._instead, [path]))
        menu.addAction(icon("tag-plus-outline"), "No, but it is…\tB", self.ask_instead)
        menu.addAction("Also give it…", partial(self.ask_also, self._wall.at_cursor))
        menu.addSeparator()

    def fill_page_menu(self, menu: QMenu) -> None:
        marks = self._wall.marks
        menu.clear()
        for text, where in (
            ("For the whole page…\tA", marks.decided),
            ("For the yeses…\tShift+A", marks.yes),
            ("For the noes…\tShift+B", marks.no),
        ):
            menu.addAction(text, partial(self.ask_also, where)).setEnabled(bool(where.any()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._close()
        return False

    def _likely_instead(self) -> list[TagPath]:
        """Return the last answers, and then the model's own guesses for the photo."""
        collection = self._wall.collection
        table = collection.suggestions.table(
            self._wall.photos[self._wall.at_cursor], collection.labels
        )
        confidences = (table.confidences * table.unknown)[0]
        guessed = [
            collection.labels.vocabulary.path(table.tags[column])
            for column in np.argsort(-confidences)[:_OFFERS]
            if confidences[column] >= _LEAST_CONFIDENCE
        ]
        own = collection.labels.vocabulary.path(self._reviewed())
        return [path for path in dict.fromkeys(self._recent[:2] + guessed) if path != own]

    def _ask(self, question: str, give: Callable[[list[TagPath]], None]) -> None:
        if len(self._wall.photos):
            self._give = give
            self.question.setText(question)
            self.opened.emit()
            self.entry.setFocus()
            self.entry.setText(", ".join(map(as_typed, self._recent[:1])))
            self.entry.selectAll()

    def _take(self, paths: list[TagPath]) -> None:
        if (give := self._give) is not None:
            self._close()
            give(paths)

    def _close(self) -> None:
        if self._give is not None:
            self._give = None
            self.entry.clear()
            self.closed.emit()

    def _repeat(self) -> None:
        if self._recent:
            self._instead(self._recent[:1])
        else:
            self.ask_instead()

    def _instead(self, paths: list[TagPath]) -> None:
        self._also(self._wall.at_cursor, paths, Verdict.NO)

    def _also(self, where: BoolArray, paths: list[TagPath], verdict: Verdict | None = None) -> None:
        wall = self._wall
        self._recent = list(dict.fromkeys(paths + self._recent))[:_OFFERS]
        marks = wall.marks if verdict is None else wall.marks.marked(where, verdict)
        reviewed = wall.collection.labels.vocabulary.path(self._reviewed())
        wall.change(marks.with_others(where, paths, reviewed))
