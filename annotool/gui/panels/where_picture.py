"""A photo with the place where a tag is seen in it."""

from PySide6.QtCore import QRect, QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from annotool.catalog.photos import PhotoId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.boxes import paint_box, shade_around
from annotool.gui.widgets.text import bold, paint_text, smaller
from annotool.gui.widgets.theme import TIGHT, theme
from annotool.gui.widgets.thumbnail import paint_thumbnail
from annotool.terms import Box


class WherePicture(QWidget):
    """It is hidden while no place is known."""

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__()
        self._collection = collection
        self.place: tuple[PhotoId, Box] | None = None
        self.setAccessibleName("Where it is seen")
        self.setMinimumSize(QSize(90, 70))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        collection.thumbnails.loaded.connect(self.update)

    def show_place(self, photo: PhotoId, box: Box | None) -> None:
        self.place = None if box is None else (photo, box)
        self.setVisible(box is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.place is None:
            return
        photo, box = self.place
        with QPainter(self) as painter:
            painter.setFont(bold(smaller(self.font())))
            title = QRect(0, 0, self.width(), painter.fontMetrics().height())
            paint_text(painter, title, self.accessibleName(), theme().colours.text)
            area = self.rect().adjusted(0, title.height() + TIGHT, 0, 0)
            area.setHeight(min(area.height(), area.width()))
            picture = QRectF(paint_thumbnail(painter, area, self._collection, photo))
            shade_around(painter, picture, box)
            paint_box(painter, picture, box, guessed=True)
