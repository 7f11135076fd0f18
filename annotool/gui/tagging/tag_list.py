"""The list of the selected photos' tags, suggestions and rejections."""

from itertools import groupby

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from annotool.gui.tagging.row_painter import Button, buttons, paint_heading, paint_row, remark
from annotool.gui.tagging.rows import Section, TagRow
from annotool.gui.tagging.tag_list_model import TagListModel, TagListState
from annotool.gui.widgets.text import path_text, tip_text


def _lines(state: TagListState) -> list[TagRow | Section]:
    sections = groupby(state.rows, lambda row: row.section)
    return [line for section, rows in sections for line in (section, *rows)]


class TagList(QListWidget):
    """A click leaves the keyboard with the photos. Tab reaches it too."""

    decided = Signal(object, object)
    """A row, and the verdict of the button that was clicked."""

    def __init__(self, list_model: TagListModel) -> None:
        super().__init__()
        self.list_model = list_model
        self.lines: list[TagRow | Section] = []
        self.hovered: tuple[TagRow, Button | None] | None = None
        self.setAccessibleName("Tags and suggestions")
        self.setItemDelegate(_Delegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.setAutoScroll(False)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._cursor: object = None
        list_model.changed.connect(self._fill)
        self._fill()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._at(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() != Qt.MouseButton.LeftButton or (found := self._at(point)) is None:
            return
        row, button = found
        # A row that has only just arrived under the mouse is not what the click was meant for.
        seen = _lines(self.list_model.seen)[self.lines.index(row) :][:1]
        if seen and isinstance(seen[0], TagRow) and seen[0].key == row.key:
            if button is None:
                self.list_model.point_at(row)
            else:
                self.decided.emit(row, button.verdict)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore it: the second click would land on the row that took the first one's place."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list_model.step(-1 if event.key() == Qt.Key.Key_Up else 1)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (found := self._at(event.pos())):
            text = found[1].name if found[1] else _explained(found[0])
            QToolTip.showText(event.globalPos(), tip_text(text), self)
            return True
        return super().viewportEvent(event)

    def _at(self, point: QPoint) -> tuple[TagRow, Button | None] | None:
        index = self.indexAt(point)
        if not index.isValid() or not isinstance(row := self.lines[index.row()], TagRow):
            return None
        places = buttons(row, self.visualRect(index))
        return row, next((button for button, place in places if place.contains(point)), None)

    def _hover(self, found: tuple[TagRow, Button | None] | None) -> None:
        if found != self.hovered:
            self.hovered = found
            self.viewport().update()

    def _fill(self) -> None:
        state = self.list_model.shown
        earlier, self.lines = self.lines, _lines(state)
        while self.count() > len(self.lines):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(self.lines) - self.count()))
        height = self.fontMetrics().height()
        for number, line in enumerate(self.lines):
            if number < len(earlier) and earlier[number] == line:
                continue
            item = self.item(number)
            # Only screen readers get this text; the delegate paints its own.
            item.setText(_explained(line) if isinstance(line, TagRow) else line.value)
            has_bar = isinstance(line, TagRow) and line.section is Section.SUGGESTED
            item.setSizeHint(QSize(0, height + (19 if has_bar else 11)))
        cursor = state.cursor and (id(state.photos), state.cursor.key)
        self.setCurrentRow(-1 if state.cursor is None else self.lines.index(state.cursor))
        if cursor != self._cursor and state.cursor is not None:
            self.scrollToItem(self.item(self.lines.index(state.cursor)))
        self._cursor = cursor
        self.viewport().update()


def _explained(row: TagRow) -> str:
    text = ", ".join(filter(None, [path_text(row.path), remark(row)]))
    if row.unconfirmed:
        return (
            f"{text}. A guess from a bulk accept, so it teaches the model nothing until confirmed."
        )
    if not row.calibrated:
        return f"{text}. This tag has too few labels for its confidence to mean much."
    return f"{text}, rejected" if row.section is Section.REJECTED else text


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: TagList) -> None:
        super().__init__(view)
        self._view = view

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        view = self._view
        line, area = view.lines[index.row()], view.visualRect(index)
        painter.save()
        if isinstance(line, Section):
            paint_heading(painter, area, line)
        else:
            hovered = view.hovered[1] if view.hovered and view.hovered[0].key == line.key else None
            paint_row(painter, area, line, line is view.list_model.shown.cursor, hovered)
        painter.restore()
