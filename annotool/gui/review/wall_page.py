"""The frame around a wall: its bars, saving the page, and coming back to it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QMenu, QSizePolicy, QStackedLayout, QWidget

from annotool.catalog.history import Action
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.close_up import CloseUp
from annotool.gui.review.open_page import OpenPage, keep_open_page
from annotool.gui.review.wall import Wall
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.locator import NO_REGIONS
from annotool.gui.state.preferences import recall, remember
from annotool.gui.widgets.controls import button, column, holder, icon_button, row
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import GAP, TIGHT, icon
from annotool.terms import Verdict
from annotool.workspace.curating.page_marks import Marks
from annotool.workspace.curating.review_progress import PAGE_SIZE

_PAGE_SIZES = (6, 12, 18, PAGE_SIZE, 36, 48, 72)
_MILLISECONDS_BEFORE_KEEPING = 200
_CLOSE_UP_KEYS = "P yes, X no, U skips, Z zooms, Esc goes back to the page"


@dataclass(frozen=True)
class _SavedPage:
    action: int
    page: OpenPage


def bar(layout: QLayout) -> QFrame:
    made = holder(layout, "bar")
    layout.setContentsMargins(GAP, TIGHT + 1, GAP, TIGHT + 1)
    # Its width would otherwise squeeze the side panels, even while the page is hidden.
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return made


def keyless(*buttons: QWidget) -> None:
    """Make a click on these leave the keyboard with the wall."""
    for each in buttons:
        each.setFocusPolicy(Qt.FocusPolicy.TabFocus)


class WallPage(QWidget):
    """Enter saves the whole page. Any other way off it saves what the curator marked by hand.

    The page on show is in the catalog with each mark, so a kill loses none.
    """

    left = Signal()
    """The curator wants to go back to the photos."""
    why_requested = Signal()

    command: ClassVar[Command]
    keys: ClassVar[str]

    def __init__(self, collection: LiveCollection, browsing: Browsing, name: str) -> None:
        super().__init__()
        self.collection, self.browsing = collection, browsing
        self.wall = wall = Wall(collection, name)
        self.close_up = CloseUp(wall, browsing)
        self.empty = EmptyState("check-all", "", "")
        self.menu = QMenu(self)
        self.hint = Label(self.keys, "muted")
        self.all_yes = button("All yes", partial(wall.mark_all, Verdict.YES))
        self.all_no = button("All no", partial(wall.mark_all, Verdict.NO))
        self.save_button = button("", self._save, "check", primary=True)
        self._is_resumed_unsaved = self._is_suspended = False
        # A page with no mark on it is not worth a wait for the disk before it is drawn.
        self._keeping = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_KEEPING)
        self._keeping.timeout.connect(self.keep_page)
        self._saved: list[_SavedPage] = []
        self._undone: list[_SavedPage] = []

        back = icon_button("arrow-left", "Back (Esc)", self._go_back)
        self.crop = icon_button("crop", "Crop to where the tag is seen (H)", browsing.switch_where)
        self.crop.setCheckable(True)
        tools = (
            self.crop,
            icon_button("help-circle-outline", "Why this photo (W)", self.why_requested.emit),
            icon_button(
                "magnify-minus-outline", "More, smaller (-)", partial(self.change_size, -1)
            ),
            icon_button("magnify-plus-outline", "Fewer, larger (+)", partial(self.change_size, 1)),
        )
        keyless(back, *tools, self.all_yes, self.all_no, self.save_button)
        self.header = row(back)
        self.tools = row(*tools, gap=0)
        self.footer = row(
            self.hint, self.tools, self.all_yes, self.all_no, self.save_button, grow=0
        )
        self._pages = QStackedLayout()
        self._pages.setStackingMode(QStackedLayout.StackingMode.StackAll)
        self.bars = column(bar(self.header), gap=0)
        self.setLayout(column(self.bars, self._pages, bar(self.footer), gap=0, grow=1))
        self._pages.addWidget(wall)
        for cover in (self.empty, self.close_up):
            self._pages.addWidget(cover)
            cover.hide()
        self.setFocusProxy(wall)

        wall.cursor_moved.connect(self._point_at_cursor)
        wall.activated.connect(self._save)
        wall.marks_changed.connect(self._count_marks)
        wall.marked.connect(self.keep_page)
        wall.look_requested.connect(self._look_closely)
        wall.menu_requested.connect(self._offer_menu)
        wall.page_changed.connect(self._show_wall)
        wall.page_changed.connect(self._keep_page_soon)
        wall.page_changed.connect(self._crop)
        browsing.where_changed.connect(self._crop)
        browsing.where_changed.connect(self._tell_if_uncroppable)
        self.close_up.left.connect(self._show_wall)
        collection.labels_changed.connect(self._follow_undo)
        self._count_marks()

    def tag_at(self, position: int) -> TagId:
        raise NotImplementedError

    def saving(self, marks: Marks, whole: bool) -> Callable[[], object]:
        """Return the step that saves the page: all of it, or what was marked by hand."""
        raise NotImplementedError

    def fetch_page(self) -> None:
        """Put up the next page, as soon as it is known."""
        raise NotImplementedError

    def content(self) -> dict[str, Any]:
        """Return the page on show as JSON, without its marks."""
        raise NotImplementedError

    def put_back(self, content: dict[str, Any], marks: Marks) -> None:
        """Show an earlier `content` again."""
        raise NotImplementedError

    def fill_menu(self) -> None:
        """Add what can be done to the photo at the cursor."""
        wall = self.wall

        def skip() -> None:
            wall.change(wall.marks.marked(wall.at_cursor, Verdict.UNKNOWN))

        self.menu.addAction(icon("magnify"), "Look closely\tE", self._look_closely)
        self.menu.addAction(icon("help"), "Skip\tU", skip)

    @property
    def page_size(self) -> int:
        size = recall("page_size", PAGE_SIZE)
        return int(size) if size in _PAGE_SIZES else PAGE_SIZE

    @property
    def has_unsaved_marks(self) -> bool:
        return self._is_resumed_unsaved or self.wall.has_marks_to_take_back

    def resume(self, page: OpenPage) -> None:
        self._is_resumed_unsaved = page.is_unsaved
        self.put_back(page.content, Marks.from_json(page.marks))

    def keep_page(self) -> None:
        self._keeping.stop()
        keep_open_page(self.collection, self._open_page(self.has_unsaved_marks))

    def turn_page(self) -> None:
        self.take_down()
        self.fetch_page()

    def take_down(self) -> None:
        """Empty the wall, and save the marks made by hand. The other photos stay as they were."""
        if self.has_unsaved_marks:
            self._record(whole=False)
        self.clear()

    def save_marks(self) -> None:
        """Call it before a step that must take the curator's marks into account."""
        if self.has_unsaved_marks:
            self.turn_page()

    def suspend(self) -> None:
        """Save the marks made by hand, and keep the page for the next time the window opens."""
        if self.has_unsaved_marks:
            page = self._open_page(is_unsaved=False)
            self._record(whole=False, then=partial(keep_open_page, self.collection, page))
        elif self._keeping.isActive():
            self.keep_page()
        self._is_suspended = True
        self.clear()

    def change_size(self, steps: int) -> None:
        size = min(max(_PAGE_SIZES.index(self.page_size) - steps, 0), len(_PAGE_SIZES) - 1)
        remember("page_size", _PAGE_SIZES[size])
        if self.has_unsaved_marks or self.close_up.isVisible():
            self.collection.noted.emit(f"The next page will have {self.page_size} photos.")
        elif len(self.wall.photos):
            self.turn_page()

    def say(self, title: str, advice: str) -> None:
        """Show this in place of the wall, until it has photos again."""
        self.empty.say(title, advice)
        self.empty.raise_()
        self.empty.show()

    def showEvent(self, event: QShowEvent) -> None:
        self._is_suspended = False

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # As it is when the window is only minimised.
            self.take_down()
            self.browsing.inspect(None, None)
            if not self._is_suspended:
                keep_open_page(self.collection, None)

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
        elif event.key() == Qt.Key.Key_E and self.close_up.isVisible():
            self._show_wall()
        elif event.key() in (Qt.Key.Key_E, Qt.Key.Key_Z) and not event.modifiers():
            self._look_closely()
        else:
            super().keyPressEvent(event)

    def _keep_page_soon(self) -> None:
        if len(self.wall.photos):
            self._keeping.start()
        else:
            self._keeping.stop()

    def _open_page(self, is_unsaved: bool) -> OpenPage:
        marks = self.wall.marks if is_unsaved else self.wall.marks.as_saved()
        return OpenPage(self.command.name, self.content(), marks.to_json(), is_unsaved)

    def clear(self) -> None:
        self._is_resumed_unsaved = False
        self.wall.clear()

    def _undoes_mark(self, event: QKeyEvent) -> bool:
        return self.wall.has_marks_to_take_back and event.matches(QKeySequence.StandardKey.Undo)

    def _point_at_cursor(self) -> None:
        if (at := self.wall.position) is not None and self.isVisible():
            self.browsing.inspect(int(self.wall.photos[at]), self.tag_at(at))

    def _crop(self) -> None:
        positions = range(len(self.wall.photos) if self.browsing.shows_where else 0)
        self.crop.setChecked(self.browsing.shows_where)
        self.wall.crop_to([self.tag_at(position) for position in positions])

    def _tell_if_uncroppable(self, wanted: bool) -> None:
        if wanted and self.isVisible() and not self.collection.workspace.views.encoding.has_regions:
            self.collection.noted.emit(NO_REGIONS)

    def _offer_menu(self, place: QPoint) -> None:
        self.menu.clear()
        self.fill_menu()
        self.menu.popup(place)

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
        self.hint.setText(self.keys)
        if len(self.wall.photos):
            self.empty.hide()

    def _save(self) -> None:
        if self.save_button.isEnabled() and self._record(whole=True):
            self.clear()
            self.fetch_page()

    def _record(self, whole: bool, then: Callable[[], object] = lambda: None) -> bool:
        step, catalog = self.saving(self.wall.marks, whole), self.collection.workspace.catalog
        photos, unsaved, saved = self.wall.photos, self._open_page(True), self._open_page(False)

        def save() -> Action | None:
            before = catalog.undoable
            step()
            return None if catalog.undoable == before else catalog.undoable

        def note(action: Action | None) -> None:
            if action is not None:
                self._saved.append(_SavedPage(action.id, saved))
                if not whole:
                    self.collection.noted.emit("Saved the marks that you made, and nothing else.")
            then()

        def show_again() -> None:
            """A page that failed in the queue has left the wall by then."""
            if self.isVisible() and self.wall.photos is not photos and not self.has_unsaved_marks:
                self.resume(unsaved)

        return self.collection.write(save, then=note, otherwise=show_again)

    def _follow_undo(self) -> None:
        catalog = self.collection.workspace.catalog
        undone, done = catalog.redoable, catalog.undoable
        may_turn = self.isVisible() and not self.has_unsaved_marks
        if self._saved and undone and undone.id == self._saved[-1].action:
            self._undone.append(saved := self._saved.pop())
            if may_turn:
                self.put_back(saved.page.content, Marks.from_json(saved.page.marks))
        elif self._undone and done and done.id == self._undone[-1].action:
            self._saved.append(self._undone.pop())
            if may_turn:
                self.turn_page()

    def _count_marks(self) -> None:
        marks = self.wall.marks
        counts = f" {marks.yes.sum()} yes, {marks.no.sum()} no" if len(self.wall.photos) else ""
        self.save_button.setText(f"Save{counts} (Enter)")
        self.save_button.setEnabled(self.wall.is_seen)
        self.all_yes.setEnabled(bool(marks.no.any()))
        self.all_no.setEnabled(bool(marks.yes.any()))
