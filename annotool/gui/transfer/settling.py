"""A page of photos on which two sides say different things, and the curator picks one."""

from collections.abc import Callable
from functools import partial
from typing import Generic, Protocol, TypeVar

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, button, column, icon_button, row
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import GAP, TIGHT
from annotool.gui.widgets.thumbnail import paint_thumbnail

_ROW_HEIGHT = 96
_KEYS = {Qt.Key.Key_K: False, Qt.Key.Key_A: True}


class _Dispute(Protocol):
    @property
    def photo(self) -> int: ...

    @property
    def tag(self) -> object: ...


Row = TypeVar("Row", bound=_Dispute)


class SettlingPage(QWidget, Generic[Row]):
    """K keeps what stands, and A takes the other side.

    noun: what the rows are called. answers: the two buttons' texts, with `{}` for the count.
    """

    left = Signal()

    def __init__(
        self,
        collection: LiveCollection,
        title: str,
        advice: str,
        columns: list[TableColumn[Row]],
        empty: EmptyState,
        *,
        noun: str,
        answers: tuple[str, str],
    ) -> None:
        super().__init__()
        self._collection, self._answers, self._empty = collection, answers, empty
        self._scopes: dict[str, Callable[[Row], object]] = {
            f"The selected {noun}": id,
            f"All {noun} of this photo": lambda each: each.photo,
            f"All {noun} of this tag": lambda each: each.tag,
            f"All {noun}": lambda _: None,
        }
        photo: TableColumn[Row] = TableColumn("Photo", self._name, 17, paint=self._paint_photo)
        file: TableColumn[Row] = TableColumn("File", self._name, order=self._name)
        self.table = TableView(title, [photo, file, *columns], lambda each: (each.photo, each.tag))
        self.table.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.table.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.scope = Choice(f"Which {noun}", {name: name for name in self._scopes})
        self.keep = button("", partial(self._settle, False), primary=True)
        self.accept = button("", partial(self._settle, True))
        self._body = QStackedWidget()
        self._body.addWidget(self._empty)
        self._body.addWidget(self.table)
        header = QFrame()
        header.setProperty("role", "bar")
        back = icon_button("arrow-left", "Back (Esc)", self.left.emit)
        header.setLayout(
            row(back, Label(title, "heading"), Label(advice, "muted"), STRETCH, margin=GAP)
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

    def settle(self, chosen: list[Row], other_side: bool) -> str:
        """Save the answer, on any thread, and return a sentence that says so."""
        raise NotImplementedError

    def show_rows(self, rows: list[Row]) -> None:
        position = max(self.table.currentIndex().row(), 0)
        had_focus = self.window().focusWidget() in (self._body, self.table)
        self.table.set_rows(rows)
        if rows and not self.table.chosen:
            self.table.selectRow(min(position, len(rows) - 1))
        self._body.setCurrentWidget(self.table if rows else self._empty)
        self.setFocusProxy(self.table if rows else self._body)
        if had_focus:
            self.setFocus()
        self._count()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The table would take letters for a search."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            side = None if event.modifiers() else _KEYS.get(Qt.Key(event.key()))
            if side is not None:
                self._settle(side)
                return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _chosen(self) -> list[Row]:
        key = self._scopes[self.scope.value]
        wanted = set(map(key, self.table.chosen))
        return [each for each in self.table.rows if key(each) in wanted]

    def _count(self) -> None:
        count = len(self._chosen())
        for each, text in zip((self.keep, self.accept), self._answers, strict=True):
            each.setText(text.format(f"{count:,}"))
            each.setEnabled(bool(count) and not self._collection.workspace.read_only)

    def _settle(self, other_side: bool) -> None:
        if self.keep.isEnabled():
            collection, chosen = self._collection, self._chosen()
            step = partial(self.settle, chosen, other_side)
            if collection.write(step, size=len(chosen), then=collection.noted.emit):
                gone = set(map(id, chosen))
                self.show_rows([c for c in self.table.rows if id(c) not in gone])

    def _name(self, each: Row) -> str:
        return self._collection.workspace.name(each.photo)

    def _paint_photo(self, painter: QPainter, area: QRect, each: Row) -> None:
        if each.photo < len(self._collection.photos):
            inside = area.adjusted(0, TIGHT, 0, -TIGHT)
            paint_thumbnail(painter, inside, self._collection, each.photo)
