"""The frame around a wall: a heading, a way out, and the button that saves the page."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QStackedLayout, QWidget

from annotool.gui.collection import Collection
from annotool.gui.look.controls import STRETCH, button, column, icon_button, row
from annotool.gui.look.empty_state import EmptyState
from annotool.gui.look.text import Label
from annotool.gui.look.theme import GAP
from annotool.gui.review.close_up import CloseUp
from annotool.gui.review.wall import Wall

_WALL_KEYS = "Click or X crosses out, Shift+X the rest too, U skips, E or a right click enlarges"
_CLOSE_UP_KEYS = "X crosses out, P keeps, U skips, Z zooms, Esc goes back to the page"


@dataclass(frozen=True)
class _SavedPage:
    action: int
    put_back: Callable[[], None]


class WallPage(QWidget):
    """Subclasses say what crossing out means, in `describe_marks` and `save_page`."""

    left = Signal()
    """The curator wants to go back to the photos."""

    def __init__(self, collection: Collection, name: str, *controls: QWidget) -> None:
        super().__init__()
        self.collection = collection
        self.wall = Wall(collection, name)
        self.close_up = CloseUp(self.wall)
        self.empty = EmptyState("check-all", "", "")
        self.save_button = button("", self._save, "check", primary=True)
        self.save_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hint = Label(_WALL_KEYS, "muted")
        self._saved: list[_SavedPage] = []
        self._undone: list[_SavedPage] = []
        back = icon_button("arrow-left", "Back (Esc)", self._go_back)
        header = QFrame()
        header.setProperty("role", "bar")
        header.setLayout(row(back, *controls, STRETCH, margin=GAP))
        # All keep their size while hidden, so the wall always knows how many photos fit.
        self._pages = QStackedLayout()
        self._pages.setStackingMode(QStackedLayout.StackingMode.StackAll)
        footer = row(self.hint, self.save_button, margin=GAP)
        footer.setStretch(0, 1)
        self.setLayout(column(header, self._pages, footer, gap=0))
        self._pages.addWidget(self.wall)
        for cover in (self.empty, self.close_up):
            self._pages.addWidget(cover)
            cover.hide()
        self.setFocusProxy(self.wall)
        self.wall.activated.connect(self._save)
        self.wall.marks_changed.connect(self._count_marks)
        self.wall.look_requested.connect(self._look_closely)
        self.wall.page_changed.connect(self._show_wall)
        self.close_up.left.connect(self._show_wall)
        collection.labels_changed.connect(self._follow_undo)

    def describe_marks(self, kept: int, crossed: int) -> str:
        raise NotImplementedError

    def save_page(self) -> None:
        raise NotImplementedError

    def turn_page(self) -> None:
        raise NotImplementedError

    def on_undo(self, put_back: Callable[[], None]) -> None:
        """Say how to show the page that was just saved again, to be corrected, if it is undone."""
        if self.wall.decided.any() and (step := self.collection.workspace.catalog.undoable):
            self._saved.append(_SavedPage(step.id, put_back))

    def say(self, title: str, advice: str) -> None:
        """Show this in place of the wall, until it has photos again."""
        self.empty.say(title, advice)
        self.empty.raise_()
        self.empty.show()

    def event(self, event: QEvent) -> bool:
        """Keep E from the window, whose loupe would end the review."""
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and event.text() == "e":
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._go_back()
        elif event.key() == Qt.Key.Key_E and self.close_up.isVisible():
            self._show_wall()
        elif event.key() in (Qt.Key.Key_E, Qt.Key.Key_Z):
            self._look_closely()
        else:
            super().keyPressEvent(event)

    def _go_back(self) -> None:
        if self.close_up.isVisible():
            self._show_wall()
        else:
            self.left.emit()

    def _look_closely(self) -> None:
        if len(self.wall.photos):
            self.close_up.raise_()
            self.close_up.show()
            self.close_up.setFocus()
            self.setFocusProxy(self.close_up)
            self.hint.setText(_CLOSE_UP_KEYS)

    def _show_wall(self) -> None:
        if self.close_up.hasFocus():
            self.wall.setFocus()
        if self.close_up.zoomed:
            self.close_up.toggle_zoom()
        self.close_up.hide()
        self.setFocusProxy(self.wall)
        self.hint.setText(_WALL_KEYS)
        if len(self.wall.photos):
            self.empty.hide()

    def _save(self) -> None:
        if self.save_button.isEnabled():
            self.save_page()

    def _follow_undo(self) -> None:
        catalog = self.collection.workspace.catalog
        undone, done = catalog.redoable, catalog.undoable
        if self._saved and undone and undone.id == self._saved[-1].action:
            self._undone.append(page := self._saved.pop())
            if self.isVisible():
                page.put_back()
        elif self._undone and done and done.id == self._undone[-1].action:
            self._saved.append(self._undone.pop())
            if self.isVisible():
                self.turn_page()

    def _count_marks(self) -> None:
        wall = self.wall
        crossed = int((wall.crossed & wall.decided).sum())
        marks = self.describe_marks(int(wall.decided.sum()) - crossed, crossed)
        self.save_button.setText(f"{marks} (Enter)")
        self.save_button.setEnabled(bool(wall.decided.any() or wall.skipped.any()))
