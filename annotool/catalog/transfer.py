"""The few columns of every file that taking tags in and out needs."""

import os

from annotool.catalog.database import Database
from annotool.exchange.keyword_files import FileRow


def file_names(database: Database) -> tuple[list[str], list[int], list[str]]:
    """Return the path, photo and fingerprint of every photo's files, the missing ones first."""
    with database.reading() as connection:
        rows = connection.execute(
            "SELECT path, photo, fingerprint FROM files WHERE photo NOT NULL ORDER BY missing DESC"
        ).fetchall()
    return [os.fsdecode(row[0]) for row in rows], [row[1] for row in rows], [row[2] for row in rows]


def keyword_rows(database: Database) -> list[FileRow]:
    """Return the files that are present, with the memory of their keywords."""
    with database.reading() as connection:
        rows = connection.execute(
            "SELECT id, photo, path, keywords FROM files WHERE photo NOT NULL AND NOT missing"
        ).fetchall()
    return [FileRow(file, photo, os.fsdecode(path), memory) for file, photo, path, memory in rows]
