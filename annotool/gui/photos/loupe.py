"""The current photo, with its path and date."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from annotool.gui.photos.pointing import PointingView
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, column, icon_button, row
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import MARGIN, TIGHT
from annotool.media.capture import camera_time
from annotool.media.formats import VIDEO_FRAMES, Medium


class Loupe(QWidget):
    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self._photo = browsing.current
        self.view = PointingView(collection, browsing)
        self.path, self.date, self.place = Label(), Label(role="muted"), Label(role="muted")
        self.path.elide = Qt.TextElideMode.ElideMiddle
        self.frame = Label(role="muted")
        earlier = icon_button("skip-previous", "Previous frame (,)", lambda: self.step_frame(-1))
        later = icon_button("skip-next", "Next frame (.)", lambda: self.step_frame(1))
        self._frames = QWidget()
        self._frames.setLayout(row(earlier, self.frame, later, gap=0))
        self._zoom = icon_button("magnify-plus-outline", "Zoom to 100% (Z)", self.view.toggle_zoom)
        self._zoom.setCheckable(True)
        where = icon_button(
            "crosshairs",
            "Show where the tag is seen (H). Drag a box to point",
            browsing.switch_where,
        )
        where.setCheckable(True)
        browsing.where_changed.connect(where.setChecked)
        back = icon_button("chevron-left", "Previous photo (Left)", lambda: browsing.step(-1))
        on = icon_button("chevron-right", "Next photo (Right)", lambda: browsing.step(1))
        for each in (earlier, later, where, self._zoom, back, on):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        steps = row(back, self.place, on, gap=0)
        facts = row(
            self.path,
            self.date,
            STRETCH,
            self._frames,
            row(where, self._zoom, gap=0),
            steps,
            gap=MARGIN,
        )
        facts.setContentsMargins(MARGIN, TIGHT, TIGHT, TIGHT)
        self.setLayout(column(self.view, facts, gap=0))
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusProxy(self.view)
        self.view.zoom_changed.connect(self._describe)
        browsing.selection_changed.connect(self._describe)
        browsing.shown_changed.connect(self._describe)
        collection.photos_changed.connect(self._describe)
        self._describe()

    def step_frame(self, offset: int) -> None:
        if not self._frames.isHidden():
            self.view.frame = (self.view.frame + offset) % VIDEO_FRAMES
            self._describe()

    def _describe(self) -> None:
        browsing, photos = self._browsing, self._collection.photos
        if browsing.current != self._photo:
            self._photo, self.view.frame = browsing.current, 0
        self.view.update()
        if (photo := browsing.current) is None:
            return
        self.path.setText(self._collection.workspace.name(photo))
        self.view.setAccessibleDescription(self.path.text())
        self.date.setText(_date_text(float(photos.taken[photo])))
        self.place.setText(f"{(browsing.position or 0) + 1:,} of {len(browsing.shown):,}")
        self.frame.setText(f"Frame {self.view.frame + 1} of {VIDEO_FRAMES}")
        self._frames.setVisible(photos.kinds[photo] == Medium.VIDEO.value)
        self._zoom.setChecked(self.view.zoomed)


def _date_text(taken: float) -> str:
    if math.isnan(taken):
        return ""
    moment = camera_time(taken)
    return f"{moment.day} {moment:%b %Y, %H:%M}"
