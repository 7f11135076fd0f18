"""One photo of a wall, large."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen

from annotool.gui.review.wall import MARK_ICONS, MARKING_KEYS, Wall
from annotool.gui.state.browsing import Browsing
from annotool.gui.widgets.boxed_picture_view import BoxedPictureView
from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.painting import BADGE_HEIGHT, paint_badge
from annotool.gui.widgets.theme import MARGIN, theme
from annotool.terms import Verdict


class CloseUp(BoxedPictureView):
    """Follows the wall's cursor, and hands it the keys that mark."""

    def __init__(self, wall: Wall, browsing: Browsing) -> None:
        super().__init__(wall.collection, wall, browsing)
        self._wall = wall
        self.setAccessibleName("Close look")
        wall.marks_changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        wall = self._wall
        if (at := wall.position) is None:
            return
        icon_name = MARK_ICONS[Verdict(wall.marks.verdicts[at])]
        facts = f"{wall.facts(at)} · {at + 1} of {len(wall.photos)}"
        with QPainter(self) as painter:
            if wall.marks.yes[at]:
                painter.setPen(QPen(QColor(theme().colours.yes), MARGIN))
                painter.drawRect(self.rect())
            corner = QPoint(MARGIN, self.height() - MARGIN - BADGE_HEIGHT)
            paint_badge(painter, corner, icon_name, facts)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in MARKING_KEYS:
            self._wall.keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Z and not event.modifiers():
            self.toggle_zoom()
        elif not (event.isAutoRepeat() and event.key() in ENTER):
            super().keyPressEvent(event)
            self.update()
