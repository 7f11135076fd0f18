"""The files behind the photos."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from annotool.catalog.database import Database, insert
from annotool.catalog.photos import PhotoId, Photos
from annotool.exchange.details import Details
from annotool.media.original import cache_key
from annotool.pacing import paced


class FileRecord(NamedTuple):
    """One file as last seen. `id` is None until it is saved, `photo` until it has been read."""

    id: int | None
    photo: PhotoId | None
    path: str
    kind: str
    size: int
    mtime_ns: int
    fingerprint: str = ""
    orientation: int = 1
    width: int = 0
    height: int = 0
    taken: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    missing: bool = False
    problem: str = ""
    """Why the file cannot be read, if it cannot."""

    @property
    def key(self) -> str:
        """What its thumbnail and features are cached under."""
        return cache_key(self.fingerprint, self.orientation)


_PAGE = 256
_COLUMNS = ", ".join(FileRecord._fields)
_NEW_VALUES = ", ".join(f"{column} = excluded.{column}" for column in FileRecord._fields[1:])
_SAVE = f"""
    INSERT INTO files ({_COLUMNS}) VALUES ({", ".join("?" * len(FileRecord._fields))})
    ON CONFLICT (id) DO UPDATE SET {_NEW_VALUES}
"""
# A missing photo that only an undone merge knew of is hidden, as its own heir.
_HEIR = """SELECT coalesce(heir, CASE WHEN files.missing AND state != 'applied' THEN photo END, -1)
    FROM photos LEFT JOIN actions ON actions.id = photos.merged_by WHERE photos.id = photo"""
_MAIN_FILES_FIRST = f"""
    SELECT photo, path, kind, fingerprint, orientation, coalesce(d.taken, files.taken),
        coalesce(d.latitude, files.latitude), coalesce(d.longitude, files.longitude), missing,
        ({_HEIR}), coalesce(rating, 0), coalesce(1.0 * files.width / nullif(files.height, 0), 1)
    FROM files LEFT JOIN details d ON file = files.id
    WHERE {{}} ORDER BY photo, missing, problem != '', kind = 'raw', path
"""


def file_rows(database: Database, columns: str, condition: str = "TRUE") -> Iterator[Any]:
    """Yield some columns, `id` first, a page at a time, so that no decision has to wait long."""
    query = f"SELECT {columns} FROM files WHERE id > ? AND {condition} ORDER BY id LIMIT {_PAGE}"
    page = [(-1,)]
    while page := database.rows(query, page[-1][:1]):
        yield from page


def _record(row: tuple[Any, ...]) -> FileRecord:
    return FileRecord._make((*row[:2], os.fsdecode(row[2]), *row[3:]))


def all_files(connection: Connection) -> list[FileRecord]:
    """Return the files of all photos."""
    rows = connection.execute(f"SELECT {_COLUMNS} FROM files WHERE +photo NOT NULL")
    return list(map(_record, paced(rows)))


class Files:
    """Reads the file table, and writes it inside `Catalog.changing_files` or `Catalog.action`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._touched: set[PhotoId] = set()

    def each(self) -> Iterator[FileRecord]:
        return map(_record, file_rows(self._database, _COLUMNS))

    def unreadable(self) -> list[FileRecord]:
        rows = file_rows(self._database, _COLUMNS, "problem != '' AND NOT missing")
        return sorted(map(_record, rows), key=lambda file: file.path)

    def of_photo(self, photo: PhotoId) -> list[FileRecord]:
        return list(map(_record, file_rows(self._database, _COLUMNS, f"photo = {photo:d}")))

    def new_photo(self) -> PhotoId:
        """Return the id of a new photo, which must get a file in the same transaction."""
        with self._database.writing() as connection:
            return insert(
                connection, "INSERT INTO photos (id) SELECT coalesce(max(id) + 1, 0) FROM photos"
            )

    def save(self, file: FileRecord) -> FileRecord:
        """Add the file, or replace the one with its id. Every photo must keep a file."""
        with self._database.writing() as connection:
            before = self._database.value("SELECT photo FROM files WHERE id = ?", (file.id,))
            cursor = connection.execute(_SAVE, (*file[:2], os.fsencode(file.path), *file[3:]))
        self._touched.update(photo for photo in (before, file.photo) if photo is not None)
        return file._replace(id=cursor.lastrowid) if file.id is None else file

    def forget(self, files: Iterable[FileRecord]) -> None:
        """Drop files that never became photos."""
        with self._database.writing() as connection:
            connection.executemany(
                "DELETE FROM files WHERE id = ? AND photo IS NULL", [(file.id,) for file in files]
            )

    def remember_keywords(self, keywords: Mapping[int, str]) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                "UPDATE files SET keywords = ?2 WHERE id = ?1", list(keywords.items())
            )

    def save_details(self, details: Mapping[int, Details]) -> None:
        """Store what each file, by its id, says of its photo."""
        ids, columns = json.dumps(list(details)), ", ".join(Details._fields)
        among = "IN (SELECT value FROM json_each(?))"
        with self._database.writing() as connection:
            rows = connection.execute(
                f"SELECT file, {columns} FROM details WHERE file {among}", [ids]
            )
            known = {row[0]: row[1:] for row in rows}
            photos = dict(
                connection.execute(f"SELECT id, photo FROM files WHERE id {among}", [ids])
            )
            changed = [file for file in photos if details[file] != known.get(file, Details())]
            connection.executemany(
                f"REPLACE INTO details (file, {columns}) VALUES (?{', ?' * len(Details._fields)})",
                [(file, *details[file]) for file in changed],
            )
        self._touched.update(photos[file] for file in changed if photos[file] is not None)

    def photos(self, earlier: Photos | None = None) -> Photos:
        """Return all the photos, or `earlier` with the files saved since then taken in."""
        touched, self._touched = json.dumps(sorted(map(int, self._touched))), set()
        with self._database.reading() as connection:
            if earlier is None:
                found = connection.execute(_MAIN_FILES_FIRST.format("photo NOT NULL"))
            else:
                among = "photo IN (SELECT value FROM json_each(?))"
                found = connection.execute(_MAIN_FILES_FIRST.format(among), (touched,))
            rows = [(row[0], os.fsdecode(row[1]), *row[2:]) for row in found]
        return (Photos.none() if earlier is None else earlier).updated(rows)
