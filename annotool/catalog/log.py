"""Reading and appending the rows that hang on actions."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain, repeat
from sqlite3 import Connection
from typing import Any

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.boxes import read_boxes
from annotool.catalog.database import insert
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import Ledger
from annotool.catalog.shown_pages import read_pages
from annotool.catalog.tag_set import TagSet
from annotool.catalog.vocabulary import Tag, TagId, Vocabulary

APPLIED = "action IN (SELECT id FROM actions WHERE state = 'applied')"
"""The SQL condition for the rows that count."""
_SET_ASIDE = f"""EXISTS (SELECT 1 FROM set_aside WHERE {APPLIED} AND target = decisions.action
    AND photo = decisions.photo AND tag = decisions.tag)"""
# Each field of `Tag` is the column of that name. One that holds a tuple is stored as JSON.
_TAG_FIELDS = fields(Tag)
TAG_COLUMNS = ", ".join(["tag", *(field.name for field in _TAG_FIELDS[1:])])
_READERS: dict[type, Any] = {bool: bool, tuple: lambda text: tuple(json.loads(text))}
_FIELD_READERS = [_READERS.get(type(field.default)) for field in _TAG_FIELDS]


def read_labels(connection: Connection, photo_count: int) -> Labels:
    """Return the labels that all applied actions add up to."""
    return with_rows(connection, Labels(photo_count, Vocabulary(read_tags(connection))), APPLIED)


def with_rows(connection: Connection, labels: Labels, condition: str) -> Labels:
    """Return `labels` with the decisions, marks and boxes that meet an SQL condition added."""
    counting = f"{condition} AND NOT {_SET_ASIDE}" if _has_set_aside(connection) else condition
    decisions = _ledger(connection, "photo, tag, verdict, source", "decisions", counting)
    marks = _ledger(connection, "photo, 0, coalesce(scope, -1), 0", "done_marks", condition)
    scopes = dict(labels.scopes)
    for scope in set(np.unique(marks.values[marks.values >= 0]).tolist()) - set(scopes):
        (tags,) = connection.execute("SELECT tags FROM scopes WHERE id = ?", (scope,)).fetchone()
        scopes[scope] = TagSet.from_json(tags)
    return replace(
        labels,
        decisions=labels.decisions.joined(decisions),
        done_marks=labels.done_marks.joined(marks),
        scopes=scopes,
        pages=labels.pages + read_pages(connection, condition),
        box_log=read_boxes(connection, labels.box_log, condition),
    )


def _has_set_aside(connection: Connection) -> bool:
    return connection.execute("SELECT 1 FROM set_aside").fetchone() is not None


def _ledger(connection: Connection, columns: str, table: str, condition: str) -> Ledger:
    rows = connection.execute(
        f"SELECT {columns}, action FROM {table} WHERE {condition} ORDER BY action"
    )
    return Ledger.of(*np.fromiter(chain.from_iterable(rows), np.int32).reshape(-1, 5).T)


def read_tags(connection: Connection, condition: str = "TRUE") -> list[Tag]:
    rows = connection.execute(
        f"""SELECT {TAG_COLUMNS} FROM tag_versions WHERE NOT deleted AND id IN
            (SELECT max(id) FROM tag_versions WHERE {condition} AND {APPLIED} GROUP BY tag)"""
    )
    return list(map(as_tag, rows))


def as_tag(row: Sequence[Any]) -> Tag:
    """Return the tag in a row of `TAG_COLUMNS`."""
    cells = zip(_FIELD_READERS, row, strict=True)
    return Tag(*(read(cell) if read else cell for read, cell in cells))


def append_tags(connection: Connection, action: int, tags: Iterable[Tag], deleted: bool) -> None:
    marks = ", ?" * len(_TAG_FIELDS)
    connection.executemany(
        f"INSERT INTO tag_versions (action, deleted, {TAG_COLUMNS}) VALUES (?, ?{marks})",
        [
            (
                action,
                deleted,
                *(json.dumps(v) if isinstance(v, tuple) else v for v in vars(tag).values()),
            )
            for tag in tags
        ],
    )


def note_merged_tags(connection: Connection, action: int, merged: Mapping[TagId, TagId]) -> None:
    connection.executemany(
        "UPDATE tag_versions SET merged_into = ? WHERE tag = ? AND action = ?",
        [(into, tag, action) for tag, into in merged.items()],
    )


def append_rows(
    connection: Connection, table: str, action: int, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Append rows that all have the same columns."""
    if rows:
        columns = list(rows[0])
        connection.executemany(
            f"INSERT INTO {table} (action, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})",
            [(action, *(row[column] for column in columns)) for row in rows],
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


def new_tag_id(connection: Connection, uid: str) -> TagId:
    """Return the id of a new tag, which has no version yet."""
    query = "INSERT INTO tags (id, uid) SELECT coalesce(max(id) + 1, 0), ? FROM tags"
    return insert(connection, query, [uid])


def scope_id(connection: Connection, tags: TagSet) -> int:
    """Return the id of the scope with just these tags, which is added if it is new."""
    text = tags.as_json()
    connection.execute("INSERT OR IGNORE INTO scopes (tags) VALUES (?)", (text,))
    scope: int = connection.execute("SELECT id FROM scopes WHERE tags = ?", (text,)).fetchone()[0]
    return scope
