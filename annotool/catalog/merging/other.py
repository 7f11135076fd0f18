"""Private copies of catalogs, in memory, which a merge or an export is free to change."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from annotool.catalog import schema
from annotool.catalog.database import Database, migrate
from annotool.catalog.files import FileRecord
from annotool.catalog.merging import tags
from annotool.catalog.merging.tables import columns_that_refer, read_tables, work_tables
from annotool.catalog.photos import PhotoId
from annotool.errors import AnnotoolError
from annotool.pacing import paced

_ROWS_A_LINE = 2000


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None)


def copy_of_file(path: Path) -> sqlite3.Connection:
    """Read a catalog of any format, and leave the file as it is."""
    copy = _in_memory()
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as original:
            # Unlike a backup, this gives up on a catalog that stays locked.
            original.execute("BEGIN")
            if original.execute("PRAGMA application_id").fetchone() != (schema.APPLICATION_ID,):
                raise AnnotoolError(f"{path} is not an annotool catalog.")
            original.backup(copy)
        (version,) = copy.execute("PRAGMA user_version").fetchone()
        if version > len(schema.MIGRATIONS):
            raise AnnotoolError(f"{path} was made by a newer annotool; upgrade to merge it.")
        if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is damaged")
        migrate(copy, version)
    except sqlite3.DatabaseError as error:
        raise AnnotoolError(f"{path} cannot be read as a catalog: {error}.") from error
    return copy


def copy_of(database: Database) -> sqlite3.Connection:
    copy = _in_memory()
    with database.reading() as connection:
        connection.backup(copy)
    return copy


def keep_only(copy: sqlite3.Connection, photos: Collection[PhotoId]) -> None:
    """Drop the other photos' rows. An action that loses some becomes another action."""
    copy.execute("CREATE TEMP TABLE kept (id INTEGER PRIMARY KEY)")
    copy.executemany("INSERT INTO kept VALUES (?)", ([photo] for photo in photos))
    copy.execute("INSERT OR IGNORE INTO kept SELECT id FROM photos WHERE heir IN kept")
    cut: dict[int, list[int]] = {}
    for table, column in columns_that_refer(work_tables(copy), "photos"):
        others = f"FROM {table} WHERE {column} NOT IN kept"
        for action, photo in paced(copy.execute(f"SELECT action, {column} {others}").fetchall()):
            cut.setdefault(action, []).append(photo)
        copy.execute(f"DELETE {others}")
    copy.execute("DELETE FROM files WHERE photo IS NULL OR photo NOT IN kept")
    copy.executemany(
        "UPDATE actions SET uid = digest(uid, ?) WHERE id = ? AND uid NOT NULL",
        [(str(lost), action) for action, lost in cut.items()],
    )


def _history_tables(copy: sqlite3.Connection) -> dict[str, list[str]]:
    tables = read_tables(copy)
    names = ["sittings", "actions", "tags", "tag_aliases", "scopes"]
    names += [table.name for table in work_tables(copy)]
    own = {"photos": ["id", "heir"], "files": list(FileRecord._fields)}
    return own | {name: list(tables[name].columns) for name in names}


def history_lines(copy: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    """Yield the rows of the log, and of what it refers to, a block at a time."""
    tags.note_changes(copy)
    for name, columns in _history_tables(copy).items():
        rows = copy.execute(f"SELECT {', '.join(columns)} FROM {name} NOT INDEXED")
        while block := list(islice(rows, 1 if name == "scopes" else _ROWS_A_LINE)):
            yield {"table": name, "columns": columns, "rows": block}


def from_history_lines(lines: Iterable[dict[str, Any]]) -> sqlite3.Connection:
    """Undo `history_lines`. Raises `ValueError` for lines that make no sound catalog."""
    copy = _in_memory()
    migrate(copy, 0)
    tables = _history_tables(copy)
    try:
        for line in lines:
            name, columns = line["table"], line["columns"]
            if not set(columns) <= set(tables[name]):
                raise ValueError(f"the table {name} has a column that is not known")
            marks = ", ".join("?" * len(columns))
            copy.executemany(
                f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({marks})", line["rows"]
            )
        if copy.execute("PRAGMA foreign_key_check").fetchone():
            raise ValueError("some of its rows are missing")
    except (sqlite3.Error, KeyError, TypeError, OverflowError) as error:
        raise ValueError(f"its history cannot be read ({error})") from error
    return copy
