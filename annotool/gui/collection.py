"""The window's link to an open collection: every result of every thread arrives here."""

import time
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from annotool.errors import AnnotoolError
from annotool.progress import Report
from annotool.workspace.jobs import Job, Progress
from annotool.workspace.learning.worker import Worker
from annotool.workspace.workspace import Workspace

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MILLISECONDS_BETWEEN_PHOTO_BATCHES = 250
_SECONDS_TO_WAIT_ON_CLOSING = 0.7


class Collection(QObject):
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
        self.jobs: list[Job[Any]] = []
        """The running jobs that the curator should see."""
        self.writing: list[Job[Any]] = []
        """Those of them that closing must wait for, unless they were stopped."""
        self._deliveries: dict[Job[Any], Callable[[Job[Any]], None]] = {}
        self._questions: dict[Hashable, list[Job[Any]]] = {}
        self._closed = False
        self._batching = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_PHOTO_BATCHES)
        self._batching.timeout.connect(self._take_catalog)
        queued = Qt.ConnectionType.QueuedConnection
        self._catalog_changed.connect(self._take_catalog_soon, queued)
        self._published.connect(self._take_suggestions, queued)
        self._learning_failed.connect(self.failed, queued)
        self._job_ended.connect(self._deliver, queued)
        workspace.catalog.listeners.append(self._catalog_changed.emit)
        self.worker.thread.start()

    def change(
        self,
        action: Callable[Arguments, object],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> bool:
        """Run a quick change to the catalog now, and show it. Return whether it was saved."""
        try:
            action(*args, **kwargs)
        except AnnotoolError as error:
            self.failed.emit(str(error))
            return False
        self._take_catalog()
        return True

    def run(
        self,
        title: str,
        work: Callable[[Report], Result],
        then: Callable[[Result], object] | None = None,
    ) -> Job[Result]:
        """Do long work in the background, with progress and cancel; `then` gets its result."""

        def deliver(job: Job[Result]) -> None:
            self.jobs.remove(job)
            self.writing = [other for other in self.writing if other is not job]
            self._take_catalog()
            if job.succeeded and then is not None:
                then(job.result)

        job = Job(title, work, self._announce_end)
        self.jobs.append(job)
        self._deliveries[job] = deliver
        job.thread.start()
        return job

    def write(
        self, title: str, work: Callable[[Report], Result], then: Callable[[Result], object]
    ) -> None:
        """Like `run`, for work that the curator would take to be done after closing the window."""
        self.writing.append(self.run(title, work, then))

    def ask(
        self, topic: Hashable, work: Callable[[Report], Result], then: Callable[[Result], object]
    ) -> None:
        """Compute something to show, in the background. Only a topic's newest answer arrives."""
        line = self._questions.setdefault(topic, [])

        def deliver(job: Job[Result]) -> None:
            line.remove(job)
            if line:
                line[0].thread.start()
            elif job.succeeded:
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
    def activity(self) -> list[Progress]:
        """What is running now: the jobs, then the fit. Look at it on a timer."""
        meters = [*(job.meter for job in self.jobs), self.worker.meter]
        return [meter.progress for meter in meters if meter is not None]

    @property
    def settled(self) -> bool:
        """Whether all background work has ended and its results have been announced."""
        return (
            not self._deliveries
            and self.worker.settled
            and self.suggestions is self.worker.suggestions
            and self.labels is self.workspace.labels
        )

    def cancel(self) -> None:
        """Stop the jobs and the fit at their next block."""
        self.worker.cancel()
        self.writing.clear()
        for job in self.jobs:
            job.cancel()

    def close(self) -> None:
        """Stop all work and close the catalog. No result is announced afterwards."""
        if self._closed:
            return
        self._closed = True
        self.worker.stop()
        self.workspace.catalog.listeners.clear()
        for job in self._deliveries:
            job.cancel()
        deadline = time.monotonic() + _SECONDS_TO_WAIT_ON_CLOSING
        for thread in (self.worker.thread, *(job.thread for job in self._deliveries)):
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))
        self.workspace.close()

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

    def _announce_end(self, job: Job[Any]) -> None:
        """Called on the job's thread, which may outlive the window and its signals."""
        if not self._closed:
            self._job_ended.emit(job)

    def _deliver(self, job: Job[Any]) -> None:
        if not self._closed:
            self._deliveries.pop(job)(job)
            if job.failure is not None:
                self.failed.emit(job.failure)
