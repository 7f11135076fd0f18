"""Which photo here is which photo there."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import takewhile
from sqlite3 import Connection
from typing import Any

import numpy as np

from annotool.catalog.files import FileRecord, Files, all_files
from annotool.catalog.log import APPLIED
from annotool.catalog.merging.actions import HEARD_OF
from annotool.catalog.merging.tables import columns_that_refer, work_tables
from annotool.catalog.photos import PhotoId, Photos
from annotool.pacing import paced


class PhotoMatch:
    """Photos match by picture, and among copies of one picture by path.

    prefix: where the other collection's root is in this one, if it lies inside.
    is_edit: compares a file here with one there that has its path but another fingerprint.
    """

    def __init__(
        self,
        here: Connection,
        there: Connection,
        prefix: str | None = None,
        is_edit: Callable[[FileRecord, FileRecord], bool] = lambda *_: False,
    ) -> None:
        self.ids: dict[PhotoId, PhotoId] = {}
        """The photo here of each photo there. One that has an heir there is in the heir."""
        heirs = dict(here.execute("SELECT id, heir FROM photos WHERE heir NOT NULL"))
        retired = {photo for (photo,) in there.execute("SELECT id FROM photos WHERE heir NOT NULL")}
        ours = sorted(all_files(here), key=lambda file: file.missing)
        theirs = [
            f for f in sorted(all_files(there), key=lambda f: f.missing) if f.photo not in retired
        ]
        copies = defaultdict(list)
        for file in paced(ours):
            copies[file.fingerprint].append(file)
        self.prefix = _likely_prefix(theirs, copies) if prefix is None else prefix
        taken: set[int | None] = set()

        def pair(own: FileRecord, other: FileRecord) -> None:
            assert own.photo is not None and other.photo is not None
            self.ids[other.photo] = heirs.get(own.photo, own.photo)
            taken.add(own.photo)

        def unmatched() -> Iterable[FileRecord]:
            return (file for file in paced(theirs) if file.photo not in self.ids)

        at_path = {(file.path, file.fingerprint): file for file in reversed(ours)}
        for file in unmatched():
            if own := at_path.get((self.prefix + file.path, file.fingerprint)):
                pair(own, file)
        for file in unmatched():
            if free := [own for own in copies[file.fingerprint] if own.photo not in taken]:
                pair(max(free, key=lambda own: _shared_ending(own.path, file.path)), file)

        # The picture was edited on one side.
        rest = [file for file in reversed(ours) if file.photo not in taken]
        by_path, by_id = {f.path: f for f in rest}, {f.photo: f for f in rest}
        common = _with_common_history(here, there, {f.photo for f in unmatched()} & by_id.keys())
        for file in unmatched():
            own = (
                by_id[file.photo] if file.photo in common else by_path.get(self.prefix + file.path)
            )
            if own and own.photo not in taken and (file.photo in common or is_edit(own, file)):
                pair(own, file)

        self._absent = defaultdict(list)
        for file in unmatched():
            self._absent[file.photo].append(file._replace(path=self.prefix + file.path))
        self._used = _photos_with_work(
            there, f"action IN (SELECT id FROM actions WHERE {HEARD_OF})"
        )
        used = _photos_with_work(there, APPLIED) if self._absent else set()
        self.absent = [files[0].path for photo, files in self._absent.items() if photo in used]
        """The paths that the photos with work would have, which are not known here."""

    def insist(self, photo: PhotoId, own: PhotoId | None) -> None:
        """Match a photo there with this one here, or with none."""
        self.ids.pop(photo, None)
        if own is not None:
            self.ids[photo] = own

    def leave_out_absent(self) -> None:
        self._absent.clear()

    def conversions(self, photos: Photos) -> dict[str, Callable[[Any], Any]]:
        """Return what gives the value here of the columns that speak of many photos at once."""
        # Of the first n photos there, only those count that come before any other photo here.
        arrivals = np.where(photos.missing, -1, np.iinfo(np.int32).max)
        for photo, own in sorted(self.ids.items(), reverse=True):
            arrivals[own : own + 1] = photo
        latest = np.maximum.accumulate(arrivals)
        return {
            "photo_count": lambda count: int(np.searchsorted(latest, count)),
            "folder": lambda folder: self.prefix + folder,
        }

    def add_absent(self, here: Connection, files: Files, merge: int) -> None:
        """Add those photos as missing, so that their work is kept until they come."""
        for photo, records in paced(self._absent.items()):
            if photo in self._used:
                own = self.ids[photo] = files.new_photo()
                here.execute("UPDATE photos SET merged_by = ? WHERE id = ?", (merge, own))
                for file in records:
                    files.save(file._replace(id=None, photo=own, missing=True))
        undone = """SELECT photos.id FROM photos JOIN actions ON actions.id = photos.merged_by
                    WHERE state != 'applied'"""
        again = {photo for (photo,) in here.execute(undone)} & set(self.ids.values())
        here.executemany(
            "UPDATE photos SET merged_by = ? WHERE id = ?", [(merge, p) for p in again]
        )


def _shared_ending(one: str, other: str) -> int:
    """Return how many of their last parts two paths have in common."""
    parts = zip(one.split("/")[::-1], other.split("/")[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))


def _likely_prefix(theirs: list[FileRecord], copies: dict[str, list[FileRecord]]) -> str:
    prefixes = Counter(
        own.path.removesuffix(file.path)
        for file in paced(theirs)
        for own in copies.get(file.fingerprint, ())[:8]
        if f"/{own.path}".endswith(f"/{file.path}")
    )
    return min(prefixes, key=lambda prefix: (-prefixes[prefix], prefix), default="")


def _photos_with_work(connection: Connection, condition: str) -> set[PhotoId]:
    return {
        photo
        for table, column in columns_that_refer(work_tables(connection), "photos")
        for (photo,) in connection.execute(
            f"SELECT DISTINCT {column} FROM {table} WHERE {condition}"
        )
    }


def _with_common_history(here: Connection, there: Connection, ids: set[int | None]) -> set[int]:
    """Return the ids under which both catalogs have a photo that one action decided on."""
    if not ids:
        return set()
    query = f"""SELECT DISTINCT photo, uid FROM decisions JOIN actions ON id = action
                WHERE photo IN ({", ".join(map(str, ids))}) AND merged_by IS NULL"""
    return {photo for photo, _ in set(here.execute(query)) & set(there.execute(query))}
