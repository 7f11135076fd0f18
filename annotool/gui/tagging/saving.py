"""Saving the curator's steps in the order in which they were taken."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from annotool.gui.collection import Collection

_MOST_PAIRS_AT_ONCE = 1000


class Saving:
    """A small step is saved at once. A large one, and any that follow it, in the background."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._thread = ThreadPoolExecutor(1, "annotool-saving")
        self._last: Future[object] | None = None

    def save(self, pairs: int, step: Callable[[], object]) -> bool:
        """Take a step that touches about so many pairs. Return False if it failed at once."""
        if pairs <= _MOST_PAIRS_AT_ONCE and (self._last is None or self._last.done()):
            return self._collection.change(step)
        saved = self._last = self._thread.submit(step)
        self._collection.run("Saving", lambda _: saved.result())
        return True

    def finish(self) -> None:
        """Wait until every step is on disk."""
        self._thread.shutdown()
