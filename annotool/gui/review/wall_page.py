"""The frame around a wall: a heading, a way out, and the button that saves the page."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QSizePolicy, QStackedLayout, QWidget

from annotool.arrays import BoolArray
from annotool.catalog.history import Action
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.close_up import CloseUp
from annotool.gui.review.wall import CELL_WIDTH, Wall
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.preferences import recall, remember
from annotool.gui.widgets.controls import STRETCH, button, column, icon_button, row
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.text import Label, tip_text
from annotool.gui.widgets.theme import GAP
from annotool.workspace.wording import counted

_WALL_KEYS = "Click or X crosses out, Shift+X the rest too, U skips, E enlarges"
_CLOSE_UP_KEYS = "X crosses out, P keeps, U skips, Z zooms, Esc goes back to the page"
_INVERT_ADVICE = "Where most are wrong, cross out all and then click the right ones"


@dataclass(frozen=True)
class _SavedPage:
    action: int
    put_back: Callable[[], None]


class WallPage(QWidget):
    """Subclasses say what crossing out means, in `describe_marks` and `record`.

    Enter saves the whole page. Any other way off it saves the crosses alone.
    """

    left = Signal()
    """The curator wants to go back to the photos."""
    why_requested = Signal()

    def __init__(
        self, collection: LiveCollection, browsing: Browsing, name: str, *controls: QWidget
    ) -> None:
        super().__init__()
        self.collection = collection
        self.wall = Wall(collection, name)
        self.close_up = CloseUp(self.wall)
        self.empty = EmptyState("check-all", "", "")
        self.save_button = button("", self._save, "check", primary=True)
        self.invert_button = button("", self.wall.invert)
        self.invert_button.setToolTip(tip_text(_INVERT_ADVICE))
        self.browsing = browsing
        self.hint = Label(_WALL_KEYS, "muted")
        self._saved: list[_SavedPage] = []
        self._undone: list[_SavedPage] = []
        back = icon_button("arrow-left", "Back (Esc)", self._go_back)
        header = QFrame()
        header.setProperty("role", "bar")
        header.setLayout(row(back, *controls, STRETCH, margin=GAP))
        # Its width would otherwise squeeze the side panels, even while the page is hidden.
        header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        # All keep their size while hidden, so the wall always knows how many photos fit.
        self._pages = QStackedLayout()
        self._pages.setStackingMode(QStackedLayout.StackingMode.StackAll)
        tools = row(
            icon_button("help-circle-outline", "Why this photo (W)", self.why_requested.emit),
            icon_button("magnify-minus-outline", "Smaller (-)", lambda: self.change_size(-1)),
            icon_button("magnify-plus-outline", "Larger (+)", lambda: self.change_size(1)),
            gap=0,
        )
        footer = row(self.hint, tools, self.invert_button, self.save_button, margin=GAP)
        footer.setStretch(0, 1)
        self.setLayout(column(header, self._pages, footer, gap=0))
        self._pages.addWidget(self.wall)
        for cover in (self.empty, self.close_up):
            self._pages.addWidget(cover)
            cover.hide()
        self.setFocusProxy(self.wall)
        # A click must leave the keys with the wall.
        for each in self.findChildren(QAbstractButton):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.wall.cursor_moved.connect(self._point_at_cursor)
        self.wall.activated.connect(self._save)
        self.wall.marks_changed.connect(self._count_marks)
        self.wall.look_requested.connect(self._look_closely)
        self.wall.page_changed.connect(self._show_wall)
        self.close_up.left.connect(self._show_wall)
        collection.labels_changed.connect(self._follow_undo)
        self._count_marks()

    def describe_marks(self, kept: int, crossed: int) -> str:
        raise NotImplementedError

    def tag_at(self, position: int) -> TagId:
        raise NotImplementedError

    def record(self, decided: BoolArray) -> tuple[Callable[[], object], Callable[[], None]]:
        """Return the step that saves these marks, and how to show the page again."""
        raise NotImplementedError

    def fetch_page(self) -> None:
        """Put up the next page, as soon as it is known."""
        raise NotImplementedError

    def turn_page(self) -> None:
        self.take_down()
        self.fetch_page()

    def take_down(self) -> None:
        """Empty the wall, and save its crosses. The other photos stay undecided."""
        crosses = self.wall.crossed & self.wall.decided
        if self.wall.is_marked and self._record(crosses) and crosses.any():
            photos = counted(int(crosses.sum()), "photo")
            self.collection.noted.emit(f"Saved the crosses on {photos}, and nothing else.")
        self.wall.clear()

    def save_crosses(self) -> None:
        """Call it before a step that must take the crosses into account."""
        if self.wall.is_marked:
            self.turn_page()

    def change_size(self, steps: int) -> None:
        self.wall.change_size(steps)
        remember("wall_cell_width", self.wall.cell_width)
        if len(self.wall.photos) and not self.wall.is_marked and not self.close_up.isVisible():
            self.turn_page()

    def say(self, title: str, advice: str) -> None:
        """Show this in place of the wall, until it has photos again."""
        self.empty.say(title, advice)
        self.empty.raise_()
        self.empty.show()

    def showEvent(self, event: QShowEvent) -> None:
        self.wall.set_cell_width(recall("wall_cell_width", CELL_WIDTH))

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # As it is when the window is only minimised.
            self.take_down()
            self.browsing.inspect(None, None)

    def event(self, event: QEvent) -> bool:
        """Keep from the window E, whose loupe would end the review, and the undoing of a mark."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and (event.text().lower() == "e" or self._undoes_mark(event))
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._go_back()
        elif self._undoes_mark(event):
            self.wall.take_back_mark()
        elif event.key() == Qt.Key.Key_I:
            self.wall.invert()
        elif event.key() == Qt.Key.Key_E and self.close_up.isVisible():
            self._show_wall()
        elif event.key() in (Qt.Key.Key_E, Qt.Key.Key_Z) and not event.modifiers():
            self._look_closely()
        else:
            super().keyPressEvent(event)

    def _undoes_mark(self, event: QKeyEvent) -> bool:
        return self.wall.is_marked and event.matches(QKeySequence.StandardKey.Undo)

    def _point_at_cursor(self) -> None:
        if (at := self.wall.position) is not None and self.isVisible():
            self.browsing.inspect(int(self.wall.photos[at]), self.tag_at(at))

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
        if self.save_button.isEnabled() and self._record(self.wall.decided):
            self.wall.clear()
            self.fetch_page()

    def _record(self, decided: BoolArray) -> bool:
        step, put_back = self.record(decided)
        catalog = self.collection.workspace.catalog

        def save() -> Action | None:
            step()
            return catalog.undoable

        def note(action: Action | None) -> None:
            if action is not None and decided.any():
                self._saved.append(_SavedPage(action.id, put_back))

        def show_again() -> None:
            """A page that failed in the queue has left the wall by then."""
            if self.isVisible() and self.wall.photos is not photos and not self.wall.is_marked:
                put_back()

        photos = self.wall.photos
        return self.collection.write(save, then=note, otherwise=show_again)

    def _follow_undo(self) -> None:
        catalog = self.collection.workspace.catalog
        undone, done = catalog.redoable, catalog.undoable
        may_turn = self.isVisible() and not self.wall.is_marked
        if self._saved and undone and undone.id == self._saved[-1].action:
            self._undone.append(page := self._saved.pop())
            if may_turn:
                page.put_back()
        elif self._undone and done and done.id == self._undone[-1].action:
            self._saved.append(self._undone.pop())
            if may_turn:
                self.turn_page()

    def _count_marks(self) -> None:
        wall = self.wall
        crossed = int((wall.crossed & wall.decided).sum())
        marks = self.describe_marks(int(wall.decided.sum()) - crossed, crossed)
        self.save_button.setText(f"{marks} (Enter)")
        self.save_button.setEnabled(bool(wall.decided.any() or wall.skipped.any()))
        self.invert_button.setText("Invert (I)" if wall.crossed.any() else "Cross out all (I)")
        self.invert_button.setEnabled(bool(len(wall.photos)))
