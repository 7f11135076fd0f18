"""One action while it is being put together."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from sqlite3 import Connection
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import distinct
from annotool.catalog import log
from annotool.catalog.boxes import TaggedBox, regions_in_files
from annotool.catalog.draft import VocabularyDraft
from annotool.catalog.labels import Labels, as_ids
from annotool.catalog.ledger import CLEARED, Ledger, pair_keys
from annotool.catalog.tag_set import TagSet
from annotool.catalog.vocabulary import TagId
from annotool.terms import Box, Source, TagPath

_DECISION = np.dtype(
    [("photo", "i4"), ("tag", "i4"), ("verdict", "i1"), ("source", "i1"), ("confidence", "f8")]
)


class Edit:
    """Collects the changes of one undo step. `Catalog.action` makes it and saves it."""

    def __init__(self, connection: Connection, before: Labels) -> None:
        self.before = before
        """The labels as they were when the action began."""
        self.tags = VocabularyDraft(
            before.vocabulary, lambda: log.new_tag_id(connection, uuid4().hex)
        )
        self.merged_tags: dict[TagId, TagId] = {}
        """Where each tag went that was deleted by merging it into another."""
        self._connection = connection
        self._decisions = [np.empty(0, _DECISION)]
        self._done_scopes = before.done_scopes.copy()
        self._scopes = dict(before.scopes)
        self._rows: dict[str, list[Mapping[str, Any]]] = {}

    def tag(self, path: TagPath) -> TagId:
        """Return the tag that the path means, which is made if it is new."""
        return self.tags.find_or_add(path)

    def decide(
        self,
        photos: ArrayLike,
        tags: ArrayLike,
        verdicts: ArrayLike,
        sources: Source | ArrayLike,
        confidences: ArrayLike = np.nan,
    ) -> None:
        """Record verdicts; UNKNOWN clears. The arguments broadcast, and a pair's last one counts.

        confidences: what the curator was shown, or NaN.
        """
        columns = np.broadcast_arrays(photos, tags, verdicts, sources, confidences)
        rows = np.rec.fromarrays([column.ravel() for column in columns], dtype=_DECISION)
        for tag in np.unique(rows["tag"]).tolist():
            self.tags[tag]  # Refuses a tag that was deleted while the curator looked at it.
        self._decisions.append(rows)

    def mark_done(self, photos: ArrayLike, tags: ArrayLike | None = None) -> None:
        """Mark photos done for these tags, or for all that exist, on top of any earlier mark."""
        photos = as_ids(photos)
        added = self.tags.vocabulary.ids if tags is None else as_ids(tags)
        earlier = self._done_scopes[photos]
        for scope in np.unique(earlier).tolist():
            covered = TagSet.of(np.append(added, self._scopes[scope].ids if scope >= 0 else added))
            wider = log.scope_id(self._connection, covered)
            self._scopes[wider] = covered
            self._done_scopes[photos[earlier == scope]] = wider

    def unmark_done(self, photos: ArrayLike) -> None:
        self._done_scopes[as_ids(photos)] = CLEARED

    def draw(self, box: TaggedBox, region: str = "") -> None:
        """Record a box. It counts while its photo has the tag. region: its name in a file."""
        self.append("boxes", [box.row(True, region)])

    def erase(self, box: TaggedBox, region: str = "") -> None:
        self.append("boxes", [box.row(False, region)])

    def regions_in_files(self, photo: int) -> dict[tuple[str, Box], TaggedBox]:
        return regions_in_files(self._connection, photo, log.APPLIED)

    def append(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows, as plain values by column, to another table that hangs on actions."""
        self._rows.setdefault(table, []).extend(rows)

    @property
    def is_empty(self) -> bool:
        return not (
            any(map(len, self._decisions))
            or any(self._rows.values())
            or (self._done_scopes != self.before.done_scopes).any()
            or self.tags.changed()
            or self.tags.deleted()
        )

    def result(self, action: int = np.iinfo(np.int32).max) -> Labels:
        """Return the labels as they will be if the action ends here."""
        return replace(
            self.before,
            vocabulary=self.tags.vocabulary,
            decisions=self.before.decisions.joined(self._ledger(action)),
            done_marks=self.before.done_marks.joined(self._done_marks(action)),
            scopes=self._scopes,
            box_log=self.before.box_log.joined(
                (*list(row.values())[:-1], action) for row in self._rows.get("boxes", ())
            ),
        )

    def save(self, action: int) -> int:
        """Append the changes to the log, and return the number of photos that they touch."""
        decisions, marks = self._ledger(action), self._done_marks(action)
        log.append_tags(self._connection, action, self.tags.changed(), deleted=False)
        log.append_tags(self._connection, action, self.tags.deleted(), deleted=True)
        log.note_merged_tags(self._connection, action, self.merged_tags)
        log.append_decisions(self._connection, decisions, self._decisions[0]["confidence"])
        log.append_done_marks(self._connection, action, marks)
        others = []
        for table, rows in self._rows.items():
            log.append_rows(self._connection, table, action, rows)
            others += [row["photo"] for row in rows if row.get("photo") is not None]
        return len(distinct(decisions.photos, marks.photos, as_ids(others)))

    def _ledger(self, action: int) -> Ledger:
        """Reduce the decisions to one sorted block with each pair's last, and return that."""
        rows = np.concatenate(self._decisions)[::-1]
        rows = rows[np.unique(pair_keys(rows["photo"], rows["tag"]), return_index=True)[1]]
        self._decisions = [rows]
        return Ledger.of(rows["photo"], rows["tag"], rows["verdict"], rows["source"], action)

    def _done_marks(self, action: int) -> Ledger:
        photos = np.flatnonzero(self._done_scopes != self.before.done_scopes)
        return Ledger.of(photos, 0, self._done_scopes[photos], 0, action)
