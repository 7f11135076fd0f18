"""The history, one sitting at a time."""

import json
from dataclasses import dataclass

from annotool.arrays import IntArray
from annotool.catalog.database import Database
from annotool.catalog.history import Action

_IN_FORCE = """FROM actions WHERE state = 'applied'
               AND (?1 IS NULL OR id IN (SELECT value FROM json_each(?1)))"""


@dataclass(frozen=True)
class Sitting:
    """All that was done between opening the collection and closing it."""

    id: int
    started: float
    steps: int


def read_sittings(database: Database, among: IntArray | None = None) -> list[Sitting]:
    """Return the sittings with actions in force, newest first. `among` limits the actions."""
    query = f"SELECT sitting, min(time), count(*) {_IN_FORCE} GROUP BY sitting ORDER BY 2 DESC"
    return [Sitting(*row) for row in database.rows(query, [_as_json(among)])]


def read_steps(database: Database, sitting: int, among: IntArray | None = None) -> list[Action]:
    """Return one sitting's actions in force, newest first."""
    query = f"""SELECT id, sitting, time, title, size, author {_IN_FORCE}
                AND sitting = ?2 ORDER BY id DESC"""
    return [Action(*row) for row in database.rows(query, [_as_json(among), sitting])]


def _as_json(ids: IntArray | None) -> str | None:
    return None if ids is None else json.dumps(ids.tolist())


def read_authors(database: Database) -> list[str]:
    """Return the names of those whose actions are in force."""
    query = (
        "SELECT DISTINCT author FROM actions WHERE state = 'applied' AND author != '' ORDER BY 1"
    )
    return [author for (author,) in database.rows(query)]


def read_actions_by(database: Database, author: str) -> list[int]:
    return [i for (i,) in database.rows("SELECT id FROM actions WHERE author = ?", [author])]
