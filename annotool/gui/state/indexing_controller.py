"""Indexing and backups, in the background."""

import logging
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from annotool.errors import AnnotoolError
from annotool.gui.state.collection import LiveCollection
from annotool.workspace.indexing.stages import Outcome, index_in_stages
from annotool.workspace.jobs import Job

_MILLISECONDS_TO_THE_FIRST_BACKUP = 60 * 1000
_MILLISECONDS_BETWEEN_BACKUPS = 10 * 60 * 1000


class IndexingController(QObject):
    indexing_changed = Signal(bool)
    scanned = Signal(object)
    """The `Outcome` so far, once all the photos are known. Encoding may take hours more."""
    indexed = Signal(object)
    """The `Outcome` of a run that was not stopped."""

    _scan_ended = Signal(object)

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__(collection)
        self._collection = collection
        self._job: Job[Outcome] | None = None
        self._features: list[Path] = []
        self._wanted_again = False
        self.all_found = False
        """Whether the newest run has read all of the folder."""
        self._scan_ended.connect(self._take_scan, Qt.ConnectionType.QueuedConnection)
        self._backing_up = QTimer(self, interval=_MILLISECONDS_TO_THE_FIRST_BACKUP)
        self._backing_up.timeout.connect(self._slow_down)
        self._backing_up.timeout.connect(self.back_up)
        self._backing_up.start()

    def index(self, features: Sequence[Path] = ()) -> None:
        """Take in what has changed, and these feature files. A run under way starts again."""
        workspace = self._collection.workspace
        self._features += features
        self._wanted_again = self._job is not None
        if self._job is not None:
            self._job.cancel()
            return
        to_add = list(self._features)
        self.all_found = False

        self._job = self._collection.start_job(
            "Indexing",
            lambda report: index_in_stages(workspace, report, to_add, self._scan_ended.emit),
            self._ended,
            otherwise=self._ended,
        )
        self.indexing_changed.emit(True)

    def back_up(self) -> None:
        workspace = self._collection.workspace
        self._collection.compute(self, lambda _: workspace.back_up(), lambda _: None)

    def stop(self) -> None:
        """End with a backup, so that even a short sitting has one."""
        self._backing_up.stop()
        self.blockSignals(True)
        try:
            self._collection.workspace.back_up()
        except AnnotoolError as error:
            logging.getLogger("annotool").warning("%s", error)

    def _slow_down(self) -> None:
        if len(self._collection.labels.decisions):
            self._backing_up.setInterval(_MILLISECONDS_BETWEEN_BACKUPS)

    def _take_scan(self, outcome: Outcome) -> None:
        self.all_found = True
        self.scanned.emit(outcome)

    def _ended(self, outcome: Outcome | None = None) -> None:
        job, self._job = self._job, None
        if self._wanted_again:
            self.index()
            return
        self.indexing_changed.emit(False)
        if outcome is not None:
            self._features.clear()
            self.indexed.emit(outcome)
        elif job is not None and job.failure is None:
            self._collection.noted.emit("Indexing stopped. File › Refresh carries on.")
