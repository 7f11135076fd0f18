"""Holding the window open until what the curator asked it to write has been written."""

from collections.abc import Callable

from PySide6.QtCore import QTimer

from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.banners import Banner, Banners
from annotool.gui.widgets.controls import button

_MILLISECONDS_BETWEEN_LOOKS = 100


class ClosingBanner(Banner):
    """Calls `leave` when the writing ends, unless it is dismissed or a warning comes first.

    Stopping ends exports and imports early. The curator's own steps are saved all the same.
    """

    def __init__(
        self, collection: LiveCollection, banners: Banners, leave: Callable[[], object]
    ) -> None:
        self.stop = button("Stop and close", collection.cancel)
        text = f"{collection.writing[0].title}… The window closes when that is done."
        super().__init__("content-save-outline", text, self.stop)
        self._leave = leave
        self._collection = collection
        self._looking = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._looking.timeout.connect(self._close_if_written)
        self._looking.start()
        banners.warned.connect(self.withdraw)

    def withdraw(self) -> None:
        self._looking.stop()
        super().withdraw()

    def _close_if_written(self) -> None:
        if not self._collection.writing:
            self.withdraw()
            self._leave()
