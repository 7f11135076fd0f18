"""Long work on a thread of its own, with progress and cancel."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from annotool.errors import AnnotoolError, Cancelled
from annotool.progress import Report

_log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int = 0
    """0 when it is not known."""
    rate: float = 0.0
    """Units a second since the stage began; 0 until that is known."""

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.rate if self.rate and self.total else None


class Meter:
    """A `Report` that other threads can read and cancel."""

    def __init__(self, stage: str) -> None:
        self.progress = Progress(stage)
        self.cancelled = False
        self._stage_began = time.monotonic(), 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled
        now = time.monotonic()
        if stage != self.progress.stage or done < self.progress.done:
            self._stage_began = now, done
        began, done_then = self._stage_began
        rate = (done - done_then) / (now - began) if now - began > 1 else 0.0
        self.progress = Progress(stage, done, total, rate)


def explain_failure(title: str, error: Exception) -> str:
    """Return one sentence for the user. What was not foreseen also goes to the log."""
    if isinstance(error, AnnotoolError):
        return str(error)
    _log.error("%s failed.", title, exc_info=error)
    return f"{title} failed: {error or type(error).__name__}"


class Job(Generic[Result]):
    """Does `work` on the thread that runs it, and then calls `ended` there, however it went."""

    result: Result
    """Set if the job has `succeeded`."""

    def __init__(
        self, title: str, work: Callable[[Report], Result], ended: Callable[["Job[Result]"], None]
    ) -> None:
        self.title = title
        self.meter = Meter(title)
        self.succeeded = False
        self.failure: str | None = None
        self.thread = threading.Thread(target=self.run, name="annotool-job", daemon=True)
        self._work, self._ended = work, ended

    def cancel(self) -> None:
        """Stop the work at its next report. Work that makes none runs to its end."""
        self.meter.cancelled = True

    def run(self) -> None:
        try:
            self.result = self._work(self.meter)
            self.succeeded = True
        except Cancelled:
            pass
        except Exception as error:  # noqa: BLE001  It is shown to the user, and logged.
            self.failure = explain_failure(self.title, error)
        self._ended(self)
