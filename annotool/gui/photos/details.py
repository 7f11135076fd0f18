"""What the files say of the current photo, read-only."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QFrame, QScrollArea

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.controls import holder
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import GAP, MARGIN
from annotool.workspace.details import describe_photo

_HEIGHT = 170
_MILLISECONDS_BEFORE_LOOKING = 100
"""So that the photo and its suggestions are drawn first."""


def install(state: WindowState, frame: Frame) -> None:
    panel = DetailsPanel(state.collection, state.browsing)
    frame.docks.add_side("Details", panel, Qt.DockWidgetArea.RightDockWidgetArea, with_photos=True)


class DetailsPanel(QScrollArea):
    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(widgetResizable=True)
        self._collection, self._browsing = collection, browsing
        self.shown: dict[str, str] = {}
        self.setAccessibleName("What the file says")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._waiting = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_LOOKING)
        self._waiting.timeout.connect(self._look_up)
        browsing.inspected_changed.connect(self._waiting.start)
        collection.photos_changed.connect(self._waiting.start)
        self._fill({})

    def showEvent(self, event: QShowEvent) -> None:
        self._look_up()

    def sizeHint(self) -> QSize:
        return QSize(290, _HEIGHT)

    def _look_up(self) -> None:
        """In the background, as the catalog may be busy with a large write."""
        if not self.isVisible():
            return
        photo, workspace = self._browsing.inspected[0], self._collection.workspace
        self._collection.compute(
            self, lambda _: {} if photo is None else describe_photo(workspace, photo), self._take
        )

    def _take(self, details: dict[str, str]) -> None:
        if details != self.shown:
            self._fill(details)

    def _fill(self, details: dict[str, str]) -> None:
        self.shown, form = details, QFormLayout()
        form.setContentsMargins(MARGIN, GAP, MARGIN, GAP)
        form.setHorizontalSpacing(GAP)
        form.setVerticalSpacing(2)
        for name, text in details.items():
            heading, value = Label(name.capitalize(), "muted"), Label(text, wrap=True)
            heading.setMinimumWidth(heading.sizeHint().width())
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            value.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            form.addRow(heading, value)
        if not details:
            form.addRow(Label("Select a photo to see what its file says.", "muted", wrap=True))
        self.setWidget(holder(form))
