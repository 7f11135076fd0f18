"""The actions of two catalogs: which are new here, and which were undone or redone there."""

import time
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any
from uuid import uuid4

from annotool.catalog.database import insert
from annotool.catalog.merging.tables import read_tables
from annotool.pacing import paced

_NEVER = -1
"""The `state_changed` of an action whose merge was undone: it is as if never heard of."""
_TICK = 1e-6
HEARD_OF = f"uid NOT NULL AND state_changed != {_NEVER}"


@dataclass(frozen=True)
class _State:
    id: int
    state: str
    changed: float

    @property
    def is_applied(self) -> bool:
        return self.state == "applied"


def _states(connection: Connection, condition: str = "uid NOT NULL") -> dict[str, _State]:
    query = f"SELECT uid, id, state, state_changed FROM actions WHERE {condition}"
    return {uid: _State(*rest) for uid, *rest in paced(connection.execute(query))}


def has_news(here: Connection, there: Connection) -> bool:
    """Tell whether a merge would put any action in force, or take one back."""
    ours = _states(here)
    return any(
        _is_reversed(ours[uid], theirs) if uid in ours else theirs.is_applied
        for uid, theirs in _states(there, HEARD_OF).items()
    )


def take_later_times(here: Connection, there: Connection) -> None:
    """Where both sides have undone, or redone, an action, note the later time for a third copy."""
    ours = _states(here, HEARD_OF)
    here.executemany(
        "UPDATE actions SET state_changed = ? WHERE id = ?",
        [
            (theirs.changed, ours[uid].id)
            for uid, theirs in _states(there, "uid NOT NULL AND state_changed > 0").items()
            if uid in ours and ours[uid].is_applied == theirs.is_applied
            if theirs.changed > ours[uid].changed
        ],
    )


def _is_reversed(ours: _State, theirs: _State) -> bool:
    return theirs.is_applied != ours.is_applied and theirs.changed > ours.changed


class ActionUnion:
    """Adds the other catalog's actions, without their rows, as effects of the action `merge`.

    That action has no uid: it stays in this catalog, and undoing it reverses its effects.
    """

    def __init__(self, here: Connection, there: Connection, merge: int) -> None:
        self._here, self.merge = here, merge
        self._table = read_tables(here)["actions"]
        self.ids: dict[int, int] = {}
        """The id here of each action there."""
        self.copied: set[int] = set()
        """The ids there of the actions whose rows are still to be copied."""
        self.arrived: set[int] = set()
        """The actions that this merge puts in force."""
        self.withdrawn: set[int] = set()
        ours, theirs = _states(here), _states(there, HEARD_OF)
        self.unshared = {
            own.id
            for uid, own in ours.items()
            if own.is_applied and not (uid in theirs and theirs[uid].is_applied)
        }
        """The actions that were in force here, and not there."""
        sittings = self._sittings(there)
        columns = self._table.columns
        query = f"SELECT {', '.join(columns)} FROM actions WHERE {HEARD_OF} ORDER BY id"
        for row in paced(there.execute(query)):
            values = dict(zip(columns, row, strict=True))
            own, other = ours.get(values["uid"]), theirs[values["uid"]]
            if own is None:
                own = self._add(values | {"sitting": sittings[values["sitting"]]})
                self.copied.add(other.id)
            self.ids[other.id] = own.id
            if own.changed == _NEVER or _is_reversed(own, other):
                self._set_state(own, other.is_applied, other.changed)
        self.unshared -= self.withdrawn

        (latest,) = here.execute("SELECT max(clock) FROM actions").fetchone()
        clock = max(time.time(), latest + _TICK)
        here.execute(
            "UPDATE actions SET uid = NULL, clock = ? WHERE id = ?", (clock + _TICK, merge)
        )
        self.repair = self.derive(merge, uuid4().hex, title="Reconcile two copies", clock=clock)
        """The action for what the union calls for. Unlike `merge`, it travels to other copies."""

    def derive(self, origin: int, uid: str, **changes: object) -> int:
        """Put an action like `origin` in force under this uid, and return its id."""
        query = "SELECT id, state, state_changed FROM actions WHERE uid = ?"
        if found := self._here.execute(query, [uid]).fetchone():
            own = _State(*found)
        else:
            (row,) = self._table.rows(self._here, f"id = {origin}")
            own = self._add(
                dict(zip(self._table.content, row, strict=True)) | changes | {"uid": uid}
            )
        if not own.is_applied:
            self._set_state(own, True, max(0, own.changed + _TICK))
        return own.id

    def are_apart(self, action: int, other: int) -> bool:
        """Tell whether `other` was taken without knowing of `action`, until this merge."""
        sides = {(each in self.arrived, each in self.unshared) for each in (action, other)}
        return other == self.repair or sides == {(True, False), (False, True)}

    def drop_repair(self) -> None:
        self._here.execute("DELETE FROM merge_effects WHERE target = ?", [self.repair])
        self._here.execute("DELETE FROM actions WHERE id = ?", [self.repair])

    def follow(self, new: dict[int, int]) -> None:
        """Take in that actions have new ids."""
        self.merge, self.repair = (new.get(i, i) for i in (self.merge, self.repair))
        self.arrived, self.unshared = (
            {new.get(i, i) for i in ids} for ids in (self.arrived, self.unshared)
        )
        self.ids = {there: new.get(i, i) for there, i in self.ids.items()}

    def _sittings(self, there: Connection) -> dict[int, int]:
        ours = dict(self._here.execute("SELECT started, id FROM sittings"))
        return {
            sitting: ours.get(started)
            or insert(self._here, "INSERT INTO sittings (started) VALUES (?)", [started])
            for sitting, started in there.execute("SELECT id, started FROM sittings")
        }

    def _add(self, values: dict[str, Any]) -> _State:
        values |= {"state": "abandoned", "state_changed": _NEVER, "merged_by": self.merge}
        columns = self._table.content
        statement = (
            f"INSERT INTO actions ({', '.join(columns)}) VALUES (?{', ?' * (len(columns) - 1)})"
        )
        return _State(
            insert(self._here, statement, [values[c] for c in columns]), "abandoned", _NEVER
        )

    def _set_state(self, own: _State, applied: bool, changed: float) -> None:
        state = "applied" if applied else "abandoned"
        self._here.execute(
            "INSERT INTO merge_effects VALUES (?, ?, ?, ?, ?, ?)",
            (self.merge, own.id, own.state, own.changed, state, changed),
        )
        self._here.execute(
            "UPDATE actions SET state = ?, state_changed = ? WHERE id = ?", (state, changed, own.id)
        )
        if applied != own.is_applied:
            (self.arrived if applied else self.withdrawn).add(own.id)
