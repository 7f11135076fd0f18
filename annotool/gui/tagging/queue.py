"""The photos whose tags would teach the model most, a batch at a time."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from annotool.arrays import IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.tagger import Tagger
from annotool.progress import Report

_BATCH = 20


class InformativeQueue(QObject):
    """A photo that was skipped, or was seen in a batch, stays out until the next sitting."""

    started = Signal()

    def __init__(self, collection: LiveCollection, browsing: Browsing, tagger: Tagger) -> None:
        super().__init__(collection)
        self._collection = collection
        self._browsing = browsing
        self._tagger = tagger
        self._passed: set[PhotoId] = set()
        self._batch: Picked | None = None
        tagger.reached_end.connect(self._go_on)
        browsing.selection_changed.connect(self._note_current)

    def start(self) -> None:
        workspace, suggestions = self._collection.workspace, self._collection.suggestions
        within = np.ones(len(self._collection.photos), bool)
        within[list(self._passed)] = False

        def choose(_: Report) -> IntArray:
            # Imported here, so that opening the window does not wait for the models.
            from annotool.workspace.curating.reviewing import informative_queue

            return informative_queue(workspace, suggestions, _BATCH, within)

        self._collection.compute(self, choose, self._show)

    def skip(self) -> None:
        self._passed.update(self._browsing.selected.tolist())
        self._tagger.advance()

    @property
    def _is_on_show(self) -> bool:
        return self._batch is not None and self._browsing.picked is self._batch

    def _note_current(self) -> None:
        if self._is_on_show and self._browsing.current is not None:
            self._passed.add(self._browsing.current)

    def _go_on(self) -> None:
        if self._is_on_show:
            self.start()
        else:
            self._collection.noted.emit("That was the last photo.")

    def _show(self, photos: IntArray) -> None:
        if len(photos):
            self._batch = Picked("Most informative photos", photos)
            self._browsing.show(self._browsing.query.cleared(), self._batch)
            self.started.emit()
        else:
            self._collection.noted.emit("Every photo is done, or was skipped in this sitting.")
