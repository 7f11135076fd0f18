"""Reading and appending the rows that hang on actions."""

import json
from collections.abc import Iterable
from dataclasses import astuple, replace
from itertools import chain, repeat
from sqlite3 import Connection

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import Ledger
from annotool.catalog.vocabulary import Tag, TagId, Vocabulary

_APPLIED = "action IN (SELECT id FROM actions WHERE state = 'applied')"
_TAG_COLUMNS = "tag, parent, name, synonyms, description, suggested, private, exclusive, category"


def read_labels(connection: Connection, photo_count: int) -> Labels:
    """Return the labels that all applied actions add up to."""
    return with_rows(connection, Labels(photo_count, Vocabulary(read_tags(connection))), _APPLIED)


def with_rows(connection: Connection, labels: Labels, condition: str) -> Labels:
    """Return `labels` with the decisions and done marks that meet an SQL condition appended."""
    decisions = _ledger(connection, "photo, tag, verdict, source", "decisions", condition)
    marks = _ledger(connection, "photo, 0, coalesce(scope, -1), 0", "done_marks", condition)
    scopes = dict(labels.scopes)
    for scope in set(np.unique(marks.values[marks.values >= 0]).tolist()) - set(scopes):
        (tags,) = connection.execute("SELECT tags FROM scopes WHERE id = ?", (scope,)).fetchone()
        scopes[scope] = frozenset(json.loads(tags))
    return replace(
        labels,
        decisions=labels.decisions.joined(decisions),
        done_marks=labels.done_marks.joined(marks),
        scopes=scopes,
    )


def _ledger(connection: Connection, columns: str, table: str, condition: str) -> Ledger:
    rows = connection.execute(
        f"SELECT {columns}, action FROM {table} WHERE {condition} ORDER BY action"
    )
    return Ledger.of(*np.fromiter(chain.from_iterable(rows), np.int32).reshape(-1, 5).T)


def read_tags(connection: Connection) -> list[Tag]:
    rows = connection.execute(
        f"""SELECT {_TAG_COLUMNS} FROM tag_versions WHERE NOT deleted
            AND id IN (SELECT max(id) FROM tag_versions WHERE {_APPLIED} GROUP BY tag)"""
    )
    return [
        Tag(tag, parent, name, tuple(json.loads(synonyms)), description, *map(bool, switches))
        for tag, parent, name, synonyms, description, *switches in rows
    ]


def append_tags(connection: Connection, action: int, tags: Iterable[Tag], deleted: bool) -> None:
    rows = [(*row[:3], json.dumps(row[3]), *row[4:]) for row in map(astuple, tags)]
    connection.executemany(
        f"INSERT INTO tag_versions (action, deleted, {_TAG_COLUMNS}) VALUES (?{', ?' * 10})",
        [(action, deleted, *row) for row in rows],
    )


def append_decisions(connection: Connection, decisions: Ledger, confidences: FloatArray) -> None:
    columns = decisions.actions, decisions.photos, decisions.tags, decisions.values
    connection.executemany(
        "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?)",
        zip(*(c.tolist() for c in (*columns, decisions.sources, confidences)), strict=True),
    )


def append_done_marks(connection: Connection, action: int, marks: Ledger) -> None:
    connection.executemany(
        "INSERT INTO done_marks VALUES (?, ?, nullif(?, -1))",
        zip(repeat(action), marks.photos.tolist(), marks.values.tolist()),
    )


def scope_id(connection: Connection, tags: frozenset[TagId]) -> int:
    """Return the id of the scope with just these tags, which is added if it is new."""
    text = json.dumps(sorted(tags))
    connection.execute("INSERT OR IGNORE INTO scopes (tags) VALUES (?)", (text,))
    scope: int = connection.execute("SELECT id FROM scopes WHERE tags = ?", (text,)).fetchone()[0]
    return scope
