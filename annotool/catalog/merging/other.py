"""Private copies of catalogs, in memory, which a merge or an export is free to change."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from annotool.catalog import schema
from annotool.catalog.backups import read_only
from annotool.catalog.database import Database, migrate
from annotool.catalog.files import FileRecord, all_files
from annotool.catalog.merging import tags
from annotool.catalog.merging.actions import has_news
from annotool.catalog.merging.tables import columns_that_refer, read_tables, work_tables
from annotool.catalog.photos import PhotoId
from annotool.errors import AnnotoolError
from annotool.pacing import paced

CatalogCopy: TypeAlias = sqlite3.Connection

_ROWS_A_LINE = {"scopes": 1, "tag_versions": 100}
"""Fewer than usual, where a row can be long."""
_OF_TAGS = ("sittings", "actions", "tags", "tag_aliases", "tag_versions")


def _in_memory() -> CatalogCopy:
    return sqlite3.connect(":memory:", isolation_level=None)


def copy_of_file(path: Path) -> CatalogCopy:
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


def copy_of(database: Database) -> CatalogCopy:
    copy = _in_memory()
    with database.reading() as connection:
        connection.backup(copy)
    return copy


def file_has_news(database: Database, path: Path) -> bool:
    """Tell whether a catalog file holds steps, or undoes any, that `database` does not."""
    with suppress(sqlite3.DatabaseError), closing(read_only(path)) as there:
        if there.execute("PRAGMA user_version").fetchone() == (1,):
            there.create_function("digest", -1, schema.digest)
            there.execute(
                """CREATE TEMP VIEW actions AS SELECT id, state, digest(id, time) AS uid,
                   (state != 'applied') * time AS state_changed FROM main.actions"""
            )
        with database.reading() as here:
            return has_news(here, there)
    return False


def settings_of(copy: CatalogCopy) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in copy.execute("SELECT * FROM settings")}


def keep_folder(copy: CatalogCopy, prefix: str) -> None:
    """Make it the catalog of a subfolder."""
    inside = [file for file in all_files(copy) if file.path.startswith(prefix)]
    keep_only(copy, {file.photo for file in inside if file.photo is not None})
    copy.execute("DELETE FROM pages WHERE substr(folder, 1, length(?1)) != ?1", [prefix])
    copy.execute("UPDATE pages SET folder = substr(folder, length(?) + 1)", [prefix])
    copy.executemany(
        "UPDATE files SET path = ? WHERE id = ?",
        [(os.fsencode(file.path.removeprefix(prefix)), file.id) for file in paced(inside)],
    )


def keep_only(copy: CatalogCopy, photos: Collection[PhotoId]) -> None:
    """Drop the other photos' rows. An action that loses some becomes another action."""
    copy.create_function("digest", -1, schema.digest)
    copy.execute("CREATE TEMP TABLE kept (id INTEGER PRIMARY KEY)")
    copy.executemany("INSERT INTO kept VALUES (?)", ([photo] for photo in photos))
    copy.execute("INSERT OR IGNORE INTO kept SELECT id FROM photos WHERE heir IN kept")
    cut: dict[int, list[int]] = {}
    for table, column in columns_that_refer(work_tables(copy), "photos"):
        others = f"FROM {table} WHERE {column} NOT IN kept"
        for action, photo in paced(copy.execute(f"SELECT action, {column} {others}").fetchall()):
            cut.setdefault(action, []).append(photo)
        copy.execute(f"DELETE {others}")
    # A page that lacks some of its photos is no fair sample.
    copy.executemany("DELETE FROM pages WHERE action = ?", [[action] for action in cut])
    copy.execute("DELETE FROM files WHERE photo IS NULL OR photo NOT IN kept")
    copy.execute("DROP TABLE kept")
    copy.executemany(
        "UPDATE actions SET uid = digest(uid, ?) WHERE id = ? AND uid NOT NULL",
        [(str(lost), action) for action, lost in cut.items()],
    )


def _history_tables(copy: CatalogCopy) -> dict[str, list[str]]:
    tables = read_tables(copy)
    names = ["sittings", "actions", "tags", "tag_aliases", "scopes"]
    names += [table.name for table in work_tables(copy)]
    own = {"photos": ["id", "heir"], "files": list(FileRecord._fields)}
    return own | {name: list(tables[name].columns) for name in names}


def history_lines(copy: CatalogCopy) -> Iterator[dict[str, Any]]:
    """Yield the rows of the log, and of what it refers to, a block at a time."""
    tags.note_changes(copy)
    copy.executescript("DELETE FROM files WHERE photo IS NULL; UPDATE files SET mtime_ns = 0")
    for name, columns in _history_tables(copy).items():
        rows = copy.execute(f"SELECT {', '.join(columns)} FROM {name} NOT INDEXED")
        while block := list(islice(rows, _ROWS_A_LINE.get(name, 2000))):
            if name == "files":
                block = [(*row[:2], os.fsdecode(row[2]), *row[3:]) for row in block]
            yield {"table": name, "columns": columns, "rows": block}


def from_history_lines(lines: Iterable[str], path: Path, *, only_tags: bool = False) -> CatalogCopy:
    """Undo `history_lines`, given as JSON. path: the file that they are from."""
    copy = _in_memory()
    migrate(copy, 0)
    tables = _history_tables(copy)
    try:
        copy.execute("BEGIN")
        for line in map(json.loads, lines):
            name, columns, rows = line["table"], line["columns"], line["rows"]
            if not set(columns) <= set(tables[name]):
                raise ValueError(f"the table {name} has a column that is not known")
            if name == "files":
                rows = [(*row[:2], os.fsencode(row[2]), *row[3:]) for row in rows]
            if not only_tags or name in _OF_TAGS:
                marks = ", ".join("?" * len(columns))
                copy.executemany(
                    f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({marks})", rows
                )
        copy.execute("COMMIT")
        if copy.execute("PRAGMA foreign_key_check").fetchone():
            raise ValueError("some of its rows are missing")
    except (sqlite3.Error, LookupError, TypeError, ValueError, OverflowError) as error:
        raise AnnotoolError(f"The history in {path} cannot be read: {error}.") from error
    return copy
