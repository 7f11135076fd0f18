"""A table over a list of values, which paints only the cells on screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, TypeAlias, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.text import LEFT, RIGHT, paint_text, tip_text
from annotool.gui.widgets.theme import GAP, theme

Row = TypeVar("Row")
Index: TypeAlias = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_CELL_PADDING = 6
_LEAST_WIDTH = 110


@dataclass(frozen=True)
class TableColumn(Generic[Row]):
    """text: what a cell says, also to a screen reader.
    width: in average characters; 0 takes the spare room.
    order: the sort key, if a click on the title sorts. paint: draws a cell in place of its text.
    """

    title: str
    text: Callable[[Row], str]
    width: int = 0
    is_number: bool = False
    order: Callable[[Row], Any] | None = None
    paint: Callable[[QPainter, QRect, Row], None] | None = None
    tip: str = ""


class _Model(QAbstractTableModel):
    def __init__(self, table: "TableView[Any]") -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._table.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> str | None:
        if role not in (Role.DisplayRole, Role.AccessibleTextRole, Role.ToolTipRole):
            return None
        text = self._table.columns[index.column()].text(self._table.rows[index.row()])
        return tip_text(text) if role == Role.ToolTipRole else text

    def headerData(
        self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        if side is Qt.Orientation.Vertical:
            return None
        column = self._table.columns[section]
        if role == Role.TextAlignmentRole:
            return RIGHT if column.is_number else LEFT
        if role == Role.ToolTipRole:
            return tip_text(column.tip)
        return column.title if role == Role.DisplayRole else None


class _Cells(QStyledItemDelegate):
    def __init__(self, table: "TableView[Any]") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, colours = self._table, theme().colours
        column, row = table.columns[index.column()], table.rows[index.row()]
        area = option.rect.adjusted(_CELL_PADDING, 0, -_CELL_PADDING, 0)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, colours.selected if table.hasFocus() else colours.hover)
            if index.column() == 0:
                painter.fillRect(
                    option.rect.adjusted(0, 0, 2 - option.rect.width(), 0), colours.accent
                )
        if column.paint is not None:
            column.paint(painter, area, row)
        else:
            side = RIGHT if column.is_number else LEFT
            paint_text(painter, area, column.text(row), colours.text, side)
        painter.restore()


class TableView(QTableView, Generic[Row]):
    """identity: what tells a row from the others, so that the selection outlives new values."""

    opened = Signal()
    """A double click, or Enter."""
    moved = Signal()
    """The curator changed the selection."""

    def __init__(
        self, name: str, columns: Sequence[TableColumn[Row]], identity: Callable[[Row], object]
    ) -> None:
        super().__init__()
        self.columns, self._identity = columns, identity
        self.rows: list[Row] = []
        self._is_restoring = False
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Cells(self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setCornerWidget(QWidget())
        self.setTabKeyNavigation(False)
        self.setMinimumSize(60, 40)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + GAP)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(any(column.order for column in columns))
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(header.sectionsClickable())
        header.sortIndicatorChanged.connect(self._sort)
        for number, column in enumerate(columns):
            width = column.width * self.fontMetrics().horizontalAdvance("0")
            header.resizeSection(number, width + 2 * _CELL_PADDING)
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(number, modes.Fixed if column.width else modes.Stretch)
        self.doubleClicked.connect(self.opened)

    @property
    def chosen(self) -> list[Row]:
        spans = self.selectionModel().selection().toList()
        return [row for span in spans for row in self.rows[span.top() : span.bottom() + 1]]

    def set_rows(self, rows: Sequence[Row]) -> None:
        """Show other values. The order, the selection and the scroll position stay."""
        kept, header = set(map(self._identity, self.chosen)), self.horizontalHeader()
        scrolled, sorted_by = self.verticalScrollBar().value(), header.sortIndicatorSection()
        self._model.beginResetModel()
        self.rows = list(rows)
        if 0 <= sorted_by < len(self.columns) and (order := self.columns[sorted_by].order):
            descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
            self.rows.sort(key=order, reverse=descending)
        self._model.endResetModel()
        self.choose(kept)
        self.verticalScrollBar().setValue(scrolled)

    def choose(self, identities: set[object]) -> None:
        """Select these rows, without `moved`."""
        marks = [self._identity(row) in identities for row in self.rows]
        turns = [
            at for at, pair in enumerate(pairwise([False, *marks, False])) if pair[0] != pair[1]
        ]
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for first, end in zip(turns[::2], turns[1::2], strict=True):
            selection.select(self._model.index(first, 0), self._model.index(end - 1, 0))
        self._is_restoring = True
        if turns:
            self.selectionModel().setCurrentIndex(self._model.index(turns[0], 0), flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)
        self._is_restoring = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Scroll sideways, rather than squeeze the column that names the rows to nothing."""
        header, modes = self.horizontalHeader(), QHeaderView.ResizeMode
        wide = [number for number, column in enumerate(self.columns) if not column.width]
        room = self.viewport().width() - header.length() + sum(map(header.sectionSize, wide))
        for number in wide:
            is_tight = room < _LEAST_WIDTH * len(wide)
            header.setSectionResizeMode(number, modes.Fixed if is_tight else modes.Stretch)
            if is_tight:
                header.resizeSection(number, _LEAST_WIDTH)
        super().resizeEvent(event)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._is_restoring:
            self.moved.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def _sort(self) -> None:
        self.set_rows(self.rows)
