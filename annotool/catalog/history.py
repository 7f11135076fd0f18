"""The list of actions, and stepping through it."""

import time
from dataclasses import dataclass, replace
from sqlite3 import Connection
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import IntArray
from annotool.catalog import log
from annotool.catalog.database import insert
from annotool.catalog.edit import Edit
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import CLEARED, Ledger
from annotool.catalog.shown_pages import read_pages
from annotool.catalog.vocabulary import Vocabulary
from annotool.errors import AnnotoolError
from annotool.terms import Source, name_key


@dataclass(frozen=True)
class Action:
    id: int
    sitting: int
    time: float
    title: str
    size: int
    """How many photos it touched."""
    author: str = ""


_SELECT = "SELECT id, sitting, time, title, size, author FROM actions WHERE"
_TAGS_OF_ACTION = "SELECT tag FROM tag_versions WHERE action = ?"


def applied_actions(connection: Connection) -> list[Action]:
    """Return the actions in force, newest first."""
    rows = connection.execute(f"{_SELECT} state = 'applied' ORDER BY id DESC")
    return [Action(*row) for row in rows]


def imported_tags(connection: Connection) -> list[int]:
    """Return the tags that an import in force has made or described."""
    imports = "SELECT id FROM actions WHERE state = 'applied' AND title LIKE 'Import %'"
    query = f"SELECT DISTINCT tag FROM tag_versions WHERE action IN ({imports}) ORDER BY tag"
    return [tag for (tag,) in connection.execute(query)]


def next_to_undo(connection: Connection) -> Action | None:
    """What a merge brought is undone with the merge."""
    own = "undoable = 1 AND +merged_by IS NULL"
    return _first(connection, f"state = 'applied' AND {own} ORDER BY id DESC")


def next_to_redo(connection: Connection) -> Action | None:
    return _first(connection, "state = 'undone' ORDER BY id")


def _first(connection: Connection, selection: str) -> Action | None:
    row = connection.execute(f"{_SELECT} {selection} LIMIT 1").fetchone()
    return None if row is None else Action(*row)


def begin_sitting(connection: Connection) -> int:
    return insert(connection, "INSERT INTO sittings VALUES (NULL, ?)", [time.time()])


def begin_action(
    connection: Connection,
    sitting: int,
    title: str,
    undoable: bool,
    author: str,
) -> int:
    """Append an action that has no rows yet, and return its id."""
    if undoable:
        connection.execute("UPDATE actions SET state = 'abandoned' WHERE state = 'undone'")
    title, now = title.encode(errors="replace").decode(), time.time()
    (latest,) = connection.execute(
        "SELECT clock FROM actions ORDER BY id DESC LIMIT 1"
    ).fetchone() or (0,)
    return insert(
        connection,
        """INSERT INTO actions (sitting, time, title, undoable, author, uid, clock, state)
           VALUES (?, ?, ?, ?, ?, ?, ?, 'applied')""",
        (sitting, now, title, undoable, author, uuid4().hex, max(now, latest + 1e-6)),
    )


def record(
    connection: Connection,
    edit: Edit,
    sitting: int,
    title: str,
    undoable: bool,
    author: str,
) -> Labels:
    """Append the edit as a new action, and return the labels after it."""
    action = begin_action(connection, sitting, title, undoable, author)
    connection.execute("UPDATE actions SET size = ? WHERE id = ?", (edit.save(action), action))
    pages = edit.before.pages + read_pages(connection, f"action = {action}")
    labels = replace(edit.result(action), pages=pages)
    if not undoable:
        _take_over_tags(connection, labels, action)
    return labels


def _take_over_tags(connection: Connection, labels: Labels, action: int) -> None:
    """Make this action the maker of the tags that it uses, so that no undo takes them away."""
    used = set(labels.decisions[labels.decisions.actions == action].tags.tolist())
    used.update(tag for (tag,) in connection.execute(_TAGS_OF_ACTION, (action,)))
    lineages = {
        part for tag in used & set(labels.vocabulary) for part in labels.vocabulary.lineage(tag)
    }
    connection.executemany(
        """UPDATE tag_versions SET action = ?
           WHERE id = (SELECT min(id) FROM tag_versions WHERE tag = ?)""",
        [(action, tag) for tag in lineages],
    )


def is_merge(connection: Connection, action: Action) -> bool:
    return bool(connection.execute(f"{_SELECT} id = ? AND uid IS NULL", [action.id]).fetchone())


def _step_merge(connection: Connection, labels: Labels, action: Action, state: str) -> Labels:
    side = "after" if state == "applied" else "before"
    effects = connection.execute(
        f"SELECT state_{side}, changed_{side}, target FROM merge_effects WHERE merge = ?",
        [action.id],
    ).fetchall()
    connection.executemany("UPDATE actions SET state = ?, state_changed = ? WHERE id = ?", effects)
    _set_state(connection, labels.vocabulary, action, state)
    return log.read_labels(connection, labels.photo_count)


def undo(connection: Connection, labels: Labels, action: Action) -> Labels:
    if is_merge(connection, action):
        return _step_merge(connection, labels, action, "undone")
    return replace(
        labels,
        vocabulary=_set_state(connection, labels.vocabulary, action, "undone"),
        decisions=labels.decisions.without(action.id),
        done_marks=labels.done_marks.without(action.id),
        pages=tuple(page for page in labels.pages if page.action != action.id),
        box_log=labels.box_log.without(action.id),
    )


def redo(connection: Connection, labels: Labels, action: Action) -> Labels:
    if is_merge(connection, action):
        return _step_merge(connection, labels, action, "applied")
    vocabulary = _set_state(connection, labels.vocabulary, action, "applied")
    if connection.execute(f"{_SELECT} state = 'applied' AND id > ?", (action.id,)).fetchone():
        # Keywords were read since the undo, so the action's entries are not the newest.
        return log.read_labels(connection, labels.photo_count)
    return log.with_rows(
        connection, replace(labels, vocabulary=vocabulary), f"action = {action.id}"
    )


def _set_state(
    connection: Connection, before: Vocabulary, action: Action, state: str
) -> Vocabulary:
    connection.execute(
        "UPDATE actions SET state = ?, state_changed = max(?, state_changed + 1e-6) WHERE id = ?",
        (state, time.time(), action.id),
    )
    if is_merge(connection, action):
        touched, tags = set(before), log.read_tags(connection)
    elif touched := {tag for (tag,) in connection.execute(_TAGS_OF_ACTION, (action.id,))}:
        condition = f"tag IN (SELECT tag FROM tag_versions WHERE action = {action.id})"
        tags = log.read_tags(connection, condition)
    else:
        return before
    gone = {tag for tag in touched - {tag.id for tag in tags} if tag in before}
    after = before.updated(tags, [before[tag] for tag in gone])
    rivals = {before.index.named(tag.parent, tag.name) for tag in tags} - touched - {None}
    names = {(t.parent, name_key(t.name)) for t in tags if t.parent is None or t.parent in after}
    if rivals or len(names) < len(tags) or any(map(after.children, gone)):
        raise AnnotoolError(
            f"The step “{action.title}” clashes with tags that were read from files since then."
        )
    return after


def revert(edit: Edit, actions: ArrayLike) -> None:
    """Put back what these actions replaced, wherever nothing newer has replaced them in turn."""
    labels = edit.before
    undone, values, sources = _replaced_by(labels.decisions, actions)
    alive = np.isin(undone.tags, labels.vocabulary.ids)
    edit.decide(undone.photos[alive], undone.tags[alive], values[alive], sources[alive])
    marks, scopes, _ = _replaced_by(labels.done_marks, actions)
    edit.unmark_done(marks.photos)
    for scope in np.unique(scopes[scopes != CLEARED]).tolist():
        edit.mark_done(marks.photos[scopes == scope], list(labels.scopes[scope]))
    now, then = set(labels.box_log.in_force()), set(labels.box_log.without(actions).in_force())
    for box in sorted(now ^ then):
        (edit.erase if box in now else edit.draw)(box)


def _replaced_by(ledger: Ledger, actions: ArrayLike) -> tuple[Ledger, IntArray, IntArray]:
    """Return the actions' entries that are in force, and the values and sources before them."""
    chosen = np.isin(ledger.actions, actions)
    own = ledger[chosen & ledger.is_latest()]
    others = ledger[~chosen]
    places = others.find(own.keys)
    return (
        own,
        np.append(others.values, [CLEARED])[places],
        np.append(others.sources, [Source.TYPED])[places],
    )
