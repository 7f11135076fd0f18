"""Holding the window open until what the curator asked it to write has been written."""

from collections.abc import Callable

from PySide6.QtCore import QTimer

from annotool.gui.collection import Collection
from annotool.gui.look.controls import button
from annotool.gui.look.empty_state import Symbol
from annotool.gui.window.banners import Banner, Banners

_MILLISECONDS_BETWEEN_LOOKS = 100


class Leaving(Banner):
    """Calls `leave` when the writing ends, unless it is dismissed or a warning comes first."""

    def __init__(
        self, collection: Collection, banners: Banners, leave: Callable[[], object]
    ) -> None:
        self.stop = button("Stop and close", self._close_now)
        text = f"{collection.writing[0].title}… The window closes when that is done."
        super().__init__(Symbol("content-save-outline", 18, "accent"), text, self.stop)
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
            self._close_now()

    def _close_now(self) -> None:
        self.withdraw()
        self._collection.cancel()
        self._leave()
