"""The one queue through which a window's writes pass, in the order in which they were asked for."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from enum import Enum, auto
from typing import Any

from annotool.workspace.jobs import Job


class Writes(Enum):
    """What a job changes."""

    CATALOG = auto()
    FILES = auto()
    """Exports and keywords. They may take minutes, so later decisions do not wait for them."""


class WriteQueue:
    """A write starts when all earlier ones have ended; one to the catalog does not wait for files.

    One thread submits. Any thread may `wait`.
    """

    def __init__(self) -> None:
        self._threads = {target: ThreadPoolExecutor(1, "annotool-writing") for target in Writes}
        self._last_to_catalog: list[Future[None]] = []

    @property
    def catalog_is_free(self) -> bool:
        """Whether a step that the caller saves now, on its own thread, would overtake none."""
        return all(future.done() for future in self._last_to_catalog)

    def submit(self, job: Job[Any], target: Writes) -> None:
        earlier = self._last_to_catalog

        def in_turn() -> None:
            wait(earlier)
            job.run()

        future = self._threads[target].submit(in_turn)
        if target is Writes.CATALOG:
            self._last_to_catalog = [future]

    def wait(self) -> None:
        """Return once the catalog holds what has been submitted. Never call it from such a job."""
        wait(self._last_to_catalog)

    def close(self) -> None:
        """Finish the writes to the catalog, and drop those to files that have not begun."""
        self._threads[Writes.FILES].shutdown(wait=False, cancel_futures=True)
        self._threads[Writes.CATALOG].shutdown()
