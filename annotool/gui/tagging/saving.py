"""Saving the curator's steps in the order in which they were taken."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from PySide6.QtCore import QObject, Signal

from annotool.gui.collection import Collection

_MOST_PAIRS_AT_ONCE = 1000


class Saving(QObject):
    """A small step is saved at once. A large one, and any that follow it, in the background."""

    deferred = Signal()
    """A step has been taken that is not saved yet."""

    def __init__(self, collection: Collection) -> None:
        super().__init__(collection)
        self._collection = collection
        self._thread = ThreadPoolExecutor(1, "annotool-saving")
        self._last: Future[object] | None = None

    def save(self, pairs: int, step: Callable[[], object]) -> bool:
        """Take a step that touches about so many pairs. Return False if it failed at once."""
        if pairs <= _MOST_PAIRS_AT_ONCE and (self._last is None or self._last.done()):
            return self._collection.change(step)
        saved = self._last = self._thread.submit(step)
        self._collection.run("Saving", lambda _: saved.result())
        self.deferred.emit()
        return True

    def wait(self) -> None:
        """Return once the steps taken so far are saved. Any thread may call this."""
        if (last := self._last) is not None:
            wait([last])

    def finish(self) -> None:
        """Wait until every step is on disk."""
        self._thread.shutdown()
