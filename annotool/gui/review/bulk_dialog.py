"""Accepting all the photos of a tag above a confidence, after a spot check."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSlider, QStackedLayout, QWidget

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.close_up import CloseUp
from annotool.gui.review.wall import Wall, WallGroup
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import named
from annotool.gui.widgets.painting import percent
from annotool.gui.widgets.text import Label, isolated
from annotool.terms import Verdict
from annotool.workspace.curating.finishing import range_text
from annotool.workspace.curating.page_marks import Marks
from annotool.workspace.curating.review_pages import SPOT_CHECK_SIZE, ReviewPage, spot_check
from annotool.workspace.curating.review_progress import mistakes
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.wording import counted

_STEPS = (90, 80, 70, 60)
_ADVICE = (
    "The rest become guesses. They count as tags, but look different, teach the model nothing, and "
    "can be reviewed later or left out of an export."
)


class BulkDialog(Dialog):
    """It keeps to the suggestions that it opened with, whatever the model learns meanwhile."""

    def __init__(
        self,
        parent: QWidget,
        collection: LiveCollection,
        browsing: Browsing,
        tag: TagId,
        within: BoolArray,
    ) -> None:
        self._workspace, self._suggestions = collection.workspace, collection.suggestions
        labels, allowed = reachable(self._workspace, within)
        self._tag, self._confidences = tag, self._suggestions.column(tag, labels)
        self._undecided = np.flatnonzero(allowed & (labels.column(tag) == Verdict.UNKNOWN))
        self._name = isolated(labels.vocabulary[tag].name)
        self.photos: IntArray = self._undecided[:0]
        self.check = spot_check(self._workspace, self._suggestions, tag, self.photos)

        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Lowest confidence, in percent")
        self.slider.setRange(50, 99)
        self._lowest = Label()
        self.wall = Wall(collection, "Spot check")
        self.close_up = CloseUp(self.wall, browsing)
        self._pages = QStackedLayout()
        self.summary = Label(role="heading", wrap=True)
        content = column(
            row(Label(f"Accept “{self._name}” from a confidence of"), self.slider, self._lowest),
            self._pages,
            self.summary,
            Label(_ADVICE, "muted", wrap=True),
        )
        content.setStretch(1, 1)
        super().__init__(parent, "Accept in bulk", content, accept="Accept")
        for page in (self.wall, self.close_up):
            self._pages.addWidget(page)
        self.resize(parent.window().size() * 0.88)

        self._drawing = QTimer(self, singleShot=True, interval=150)
        self._drawing.timeout.connect(self._draw)
        self.slider.valueChanged.connect(self._choose)
        self.wall.marks_changed.connect(self._count)
        self.wall.activated.connect(self.accept_button.click)
        self.wall.look_requested.connect(lambda: self._show(self.close_up))
        self.wall.menu_requested.connect(lambda: self._show(self.close_up))
        self.close_up.left.connect(lambda: self._show(self.wall))
        for page in (self.wall, self.close_up):
            page.installEventFilter(self)
        # The highest line that leaves more to accept than to check.
        above = {step: np.sum(self._confidences[self._undecided] >= step / 100) for step in _STEPS}
        self.slider.setValue(max(_STEPS, key=lambda step: min(above[step], 2 * SPOT_CHECK_SIZE)))
        self._choose()
        self._draw()
        self.wall.setFocus()

    def result_to_save(self) -> tuple[IntArray, FloatArray, ReviewPage, Marks]:
        return self.photos, self._confidences[self.photos], self.check, self.wall.marks

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_E:
            self._show(self.close_up if watched is self.wall else self.wall)
            return True
        if is_press and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_H:
            self.close_up.browsing.switch_where()
            self._crop()
            return True
        return False

    def _show(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        page.setFocus()

    def _crop(self) -> None:
        self.wall.crop_to([self._tag] * len(self.wall.photos) * self.close_up.browsing.shows_where)

    def _choose(self) -> None:
        lowest = self.slider.value()
        self._lowest.setText(f"{lowest}%")
        self.photos = self._undecided[self._confidences[self._undecided] >= lowest / 100]
        self._drawing.start()
        self.wall.clear()

    def _draw(self) -> None:
        self._drawing.stop()
        check = self.check = spot_check(self._workspace, self._suggestions, self._tag, self.photos)
        heading = f"Spot check: {len(check)} of the {len(self.photos):,}, drawn at random"
        group = WallGroup(
            len(check), True, heading, f"Click any that is not “{self._name}”. E enlarges, H crops"
        )
        captions = [
            percent(each, self._suggestions.by_tag[self._tag].calibrated)
            for each in check.confidences
        ]
        self.wall.put_up(check.photos, captions, Marks.of(np.ones(len(check), bool)), [group])
        self._crop()

    def _count(self) -> None:
        marks, photos = self.wall.marks, self.photos
        # Another line would need another sample, and the marks made so far would be lost.
        self.slider.setEnabled(not marks.by_hand.any())
        self.accept_button.setEnabled(self.wall.is_seen)
        if not len(self.wall.photos):
            self.summary.setText(counted(len(photos), "photo") if len(photos) else "No photos")
            return
        rest = photos[~np.isin(photos, self.check.photos)]
        answers = self.check[marks.decided], marks.yes[marks.decided]
        wrong = range_text(mistakes(self._confidences[rest], *answers).range)
        outcome = f"With {marks.no.sum()} of these {marks.decided.sum()} wrong"
        self.summary.setText(
            f"{outcome}, expect {wrong} wrong among the other {len(rest):,}."
            if len(rest)
            else "These are all of them."
        )
        self.accept_button.setText(f"Accept {counted(len(rest) + int(marks.yes.sum()), 'photo')}")
