"""The window's link to an open collection: every result of every thread arrives here."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from annotool.gui.state.thumbnails import ThumbnailCache
from annotool.progress import Report
from annotool.workspace.jobs import Job, Progress
from annotool.workspace.learning.worker import Worker
from annotool.workspace.workspace import Workspace
from annotool.workspace.write_queue import WriteQueue, Writes

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_MILLISECONDS_BETWEEN_PHOTO_BATCHES = 250
_SECONDS_TO_WAIT_ON_CLOSING = 0.7
_MOST_PAIRS_AT_ONCE = 1000


class LiveCollection(QObject):
    """Call it from the GUI thread only. Widgets read `photos`, `labels` and `suggestions` here.

    These snapshots change only just before the signal that announces them.
    """

    photos_changed = Signal()
    labels_changed = Signal()
    vocabulary_changed = Signal()
    """Comes before `labels_changed` when tags were added, removed or changed."""
    suggestions_changed = Signal()
    noted = Signal(str)
    """Something to tell the curator in passing."""
    failed = Signal(str)
    """Something went wrong, and the curator must see it."""
    write_queued = Signal()
    """A step has been taken that is not saved yet."""

    _catalog_changed = Signal()
    _published = Signal()
    _learning_failed = Signal(str)
    _job_ended = Signal(object)

    def __init__(self, workspace: Workspace, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.worker = Worker(workspace, self._published.emit, self._learning_failed.emit)
        self.photos, self.labels = workspace.catalog.snapshot
        self.suggestions = self.worker.suggestions
        self.writes = WriteQueue()
        self.thumbnails = ThumbnailCache(self, workspace.cache)
        self._targets: dict[Job[Any], Writes | None] = {}
        self._deliveries: dict[Job[Any], Callable[[Job[Any]], None]] = {}
        self._questions: dict[Hashable, list[Job[Any]]] = {}
        self._closed = False
        self._awaits_suggestions = False
        self._batching = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_PHOTO_BATCHES)
        self._batching.timeout.connect(self._take_catalog)
        queued = Qt.ConnectionType.QueuedConnection
        self._catalog_changed.connect(self._take_catalog_soon, queued)
        self._published.connect(self._take_suggestions, queued)
        self._learning_failed.connect(self._take_failure, queued)
        self._job_ended.connect(self._deliver, queued)
        workspace.catalog.listeners.append(self._catalog_changed.emit)
        self.worker.thread.start()

    def write(
        self,
        step: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        size: int = 0,
        then: Callable[[Result], object] | None = None,
        otherwise: Callable[[], object] | None = None,
    ) -> bool:
        """Save a step that touches about `size` photo-tag pairs. Return False if it failed at once.

        A small step is saved and shown before this returns. A large one, and any that follows it,
        waits its turn in the queue. Either way, `then` gets its result once that is on show, and
        `otherwise` is called if it fails.
        """
        if size > _MOST_PAIRS_AT_ONCE or not self.writes.catalog_is_free:
            self.start_job("Saving", lambda _: step(*arguments), then, Writes.CATALOG, otherwise)
            self.write_queued.emit()
            return True
        job = Job("Saving", lambda _: step(*arguments), lambda _: None)
        job.run()
        self._conclude(job, then, otherwise)
        if job.failure is not None:
            self.failed.emit(job.failure)
        return job.succeeded

    def start_job(
        self,
        title: str,
        work: Callable[[Report], Result],
        then: Callable[[Result], object] | None = None,
        writes: Writes | None = None,
        otherwise: Callable[[], object] | None = None,
    ) -> Job[Result]:
        """Do long work in the background, with progress and cancel.

        then: gets its result. otherwise: is called if it fails or is stopped.
        writes: what it changes. Such a job takes its turn in the queue, and closing waits for it.
        """

        def deliver(job: Job[Result]) -> None:
            del self._targets[job]
            self._awaits_suggestions |= writes is Writes.CATALOG and bool(len(self.photos))
            self._conclude(job, then, otherwise)

        job = Job(title, work, self._announce_end)
        self._targets[job], self._deliveries[job] = writes, deliver
        if writes is None:
            job.thread.start()
        else:
            self.writes.submit(job, writes)
        return job

    def compute(
        self, topic: Hashable, work: Callable[[Report], Result], then: Callable[[Result], object]
    ) -> None:
        """Compute something to show, in the background. Only a topic's newest answer arrives.

        If the topic is a widget, none arrives once that has been deleted.
        """
        line = self._questions.setdefault(topic, [])

        def deliver(job: Job[Result]) -> None:
            line.remove(job)
            if line:
                line[0].thread.start()
            elif job.succeeded and isValid(topic):
                then(job.result)

        for outdated in line[1:]:
            del self._deliveries[outdated]
        job = Job("Updating the window", work, self._announce_end)
        self._deliveries[job] = deliver
        line[1:] = [job]
        if line[0] is job:
            job.thread.start()
        else:
            line[0].cancel()

    @property
    def writing(self) -> list[Job[Any]]:
        """The writes that closing must wait for: all whose end the curator has not been told."""
        return [
            job
            for job, target in self._targets.items()
            if target is Writes.CATALOG or (target is Writes.FILES and not job.meter.cancelled)
        ]

    @property
    def jobs(self) -> list[Job[Any]]:
        """The running jobs that the curator should see."""
        return list(self._targets)

    @property
    def activity(self) -> list[Progress]:
        """What is running now: the jobs, then the fit. Look at it on a timer."""
        meters = [*(job.meter for job in self.jobs), self.worker.meter]
        running = [meter.progress for meter in meters if meter is not None]
        # After an import the update has no meter, and takes as long as there are tags.
        self._awaits_suggestions &= not self.suggestions_are_current
        return running or [Progress("Updating the suggestions")] * self._awaits_suggestions

    @property
    def suggestions_are_current(self) -> bool:
        """Whether the model has taken in every decision on show."""
        learned = self.suggestions.learned
        return learned is not None and learned.labels is self.labels

    @property
    def settled(self) -> bool:
        """Whether all background work has ended and its results have been announced."""
        return (
            not self._deliveries
            and self.worker.settled
            and self.suggestions is self.worker.suggestions
            and self.labels is self.workspace.labels
        )

    def change_model(self, step: Callable[[*Arguments], object], *arguments: *Arguments) -> bool:
        """Save a change to the settings or views of the model, and learn with it now."""
        return self.write(step, *arguments, then=lambda _: self.worker.refit())

    def cancel(self) -> None:
        """Stop the jobs and the fit at their next block."""
        self.worker.cancel()
        self._awaits_suggestions = False
        for job in self.jobs:
            job.cancel()

    def close(self) -> None:
        """Stop all work and close the catalog. No result is announced afterwards."""
        if self._closed:
            return
        self._closed = True
        self.worker.stop()
        for job in self._deliveries:
            job.cancel()
        self.writes.close()
        self.workspace.catalog.listeners.clear()
        deadline = time.monotonic() + _SECONDS_TO_WAIT_ON_CLOSING
        for thread in (self.worker.thread, *(job.thread for job in self._deliveries)):
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))
        self.workspace.close()

    def _conclude(
        self,
        job: Job[Result],
        then: Callable[[Result], object] | None,
        otherwise: Callable[[], object] | None,
    ) -> None:
        self._take_catalog()
        if job.succeeded and then is not None:
            then(job.result)
        elif not job.succeeded and otherwise is not None:
            otherwise()

    def _take_catalog_soon(self) -> None:
        if not self._batching.isActive():
            self._batching.start()

    def _take_catalog(self) -> None:
        if self._closed:
            return
        photos, labels = self.workspace.catalog.snapshot
        earlier_photos, earlier_labels = self.photos, self.labels
        self.photos, self.labels = photos, labels
        if labels.vocabulary is not earlier_labels.vocabulary:
            self.vocabulary_changed.emit()
        if photos is not earlier_photos:
            self.photos_changed.emit()
        if labels is not earlier_labels:
            self.labels_changed.emit()

    def _take_suggestions(self) -> None:
        if not self._closed and self.suggestions is not (newest := self.worker.suggestions):
            # The model may know photos and tags that have not been announced yet.
            self._take_catalog()
            self.suggestions = newest
            self.suggestions_changed.emit()

    def _take_failure(self, failure: str) -> None:
        self._awaits_suggestions = False
        self.failed.emit(failure)

    def _announce_end(self, job: Job[Any]) -> None:
        """Called on the job's thread, which may outlive the window and its signals."""
        if not self._closed:
            self._job_ended.emit(job)

    def _deliver(self, job: Job[Any]) -> None:
        if not self._closed:
            self._deliveries.pop(job)(job)
            if job.failure is not None:
                self.failed.emit(job.failure)
