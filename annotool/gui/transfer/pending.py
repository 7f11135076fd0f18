"""The page on which pending changes are settled, and the banner that leads to it."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.banners import Banner
from annotool.gui.widgets.controls import STRETCH, button, column, icon_button, row
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import Label, path_text
from annotool.gui.widgets.theme import GAP, TIGHT
from annotool.gui.widgets.thumbnail import paint_thumbnail
from annotool.terms import Verdict
from annotool.workspace.transfer.pending import PendingChange, Settlement, pending_changes, settle
from annotool.workspace.wording import counted

_ROW_HEIGHT = 96
_SCOPES: dict[str, Callable[[PendingChange], object]] = {
    "The selected changes": id,
    "All changes of this photo": lambda change: change.photo,
    "All changes of this tag": lambda change: change.tag,
    "All changes": lambda _: None,
}
_KEYS = {Qt.Key.Key_K: Settlement.KEEP, Qt.Key.Key_A: Settlement.ACCEPT}


class PendingPage(QWidget):
    left = Signal()

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__()
        self._collection = collection
        columns: list[TableColumn[PendingChange]] = [
            TableColumn("Photo", lambda change: change.file, 17, paint=self._paint_photo),
            TableColumn("File", lambda change: change.file, order=lambda change: change.file),
            TableColumn("Tag", lambda c: path_text(c.tag), order=lambda change: change.tag),
            TableColumn("Here", _here, 14),
            TableColumn("In the file", _in_the_file, 22, order=_in_the_file),
        ]
        self.table = TableView("Pending changes", columns, lambda c: (c.photo, c.tag))
        self.table.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.table.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.scope = Choice("Which changes", {name: name for name in _SCOPES})
        self.keep = button("", partial(self._settle, Settlement.KEEP), primary=True)
        self.accept = button("", partial(self._settle, Settlement.ACCEPT))
        self._empty = EmptyState(
            "check-all",
            "No pending changes",
            "When another program's edit goes against one of your decisions, it waits here.",
        )
        self._body = QStackedWidget()
        self._body.addWidget(self._empty)
        self._body.addWidget(self.table)
        header = QFrame()
        header.setProperty("role", "bar")
        advice = Label("Writing leaves these keywords alone until they are settled", "muted")
        back = icon_button("arrow-left", "Back (Esc)", self.left.emit)
        header.setLayout(
            row(back, Label("Pending changes", "heading"), advice, STRETCH, margin=GAP)
        )
        header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        footer = row(STRETCH, self.scope, self.accept, self.keep, margin=GAP)
        self.setLayout(column(header, self._body, footer, gap=0))
        self.setFocusProxy(self._body)
        self._body.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.table.installEventFilter(self)
        self.table.moved.connect(self._count)
        self.scope.activated.connect(self._count)
        collection.thumbnails.loaded.connect(self.table.viewport().update)

    def show_changes(self, changes: list[PendingChange]) -> None:
        position, had_focus = max(self.table.currentIndex().row(), 0), self.hasFocus()
        self.table.set_rows(changes)
        if changes and not self.table.chosen:
            self.table.selectRow(min(position, len(changes) - 1))
        self._body.setCurrentWidget(self.table if changes else self._empty)
        self.setFocusProxy(self.table if changes else self._body)
        if had_focus:
            self.setFocus()
        self._count()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The table would take letters for a search."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            how = None if event.modifiers() else _KEYS.get(Qt.Key(event.key()))
            if how is not None:
                self._settle(how)
                return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _chosen(self) -> list[PendingChange]:
        key = _SCOPES[self.scope.value]
        wanted = set(map(key, self.table.chosen))
        return [change for change in self.table.rows if key(change) in wanted]

    def _count(self) -> None:
        count = len(self._chosen())
        self.keep.setText(f"Keep mine for {count:,} (K)")
        self.accept.setText(f"Follow the file for {count:,} (A)")
        for each in (self.keep, self.accept):
            each.setEnabled(bool(count) and not self._collection.workspace.read_only)

    def _settle(self, how: Settlement) -> None:
        if self.keep.isEnabled():
            collection, chosen = self._collection, self._chosen()
            step = partial(settle, collection.workspace, chosen, how)
            if collection.write(step, size=len(chosen), then=collection.noted.emit):
                gone = set(map(id, chosen))
                self.show_changes([c for c in self.table.rows if id(c) not in gone])

    def _paint_photo(self, painter: QPainter, area: QRect, change: PendingChange) -> None:
        if change.photo < len(self._collection.photos):
            inside = area.adjusted(0, TIGHT, 0, -TIGHT)
            paint_thumbnail(painter, inside, self._collection, change.photo)


def _here(change: PendingChange) -> str:
    was = "was " if change.overruled is not None else ""
    return was + ("not tagged" if change.verdict is Verdict.YES else "tagged")


def _in_the_file(change: PendingChange) -> str:
    what = "added" if change.verdict is Verdict.YES else "removed"
    return what if change.overruled is None else f"{what}, and taken up"


class PendingBanner(Banner):
    def __init__(self, count: int, review: Callable[[], None]) -> None:
        self.accept = button("Review", review)
        text = f"{counted(count, 'pending change')}: files disagree with your decisions."
        super().__init__("file-compare", text, self.accept)


class PendingWatcher(QObject):
    """Counts after each scan, and after each decision while there are some or could be again."""

    def __init__(self, state: WindowState, frame: Frame) -> None:
        super().__init__(frame.pages)
        self._collection, self._navigation = state.collection, state.navigation
        self._banners = frame.banners
        self._changes: list[PendingChange] = []
        self._had_any = False
        frame.pages.add(Command.PENDING, lambda: self.page)
        frame.actions.on(Command.PENDING, self._open)
        state.indexing.indexed.connect(self.look)
        state.collection.labels_changed.connect(self._look_if_needed)
        self.look()

    @cached_property
    def page(self) -> PendingPage:
        page = PendingPage(self._collection)
        page.left.connect(self._navigation.back)
        return page

    def look(self) -> None:
        workspace = self._collection.workspace
        self._collection.compute(self, lambda _: pending_changes(workspace), self._take)

    def _look_if_needed(self) -> None:
        if self._had_any:
            self.look()

    def _open(self) -> None:
        self._banners.withdraw(PendingBanner)
        self.page.show_changes(self._changes)
        self._navigation.go(Command.PENDING)
        self.look()

    def _take(self, changes: list[PendingChange]) -> None:
        earlier, self._changes = len(self._changes), changes
        self._had_any |= bool(changes)
        is_told = any(isinstance(banner, PendingBanner) for banner in self._banners.all)
        if self._navigation.page is Command.PENDING:
            self.page.show_changes(changes)
        elif not changes:
            self._banners.withdraw(PendingBanner)
        elif len(changes) > earlier or (is_told and len(changes) < earlier):
            self._banners.add(PendingBanner(len(changes), self._open))
