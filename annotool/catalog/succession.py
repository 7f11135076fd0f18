"""Missing photos whose place another file of the same picture has taken, or may have."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog.database import Database
from annotool.catalog.files import FileRecord
from annotool.catalog.photos import PhotoId, Photos
from annotool.catalog.transfer import keyword_rows
from annotool.exchange.keyword_files import FileRow
from annotool.exchange.left_sidecars import left_by, sidecar_stems, taking_over
from annotool.pacing import paced


class Succession:
    """Write inside `Catalog.rewriting`, which then shows the changes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def exchange_files(self, one: PhotoId, other: PhotoId) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE files SET photo = ?1 + ?2 - photo WHERE photo IN (?1, ?2)", (one, other)
            )

    def set_heir(self, photo: PhotoId, heir: PhotoId | None) -> None:
        with self._database.writing() as connection:
            connection.execute("UPDATE photos SET heir = ?2 WHERE id = ?1", (photo, heir))
            if heir is not None:
                connection.execute("UPDATE photos SET heir = ?2 WHERE heir = ?1", (photo, heir))

    def sought(self, count: int) -> IntArray:
        """Return for each photo how many photos there were when its picture was last looked for."""
        counts = np.zeros(count, np.int64)
        for photo, sought in self._database.rows("SELECT id, sought FROM photos WHERE sought"):
            counts[photo : photo + 1] = sought
        return counts

    def set_sought(self, photos: IntArray, count: int) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                "UPDATE photos SET sought = ? WHERE id = ?", [(count, p) for p in photos.tolist()]
            )

    def questions(self) -> list[tuple[PhotoId, PhotoId]]:
        """Return the missing photo and the candidate of each question that was not denied."""
        return self._database.rows(
            "SELECT photo, candidate FROM picture_questions WHERE NOT denied"
        )

    def ask(self, pairs: Iterable[tuple[PhotoId, PhotoId]]) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO picture_questions VALUES (?, ?, 0)", pairs
            )

    def deny(self, pairs: Iterable[tuple[PhotoId, PhotoId]]) -> None:
        with self._database.writing() as connection:
            connection.executemany("REPLACE INTO picture_questions VALUES (?, ?, 1)", pairs)


def note_departures(database: Database, root: Path, files: list[FileRecord]) -> None:
    """Note the paths and sidecars that known files leave, just before they are saved like this."""
    query = "SELECT path, keywords FROM files WHERE id = ? AND photo NOT NULL AND NOT missing"
    with database.writing() as connection:
        for file in files:
            name, memory = connection.execute(query, [file.id]).fetchone() or (None, None)
            if name and (file.missing or os.fsdecode(name) != file.path):
                connection.execute("REPLACE INTO former_paths VALUES (?, ?)", (name, file.photo))
                left = left_by(root, FileRow(0, 0, os.fsdecode(name), memory), not file.missing)
                connection.executemany(
                    "REPLACE INTO left_sidecars VALUES (?, ?, ?)",
                    [(os.fsencode(stem), file.photo, words) for stem, words in left.items()],
                )


def predecessors(
    database: Database, photos: Photos, among: Iterable[PhotoId]
) -> dict[PhotoId, list[PhotoId]]:
    """Return the other pictures that were at a path before these photos' pictures were."""
    found = defaultdict(list)
    with database.reading() as connection:
        query = """SELECT coalesce(heir, id) FROM namesakes JOIN photos ON id = photo
                   WHERE fingerprint = ?"""
        for photo in among:
            for (other,) in connection.execute(query, [picture := photos.fingerprints[photo]]):
                if photos.fingerprints[other] != picture:
                    found[photo].append(other)
    return dict(found)


def note_arrivals(database: Database, root: Path) -> None:
    """Keep the keywords of the pictures that were at a path from the files that are there now."""
    with database.writing() as connection:
        connection.execute(
            """INSERT OR IGNORE INTO namesakes SELECT fingerprint, former.photo
               FROM files CROSS JOIN former_paths former USING (path)
               WHERE NOT missing AND files.photo != former.photo"""
        )
        rows = connection.execute("SELECT * FROM left_sidecars").fetchall()
    left = {os.fsdecode(row[0]): row[1:] for row in rows}
    if not left:
        return
    rows = [
        r for r in paced(keyword_rows(database)) if left.keys() & sidecar_stems(r.path).values()
    ]
    with database.writing() as connection:
        for row in paced(rows):
            stems = [stem for stem in sidecar_stems(row.path).values() if stem in left]
            others = {stem: left[stem][1] for stem in stems if left[stem][0] != row.photo}
            memory = taking_over(root, row, others).memory
            connection.execute("UPDATE files SET keywords = ? WHERE id = ?", (memory, row.id))
            connection.executemany(
                "DELETE FROM left_sidecars WHERE stem = ?", [[os.fsencode(stem)] for stem in stems]
            )
