"""One SQLite connection: durable transactions, migrations and plain errors."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from annotool.atomic import can_write_in, replacing
from annotool.catalog import schema
from annotool.catalog.backups import Backups
from annotool.errors import AnnotoolError

_SECONDS_TO_WAIT_FOR_A_WRITER = 10


class CatalogDamaged(AnnotoolError):
    """The catalog cannot be read."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The catalog {path} is damaged; `annotool restore` on its folder looks for a backup."
        )


def create_catalog(path: Path) -> None:
    """Make an empty catalog. It appears whole, so an empty file always means damage."""
    with replacing(path) as draft, closing(sqlite3.connect(draft)) as connection:
        connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        migrate(connection, 0)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    connection.create_function("digest", -1, schema.digest)
    steps = ";".join(schema.MIGRATIONS[version:])
    connection.executescript(
        f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(schema.MIGRATIONS)}; COMMIT"
    )


class Database:
    """A catalog file. Any thread may call; calls take turns."""

    def __init__(self, path: Path, backups: Backups) -> None:
        self.path = path
        self.backups = backups
        self.read_only = not (os.access(path, os.W_OK) and can_write_in(path.parent))
        self._opened = path.stat()
        self.lock = threading.RLock()
        with self._plain_errors():
            self._connection = sqlite3.connect(
                path,
                timeout=_SECONDS_TO_WAIT_FOR_A_WRITER,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def _prepare(self) -> None:
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise CatalogDamaged(self.path)
        version = self.value("PRAGMA user_version")
        if version > len(schema.MIGRATIONS):
            raise AnnotoolError(
                f"The catalog {self.path} was made by a newer annotool; upgrade to open it."
            )
        # The rollback journal stays, because WAL is unsafe on network shares.
        self._connection.execute("PRAGMA synchronous = EXTRA")
        self._connection.execute("PRAGMA fullfsync = ON")
        self._connection.execute("PRAGMA foreign_keys = ON")
        if version < len(schema.MIGRATIONS):
            self._upgrade(version)

    def _upgrade(self, version: int) -> None:
        if self.read_only:
            copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            with closing(self._connection) as original:
                original.backup(copy)
            self._connection = copy
        else:
            self.backups.take()
        try:
            migrate(self._connection, version)
        except sqlite3.OperationalError:
            self._connection.rollback()
            # Another process may have upgraded it in the meantime.
            if self.value("PRAGMA user_version") != len(schema.MIGRATIONS):
                raise

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    def back_up(self) -> None:
        """Take a backup if the catalog has changed, even if its file has been deleted since."""
        with self.reading() as connection:
            if not self.backups.is_due(connection):
                return
            if self.is_gone():
                self.backups.take(connection)
                return
        self.backups.take()

    def is_gone(self) -> bool:
        """Tell whether the file that was opened has been moved, deleted or replaced."""
        try:
            return not os.path.samestat(self._opened, self.path.stat())
        except OSError:
            return True

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield the connection, which sees one state of the catalog throughout."""
        with self._plain_errors(), self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Yield the connection. When the block ends, all of it is on disk or none."""
        if self.read_only:
            raise AnnotoolError(f"Nothing was saved, because the catalog {self.path} is read-only.")
        with self._plain_errors(saving=True), self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Return all the rows of one query."""
        with self.lock, self._plain_errors():
            return self._connection.execute(query, parameters).fetchall()

    def value(self, query: str, parameters: Sequence[object] = ()) -> Any:
        """Return the first cell that the query gives, or None."""
        rows = self.rows(query, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self.lock:
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute(begin)
            with self._connection:
                yield self._connection

    @contextmanager
    def _plain_errors(self, *, saving: bool = False) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise CatalogDamaged(self.path) from error
            if not isinstance(error, sqlite3.OperationalError):
                raise
            cause = "another program is writing to it" if code == sqlite3.SQLITE_BUSY else error
            start = "Nothing was saved, because the" if saving else "The"
            raise AnnotoolError(f"{start} catalog {self.path} cannot be used: {cause}.") from error


def insert(
    connection: sqlite3.Connection, statement: str, parameters: Sequence[object] = ()
) -> int:
    """Add one row and return its id. `RETURNING` is newer than some systems' SQLite."""
    row = connection.execute(statement, parameters).lastrowid
    assert row is not None
    return row
