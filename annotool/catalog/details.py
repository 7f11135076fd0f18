"""What the files say of each photo: title, caption and the like. Scans keep it up."""

from collections.abc import Iterator
from typing import Any

from annotool.catalog.database import Database
from annotool.catalog.photos import PhotoId
from annotool.exchange.details import TEXTS, Details

_PAGE = 1024


def details_of(database: Database, photo: PhotoId) -> Details:
    query = f"""SELECT {", ".join(f"d.{name}" for name in Details._fields)}
                FROM details d JOIN files f ON f.id = file WHERE photo = ? ORDER BY d.id DESC"""
    rows = database.rows(query, [int(photo)])
    return Details._make(rows[0]) if rows else Details()


def sizes_of(database: Database, photo: PhotoId) -> list[tuple[int, int, int]]:
    """Return the width, the height and the bytes of each of a photo's files, the main one first."""
    query = """SELECT width, height, size FROM files WHERE photo = ?
               ORDER BY missing, problem != '', kind = 'raw', path"""
    return database.rows(query, [int(photo)])


def version(database: Database) -> int:
    """Return a number that rises whenever any details change."""
    return int(database.value("SELECT coalesce(max(id), 0) FROM details"))


def texts(database: Database) -> Iterator[tuple[PhotoId, tuple[str, ...]]]:
    """Yield photos with their `TEXTS`, a page at a time. A photo's last row is the one to keep."""
    query = f"""SELECT d.id, photo, {", ".join(TEXTS)} FROM details d JOIN files f ON f.id = file
                WHERE d.id > ? AND +photo NOT NULL ORDER BY d.id LIMIT {_PAGE}"""
    page: list[Any] = [(-1,)]
    while page := database.rows(query, page[-1][:1]):
        yield from ((row[1], row[2:]) for row in page)
