"""Rotating copies of a catalog, kept away from the photos."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from annotool.atomic import replacing
from annotool.errors import AnnotoolError

_NEWEST_KEPT = 5
_DAYS_KEPT = 10
_STAMP = "%Y%m%d-%H%M%S-%f"


def _now() -> str:
    return datetime.now(UTC).strftime(_STAMP)


@dataclass(frozen=True)
class Backups:
    """The backups in `folder` of the catalog file `catalog`."""

    catalog: Path
    folder: Path

    def all(self) -> list[Path]:
        """Return the backups, newest first."""
        return sorted(self.folder.glob("[0-9]*.sqlite"), reverse=True)

    def newest(self) -> Path | None:
        return next(iter(self.all()), None)

    def due(self) -> bool:
        """Say whether the catalog has changed since its newest backup."""
        newest = self.newest()
        return newest is None or newest.stat().st_mtime_ns <= self.catalog.stat().st_mtime_ns

    def take(self) -> None:
        """Copy the catalog, unless it is damaged: a bad copy must not push a good one out."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (
                replacing(self.folder / f"{_now()}.sqlite") as draft,
                closing(sqlite3.connect(self.catalog)) as original,
                closing(sqlite3.connect(draft)) as copy,
            ):
                copy.execute("PRAGMA synchronous = OFF")  # `replacing` syncs, without the lock.
                original.backup(copy)
                if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("the catalog is damaged")
            self._rotate()
        except (OSError, sqlite3.DatabaseError) as error:
            raise AnnotoolError(f"No backup of {self.catalog} was made: {error}.") from error

    def _rotate(self) -> None:
        backups = self.all()
        last_of_each_day = {backup.name.partition("-")[0]: backup for backup in reversed(backups)}
        kept = {*backups[:_NEWEST_KEPT], *list(last_of_each_day.values())[-_DAYS_KEPT:]}
        for backup in set(backups) - kept:
            backup.unlink(missing_ok=True)

    def restore(self) -> Path:
        """Put the newest backup in the catalog's place, and return it. The old file is kept."""
        newest = self.newest()
        if newest is None:
            raise AnnotoolError(f"There is no backup of {self.catalog}.")
        self.catalog.parent.mkdir(parents=True, exist_ok=True)
        stamp = _now()
        with replacing(self.catalog) as draft:
            shutil.copyfile(newest, draft)
            if self.catalog.exists():
                shutil.copyfile(self.catalog, self.catalog.with_name(f"replaced-{stamp}.sqlite"))
            # SQLite would play a leftover journal of the old file into the restored one.
            journal = self.catalog.with_name(f"{self.catalog.name}-journal")
            if journal.exists():
                journal.rename(journal.with_name(f"replaced-{stamp}.sqlite-journal"))
        return newest
