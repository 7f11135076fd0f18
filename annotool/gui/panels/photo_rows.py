"""Named rows of thumbnails, each with a figure under it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QResizeEvent

from annotool.arrays import IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import CENTRE, paint_text
from annotool.gui.widgets.theme import TIGHT, theme
from annotool.gui.widgets.thumbnail import paint_thumbnail

_CELL_WIDTH = 62
_PICTURE_HEIGHT = 48


@dataclass(frozen=True, eq=False)
class PhotoRow:
    name: str
    note: str
    photos: IntArray
    captions: list[str]


class PhotoRows(TableView[PhotoRow]):
    """Opening a thumbnail goes to its photo, and opening a name shows the row in the grid."""

    def __init__(
        self, collection: LiveCollection, browsing: Browsing, name: str, most: int, name_width: int
    ) -> None:
        photos = [
            TableColumn(
                "", partial(self._describe, place), 1, paint=partial(self._paint_photo, place)
            )
            for place in range(most)
        ]
        names = TableColumn("", _heading, name_width, paint=_paint_name)
        super().__init__(name, [names, *photos], lambda row: row)
        self._collection, self._browsing = collection, browsing
        self._thumbnails = collection.thumbnails
        self.horizontalHeader().hide()
        self.setSelectionBehavior(self.SelectionBehavior.SelectItems)
        height = _PICTURE_HEIGHT + self.fontMetrics().height() + TIGHT
        self.verticalHeader().setDefaultSectionSize(height)
        self._thumbnails.loaded.connect(self.viewport().update)
        self.opened.connect(self._open)

    def show_rows(self, rows: list[PhotoRow]) -> None:
        if list(map(self._on_show, rows)) == list(map(self._on_show, self.rows)):
            self.rows = rows  # Only figures changed, so the cursor stays.
            self.viewport().update()
            return
        self.set_rows(rows)
        longest = max((len(row.photos) for row in rows), default=0)
        for column in range(1, len(self.columns)):
            self.setColumnHidden(column, column > longest)
        # An export also shows the rows that are scrolled away.
        for row in rows[::-1]:
            for photo in self._on_show(row):
                self._thumbnails.pixmap(
                    self._collection.photos.key(photo), _CELL_WIDTH * self.devicePixelRatioF()
                )

    @property
    def current_photo(self) -> PhotoId | None:
        index = self.currentIndex()
        photos = self._on_show(self.rows[index.row()]) if index.isValid() else []
        return photos[index.column() - 1] if 0 < index.column() <= len(photos) else None

    def _on_show(self, row: PhotoRow) -> list[PhotoId]:
        photos: list[PhotoId] = row.photos[: len(self.columns) - 1].tolist()
        return photos

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Share out the width among whole thumbnails."""
        room = self.viewport().width() - self.columnWidth(0)
        count = int(np.clip(room // _CELL_WIDTH, 1, len(self.columns) - 1))
        width = np.clip(room / count, _CELL_WIDTH, 1.4 * _CELL_WIDTH)
        for column in range(1, len(self.columns)):
            self.setColumnWidth(column, int(column * width) - int((column - 1) * width))
        super().resizeEvent(event)

    def _describe(self, place: int, row: PhotoRow) -> str:
        if place >= len(row.photos):
            return ""
        return f"{self._collection.workspace.name(row.photos[place])}: {row.captions[place]}"

    def _paint_photo(self, place: int, painter: QPainter, area: QRect, row: PhotoRow) -> None:
        if place < len(row.photos):
            area = area.adjusted(-TIGHT, TIGHT, TIGHT, 0)
            picture = QRect(area.left(), area.top(), area.width(), _PICTURE_HEIGHT)
            paint_thumbnail(painter, picture, self._collection, int(row.photos[place]))
            area.setTop(picture.bottom())
            paint_text(painter, area, row.captions[place], theme().colours.muted, CENTRE)

    def _open(self) -> None:
        index = self.currentIndex()
        if not index.isValid():
            return
        row, place = self.rows[index.row()], index.column() - 1
        if place < 0:
            self._browsing.show_photos(f"{self.accessibleName()}: {row.name}", row.photos)
        elif place < len(row.photos):
            self._browsing.reveal(int(row.photos[place]))


def _heading(row: PhotoRow) -> str:
    return f"{row.name}, {row.note}"


def _paint_name(painter: QPainter, area: QRect, row: PhotoRow) -> None:
    colours, height = theme().colours, painter.fontMetrics().height()
    line = QRect(
        area.left(), area.top() + TIGHT + _PICTURE_HEIGHT // 2 - height, area.width(), height
    )
    paint_text(painter, line, row.name, colours.text)
    paint_text(painter, line.translated(0, height), row.note, colours.muted)
