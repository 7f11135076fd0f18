"""The few columns of every file that taking tags in and out needs."""

import os
from collections.abc import Iterator
from typing import Any

from annotool.catalog.database import Database
from annotool.catalog.files import file_rows
from annotool.exchange.incoming import Candidate
from annotool.exchange.keyword_files import FileRow


def candidates(database: Database) -> Iterator[Candidate]:
    """Yield the files of all photos, missing or not. Those of a retired photo mean its heir."""
    columns = "fingerprint, missing, (SELECT coalesce(heir, id) FROM photos WHERE id = photo)"
    for _, _, path, fingerprint, missing, photo in _files(database, columns):
        yield os.fsdecode(path), photo, fingerprint, missing


def keyword_rows(database: Database) -> Iterator[FileRow]:
    """Yield the files that are present, with the memory of their keywords."""
    for file, photo, path, memory, missing in _files(database, "keywords, missing"):
        if not missing:
            yield FileRow(file, photo, os.fsdecode(path), memory)


def read_photos_again(database: Database) -> None:
    """Make the next scan take each photo's own file for changed."""
    with database.writing() as connection:
        connection.execute(
            "UPDATE files SET keywords = 'unread' || substr(keywords, instr(keywords, '/'))"
        )


def _files(database: Database, columns: str) -> Iterator[Any]:
    # The plus keeps SQLite from going by the index of photos, and sorting them all for each page.
    return file_rows(database, f"id, photo, path, {columns}", "+photo NOT NULL")
