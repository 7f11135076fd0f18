"""Rotating copies of a catalog, kept away from the photos."""

import json
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeAlias

from annotool.atomic import replacing
from annotool.catalog import schema
from annotool.errors import AnnotoolError

_NEWEST_KEPT = 5
_DAYS_KEPT = 10
_SAMPLE = 32
_STAMP = "%Y%m%d-%H%M%S-%f"
_PATTERN = "[0-9]*.sqlite"

# These read every format. An action's time is the same in all copies, which its id is not.
_APPLIED = "action IN (SELECT id FROM actions WHERE state = 'applied')"
_LIVE_TAGS = f"""SELECT tag FROM tag_versions WHERE NOT deleted
    AND id IN (SELECT max(id) FROM tag_versions WHERE {_APPLIED} GROUP BY tag)"""
_COUNTS = f"""SELECT
    (SELECT count(DISTINCT photo) FROM files WHERE NOT missing),
    (SELECT count(*) FROM ({_LIVE_TAGS})),
    count(*),
    count(nullif(action IN (SELECT id FROM actions WHERE title = 'Read keywords'), 1)),
    (SELECT count(*) FROM (SELECT scope, max(action) FROM done_marks
        WHERE {_APPLIED} GROUP BY photo) WHERE scope NOT NULL),
    (SELECT started FROM sittings ORDER BY id LIMIT 1),
    (SELECT max(time) FROM actions)
    FROM (SELECT verdict, max(action) AS action FROM decisions
        WHERE {_APPLIED} AND tag IN ({_LIVE_TAGS}) GROUP BY photo, tag) WHERE verdict >= 0"""
_STATE = """SELECT count(*), max(time), total(id * (state = 'applied')),
    (SELECT count(*) FROM photos), (SELECT group_concat(value) FROM settings) FROM actions"""


Sample: TypeAlias = list[tuple[str, int, str]]
"""The path, size and fingerprint of some of a catalog's files."""


def _now() -> str:
    return datetime.now(UTC).strftime(_STAMP)


@dataclass(frozen=True)
class Backup:
    """A copy of a catalog that was found sound, and what it holds."""

    path: Path
    photos: int
    tags: int
    decisions: int
    own: int
    """The decisions that were not read from files."""
    done: int
    origin: float | None
    """When the catalog's first sitting began, which its copies have in common."""
    last_action: float | None
    state: str
    """Changes with every step, undo, new photo and setting."""
    sample: Sample
    catalog: str = ""
    """The catalog that it was taken of, if that is known."""

    @property
    def taken(self) -> datetime:
        return datetime.strptime(self.path.stem, _STAMP).replace(tzinfo=UTC).astimezone()

    @property
    def folder(self) -> str:
        """Where the collection, or its library, was."""
        library = Path(self.catalog).parent
        return str(library.parent if library.name.startswith(".") else library) * bool(self.catalog)

    @property
    def fullness(self) -> tuple[int, int, int]:
        return self.own + self.done, self.decisions, self.tags

    def __str__(self) -> str:
        return (
            f"{self.taken:%Y-%m-%d %H:%M}, {self.decisions:,} decisions, {self.done:,} done, "
            f"{self.tags:,} tags, {self.photos:,} photos"
        )


def read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def _state(connection: sqlite3.Connection) -> str:
    return schema.digest(connection.execute(_STATE).fetchone())


def _sample(connection: sqlite3.Connection) -> Sample:
    rows = connection.execute(
        f"""SELECT path, size, fingerprint FROM files WHERE photo NOT NULL
            ORDER BY missing, fingerprint LIMIT {_SAMPLE}"""
    )
    return [(os.fsdecode(name), size, fingerprint) for name, size, fingerprint in rows]


def sample_of(catalog: Path) -> Sample:
    """Return a sample of a catalog file, which is empty if that cannot be read."""
    with suppress(sqlite3.DatabaseError), closing(read_only(catalog)) as connection:
        return _sample(connection)
    return []


def count_known(catalog: Path, fingerprints: list[str]) -> int:
    """Return how many of these pictures a catalog file has."""
    query = """SELECT count(DISTINCT fingerprint) FROM files
               WHERE fingerprint IN (SELECT value FROM json_each(?))"""
    with suppress(sqlite3.DatabaseError), closing(read_only(catalog)) as connection:
        return int(connection.execute(query, (json.dumps(fingerprints),)).fetchone()[0])
    return 0


def _examine(connection: sqlite3.Connection, path: Path) -> Backup:
    """Raises `sqlite3.DatabaseError` unless this is a sound catalog."""
    checks = ("PRAGMA application_id", "PRAGMA integrity_check(1)")
    if [connection.execute(check).fetchone()[0] for check in checks] != [
        schema.APPLICATION_ID,
        "ok",
    ]:
        raise sqlite3.DatabaseError("the catalog is damaged")
    photos, tags, decisions, own, done, origin, last = connection.execute(_COUNTS).fetchone()
    state, sample = _state(connection), _sample(connection)
    return Backup(path, photos, tags, decisions, own, done, origin, last, state, sample)


def origin_of(catalog: Path) -> float | None:
    """Return a catalog's `Backup.origin`, or None if it has none or cannot be read."""
    with suppress(sqlite3.DatabaseError), closing(read_only(catalog)) as connection:
        for (started,) in connection.execute("SELECT started FROM sittings ORDER BY id LIMIT 1"):
            return float(started)
    return None


def examined(path: Path) -> Backup | None:
    """Check a catalog file through, and return what it holds if it is sound."""
    with suppress(sqlite3.DatabaseError), closing(read_only(path)) as connection:
        return _examine(connection, path)
    return None


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _note(backup: Backup) -> None:
    """Keep what a backup holds beside it, so that listing backups need not open them."""
    with suppress(OSError):
        facts = asdict(backup) | {"path": _stamp(backup.path)}
        backup.path.with_suffix(".json").write_text(json.dumps(facts), encoding="ascii")


def _load(path: Path) -> Backup | None:
    try:
        datetime.strptime(path.stem, _STAMP)
    except ValueError:
        return None
    with suppress(OSError, ValueError, TypeError, KeyError):
        facts = json.loads(path.with_suffix(".json").read_bytes())
        if facts["path"] == _stamp(path):
            return Backup(**facts | {"path": path})
    if backup := examined(path):
        _note(backup)
    return backup


def _newest_first(paths: list[Path]) -> list[Backup]:
    return list(filter(None, map(_load, sorted(paths, key=lambda path: path.name, reverse=True))))


@dataclass(frozen=True)
class Backups:
    """The backups in `folder` of whatever catalogs were at the path `catalog`."""

    catalog: Path
    folder: Path

    def all(self) -> list[Backup]:
        """Return the sound backups, newest first."""
        return _newest_first(list(self.folder.glob(_PATTERN)))

    def everywhere(self) -> list[Backup]:
        """Return the sound backups of all the user's catalogs, newest first."""
        return _newest_first(list(self.folder.parent.glob(f"*/{_PATTERN}")))

    def is_due(self, connection: sqlite3.Connection) -> bool:
        """Say whether the catalog differs from its newest backup."""
        return [backup.state for backup in self.all()[:1]] != [_state(connection)]

    def take(self, original: sqlite3.Connection | None = None) -> None:
        """Copy the catalog, unless it is damaged or has been emptied.

        original: an open connection to copy from, for a catalog whose file is gone.
        """
        path = self.folder / f"{_now()}.sqlite"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            earlier = self.all()
            with (
                suppress(_Emptied),
                replacing(path) as draft,
                closing(sqlite3.connect(draft)) as copy,
            ):
                copy.execute("PRAGMA synchronous = OFF")  # `replacing` syncs, without the lock.
                if original:
                    original.backup(copy)
                else:
                    with closing(read_only(self.catalog)) as connection:
                        connection.backup(copy)
                new = replace(_examine(copy, path), catalog=str(self.catalog))
                if not new.fullness[0] and any(
                    old.fullness[0] for old in earlier if old.origin == new.origin
                ):
                    raise _Emptied
                query = "SELECT 1 FROM actions WHERE time = ?"
                ancestors = [b for b in earlier if copy.execute(query, [b.last_action]).fetchone()]
            if path.exists():
                _note(new)
                _rotate([new, *ancestors])
        except (OSError, sqlite3.DatabaseError) as error:
            raise AnnotoolError(f"No backup of {self.catalog} was made: {error}.") from error

    def restore(self, backup: Path) -> Path | None:
        """Put a backup in the catalog's place. The old file is kept, and its new path returned."""
        self.catalog.parent.mkdir(parents=True, exist_ok=True)
        kept = self.catalog.with_name(f"replaced-{_now()}.sqlite")
        try:
            with replacing(self.catalog) as draft:
                shutil.copyfile(backup, draft)
                if self.catalog.exists():
                    # Windows refuses this while the catalog is open, before anything has changed.
                    self.catalog.rename(kept)
                # SQLite would play a leftover journal of the old file into the restored one.
                journal = self.catalog.with_name(f"{self.catalog.name}-journal")
                if journal.exists():
                    journal.rename(kept.with_name(f"{kept.name}-journal"))
        except PermissionError as error:
            raise AnnotoolError(
                f"{self.catalog} cannot be replaced: it is read-only, or open in a window, "
                "which you must close first."
            ) from error
        return kept if kept.exists() else None


class _Emptied(Exception):
    """Drops the draft of a backup."""


def _rotate(backups: list[Backup]) -> None:
    """Thin out backups, newest first, that all led up to the first.

    The others stay for good: they hold steps that the catalog lacks, as it was lost or restored.
    """
    paths = [backup.path for backup in backups]
    last_of_each_day = {path.name.partition("-")[0]: path for path in reversed(paths)}
    fullest = max(backups, key=lambda backup: backup.fullness).path
    kept = {*paths[:_NEWEST_KEPT], *list(last_of_each_day.values())[-_DAYS_KEPT:], fullest}
    for path in set(paths) - kept:
        path.unlink(missing_ok=True)
        path.with_suffix(".json").unlink(missing_ok=True)
