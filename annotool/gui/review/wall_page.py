"""The frame around a wall: a heading, a way out, and the button that saves the page."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QStackedLayout, QWidget

from annotool.gui.collection import Collection
from annotool.gui.look.controls import STRETCH, button, column, icon_button, row
from annotool.gui.look.empty_state import EmptyState
from annotool.gui.look.text import Label
from annotool.gui.look.theme import GAP
from annotool.gui.review.wall import Wall

_KEYS = "Click or X crosses out, Shift+X the rest too, U skips"


class WallPage(QWidget):
    """Subclasses say what crossing out means, in `describe_marks` and `save_page`."""

    left = Signal()
    """The curator wants to go back to the photos."""

    def __init__(self, collection: Collection, name: str, *controls: QWidget) -> None:
        super().__init__()
        self.collection = collection
        self.wall = Wall(collection, name)
        self.empty = EmptyState("check-all", "", "")
        self.save_button = button("", self._save, "check", primary=True)
        self.save_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hint = Label(_KEYS, "muted")
        back = icon_button("arrow-left", "Back to the photos (Esc)", self.left.emit)
        header = QFrame()
        header.setProperty("role", "bar")
        header.setLayout(row(back, *controls, STRETCH, margin=GAP))
        # Both keep their size while hidden, so the wall always knows how many photos fit.
        self._pages = QStackedLayout()
        self._pages.setStackingMode(QStackedLayout.StackingMode.StackAll)
        footer = row(self.hint, self.save_button, margin=GAP)
        footer.setStretch(0, 1)
        self.setLayout(column(header, self._pages, footer, gap=0))
        self._pages.addWidget(self.wall)
        self._pages.addWidget(self.empty)
        self.empty.hide()
        self.setFocusProxy(self.wall)
        self.wall.activated.connect(self._save)
        self.wall.marks_changed.connect(self._count_marks)

    def describe_marks(self, kept: int, crossed: int) -> str:
        raise NotImplementedError

    def save_page(self) -> None:
        raise NotImplementedError

    def say(self, title: str, advice: str) -> None:
        """Show this in place of the wall, until it has photos again."""
        self.empty.say(title, advice)
        self._pages.setCurrentWidget(self.empty)
        self.empty.show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _save(self) -> None:
        if self.save_button.isEnabled():
            self.save_page()

    def _count_marks(self) -> None:
        wall = self.wall
        crossed = int((wall.crossed & wall.decided).sum())
        marks = self.describe_marks(int(wall.decided.sum()) - crossed, crossed)
        self.save_button.setText(f"{marks} (Enter)")
        self.save_button.setEnabled(bool(wall.decided.any() or wall.skipped.any()))
        if len(wall.photos):
            self.empty.hide()
