"""The rows for the selected photos, held steady while the curator looks at them."""

from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from annotool.arrays import IntArray
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.rows import Section, TagRow, rows_for

_MILLISECONDS_TO_NOTICE = 400
_MILLISECONDS_TO_COME_TO_REST = 100
_MOST_PHOTOS_AT_ONCE = 300


@dataclass(frozen=True, eq=False)
class TagListState:
    """The list at one moment."""

    photos: IntArray = field(default_factory=lambda: np.empty(0, np.int64))
    rows: list[TagRow] = field(default_factory=list)
    cursor: TagRow | None = None
    """The row that a key decides."""

    @property
    def suggestions(self) -> list[TagRow]:
        return [row for row in self.rows if row.section is Section.SUGGESTED]


class TagListModel(QObject):
    """New results change the bars and add rows, but keep the order and the cursor.

    `shown` is what to draw. Keys and clicks act on `seen`, which follows the curator's own steps
    at once, and new results only when there has been time to notice them.
    """

    changed = Signal()

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection)
        self._collection = collection
        self._browsing = browsing
        self.shown = self.seen = TagListState()
        self.is_followed = True
        self._learned_with: object = None
        self._labels: object = None
        self._noticing = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_NOTICE)
        self._noticing.timeout.connect(self._notice)
        self._being_noticed = self.shown
        self._resting = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_COME_TO_REST)
        self._resting.timeout.connect(self._expect_an_answer)
        self.changed.connect(self._resting.start)
        browsing.selection_changed.connect(self._take_selection)
        browsing.shown_changed.connect(self._take_selection)
        browsing.query_changed.connect(self._start_afresh)
        collection.labels_changed.connect(self._take_labels)
        collection.suggestions_changed.connect(self._take_suggestions)
        self._take_selection()

    def point_at(self, row: TagRow) -> None:
        """Put the cursor on a row, and let the other panels follow its tag."""
        self._show(replace(self.shown, cursor=row), noticed=True)
        self._browsing.set_tag(row.tag)

    def step(self, offset: int) -> None:
        rows, cursor = self.shown.rows, self.shown.cursor
        if rows:
            target = 0 if cursor is None else rows.index(cursor) + offset
            self.point_at(rows[min(max(target, 0), len(rows) - 1)])

    def follow(self, is_followed: bool) -> None:
        """Rest while the curator looks elsewhere, and then let go of the order and the cursor."""
        self.is_followed = is_followed
        self._start_afresh()
        self._take_selection()

    def _start_afresh(self) -> None:
        self._show(TagListState(), noticed=True)

    def _take_selection(self) -> None:
        photos = self._browsing.targets
        if not np.array_equal(photos, self.shown.photos):
            self.shown = self.seen = TagListState(photos)
            self._refresh(noticed=True)

    def _take_labels(self) -> None:
        # A decision that moved the selection has been taken in with that.
        if self._labels is not self._collection.labels:
            self._refresh(noticed=True)

    def _take_suggestions(self) -> None:
        learned = self._collection.suggestions.learned
        settings, self._learned_with = self._learned_with, learned and learned.settings
        # Another model is the curator's own wish, so its order is shown.
        self._refresh(noticed=False, keep_order=settings in (None, self._learned_with))

    def _refresh(self, noticed: bool, keep_order: bool = True) -> None:
        if not self.is_followed:
            return
        collection, photos = self._collection, self.shown.photos
        self._labels = collection.labels
        labels, suggestions = collection.labels, collection.suggestions
        kept = [row.tag for row in self.shown.suggestions if keep_order]
        if (sought := self._browsing.query.suggested) is not None and not kept:
            kept = [sought]

        def take(rows: list[TagRow]) -> None:
            if photos is self.shown.photos:
                self._show(TagListState(photos, rows, self._cursor_among(rows)), noticed)

        if len(photos) <= _MOST_PHOTOS_AT_ONCE:
            take(rows_for(photos, labels, suggestions, kept))
        else:
            noticed = False
            self.changed.emit()
            collection.compute(self, lambda _: rows_for(photos, labels, suggestions, kept), take)

    def _cursor_among(self, rows: list[TagRow]) -> TagRow | None:
        """Stay on the same row, or go on to the next one that was in its section."""
        by_key = {row.key: row for row in rows}
        earlier, cursor = self.shown.rows, self.shown.cursor
        if cursor is not None:
            for row in earlier[earlier.index(cursor) :]:
                if row.section is cursor.section and row.key in by_key:
                    return by_key[row.key]
        return next((row for row in rows if row.section is Section.SUGGESTED), None)

    def _show(self, state: TagListState, noticed: bool) -> None:
        self.shown = state
        self._browsing.marked_tag = None if state.cursor is None else state.cursor.tag
        if noticed:
            self.seen = state
            self._noticing.stop()
        elif not self._noticing.isActive():
            self._being_noticed = state
            self._noticing.start()
        self.changed.emit()

    def _expect_an_answer(self) -> None:
        photos, cursor = self.shown.photos, self.shown.cursor
        if len(photos) == 1 and cursor is not None and cursor.section is Section.SUGGESTED:
            self._collection.worker.expect(int(photos[0]), cursor.tag)

    def _notice(self) -> None:
        if self._being_noticed.photos is self.shown.photos:
            self.seen = self._being_noticed
        if self.seen is not self.shown:
            self._being_noticed = self.shown
            self._noticing.start()
