"""What files newly say against the curator, kept until that is settled."""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from annotool.catalog.database import Database
from annotool.catalog.edit import Edit
from annotool.catalog.log import APPLIED
from annotool.catalog.vocabulary import TagId
from annotool.terms import TagPath, Verdict, path_key


class Claim(NamedTuple):
    """One place of one file gained a keyword (`verdict` is yes), or lost it."""

    photo: int
    file: int
    place: int
    keyword: TagPath
    tag: TagId | None
    """None if the keyword is no tag."""
    verdict: Verdict


class StoredClaim(NamedTuple):
    id: int
    noticed: float
    claim: Claim


def spelling(keyword: TagPath) -> str:
    """Return what all spellings of a keyword are stored under."""
    return json.dumps(path_key(keyword))


def withdraw(database: Database, keywords: Iterable[tuple[int, int, TagPath]]) -> None:
    """Forget what was claimed of each (file, place, keyword), as the file now says otherwise."""
    with database.writing() as connection:
        if database.value("SELECT 1 FROM pending_changes LIMIT 1"):
            connection.executemany(
                "DELETE FROM pending_changes WHERE file = ? AND place = ? AND spelling = ?",
                [(file, place, spelling(keyword)) for file, place, keyword in keywords],
            )


def note(database: Database, claims: Iterable[Claim]) -> None:
    now = time.time()
    rows = [(*c[:3], json.dumps(c.keyword), *c[4:], spelling(c.keyword), now) for c in claims]
    with database.writing() as connection:
        connection.executemany(
            """REPLACE INTO pending_changes (photo, file, place, keyword, tag, verdict, spelling,
                                             noticed) VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
            rows,
        )


def settle(edit: Edit, claims: Iterable[StoredClaim]) -> None:
    edit.append("settlements", [{"file": each.claim.file, "change": each.id} for each in claims])


def unsettled(database: Database) -> list[StoredClaim]:
    """Return the claims that no action has settled, of present files that show the same photo."""
    rows = database.rows(
        f"""SELECT p.id, noticed, p.photo, file, place, keyword, tag, verdict
            FROM pending_changes p JOIN files f ON f.id = file AND f.photo = p.photo
            WHERE NOT f.missing AND p.id NOT IN (SELECT change FROM settlements WHERE {APPLIED})"""
    )
    keywords = {text: tuple(json.loads(text)) for text in {row[5] for row in rows}}
    return [
        StoredClaim(id_, noticed, Claim(photo, file, place, keywords[text], tag, Verdict(verdict)))
        for id_, noticed, photo, file, place, text, tag, verdict in rows
    ]


def curators_actions(database: Database, since: float) -> dict[int, float]:
    """Return the time of each action after `since` that was no scan."""
    return dict(database.rows("SELECT id, time FROM actions WHERE undoable AND time > ?", [since]))


def scans(database: Database) -> list[int]:
    """Return the actions that read keywords."""
    return [row[0] for row in database.rows("SELECT id FROM actions WHERE NOT undoable")]
