"""Where a photo's keywords are kept, and what each of those places held when last seen."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeAlias
from uuid import uuid4

from annotool.exchange.keyword_fields import Field, Fields, tags_by_field
from annotool.media.formats import Medium, medium_of
from annotool.terms import TagPath, name_key, path_key
from annotool.windows_files import change_time

FILES_PER_BATCH = 250
DEFAULT_CODE_PAGE = "cp1252"
_DRAFT = re.compile(r"\.annotool-[0-9a-f]{32}\.xmp")

Keywords: TypeAlias = dict[TagPath, frozenset[Field]]
"""The tags in one place, each with the fields that vouch for it."""
Held: TypeAlias = Mapping[tuple[int, int], list[TagPath]]
"""The keywords with a pending change, which writing leaves alone, by file and `Place`."""


class Place(IntEnum):
    """Where keywords are kept for the file `photo.jpg`. Catalogs hold these numbers."""

    EMBEDDED = 0
    LONG_SIDECAR = 1
    """`photo.jpg.xmp`"""
    SHORT_SIDECAR = 2
    """`photo.xmp`"""


class FileRow(NamedTuple):
    """What the catalog knows of a file. `memory` is a stored `Memory`, or None if unread."""

    id: int
    photo: int
    path: str
    memory: str | None


@dataclass
class Memory:
    """What each place held, and the state of its file then ("" where there was none)."""

    keywords: dict[Place, Keywords]
    stamps: list[str]
    copies: dict[Place, set[TagPath]]
    """The `path_key` of each keyword that we wrote there, or that a new sidecar took over."""
    is_current: bool
    """False if the file was never read, or by a version that read less of it."""

    @classmethod
    def of(cls, row: FileRow) -> "Memory":
        heading, _, text = (row.memory or "//\n{}").partition("\n")
        stored = json.loads(text)
        is_current = isinstance(stored, list)
        places, copies = stored if is_current else (stored, {})
        keywords = {
            Place(int(place)): {
                tuple(tag): frozenset(Field[name] for name in names) for tag, names in tags
            }
            for place, tags in places.items()
        }
        copies = {Place(int(place)): set(map(tuple, keys)) for place, keys in copies.items()}
        return cls(keywords, heading.split("/")[: len(Place)], copies, is_current)

    def stored_in(self, row: FileRow) -> FileRow:
        keywords = {
            place: [(tag, sorted(field.name for field in fields)) for tag, fields in tags.items()]
            for place, tags in self.keywords.items()
        }
        copies = {place: sorted(keys) for place, keys in self.copies.items() if keys}
        text = json.dumps([keywords, copies], separators=(",", ":"))
        return row._replace(memory=_heading(self.stamps, row) + text)

    def put(self, place: Place, keywords: Keywords, added: Iterable[TagPath] = ()) -> None:
        """Note what a place holds now. All that is new there but was not `added` is a copy."""
        own = {*map(path_key, self.keywords.get(place, ()))} - self.copies.get(place, set())
        self.copies[place] = {*map(path_key, keywords)} - own - {*map(path_key, added)}
        self.keywords[place] = keywords

    def originals(self, place: Place) -> set[TagPath]:
        """Return the `path_key` of each keyword that a place holds, and not as a copy."""
        held = {path_key(tag) for tag, fields in self.keywords.get(place, {}).items() if fields}
        return held - self.copies.get(place, set())


def _heading(stamps: list[str], row: FileRow) -> str:
    """The first line of a stored memory, by which an unchanged file is told without parsing."""
    return "/".join([*stamps, ascii(_stem(row))]) + "\n"


def keywords_in(fields: Fields, known: Collection[TagPath] = ()) -> Keywords:
    """Return the tags that a place's fields hold."""
    return fields_by_tag(tags_by_field(fields, known))


def fields_by_tag(by_field: Mapping[Field, list[TagPath]]) -> Keywords:
    keywords: Keywords = {}
    spellings: dict[TagPath, TagPath] = {}
    for field, paths in by_field.items():
        for path in paths:
            tag = spellings.setdefault(path_key(path), path)
            keywords[tag] = keywords.get(tag, frozenset()) | {field}
    return keywords


def stamp_of(path: Path | None) -> str:
    """Return what changes whenever a file does, or "" if there is none."""
    with suppress(OSError):
        if path:
            # Metadata editors can keep both the size and the modification time.
            status = path.stat()
            return f"{status.st_size} {status.st_mtime_ns} {change_time(path, status)}"
    return ""


@dataclass(frozen=True)
class LocatedFile:
    """A file with the places that exist for it, and the sidecar that it would be given."""

    row: FileRow
    paths: dict[Place, Path]
    stamps: list[str]
    new_sidecar: tuple[Place, Path]

    @property
    def has_changed(self) -> bool:
        return not (self.row.memory or "").startswith(_heading(self.stamps, self.row) + "[")


@dataclass(frozen=True)
class Batch:
    """Work for one process. Files that differ in their extension alone are in the same batch."""

    root: Path
    rows: list[FileRow]
    run: str
    left_behind: frozenset[str]
    """The stamps of the sidecars of files that had these names before and were renamed."""
    code_page: str = DEFAULT_CODE_PAGE
    """That of IPTC text which is not UTF-8."""

    def photos(self) -> list[list[LocatedFile]]:
        """Return each photo's files, without those that are not on disk."""
        photos = defaultdict(list)
        for _, rows in groupby(self.rows, _stem):
            namesakes = list(rows)
            owner = _owner_of_short_sidecar(namesakes)
            for row in namesakes:
                twins = [other for other in namesakes if other.path.lower() == row.path.lower()]
                file = self._locate(row, row is owner, case_matters=len(twins) > 1)
                if file.stamps[Place.EMBEDDED]:
                    photos[row.photo].append(file)
        return list(photos.values())

    def _locate(self, row: FileRow, owns_short_sidecar: bool, case_matters: bool) -> LocatedFile:
        path = self.root / row.path
        names = {Place.LONG_SIDECAR: path.name}
        # `a.NEF.xmp` is the RAW's, not the short sidecar of an `a.NEF.jpg` made from it.
        if owns_short_sidecar and path.suffix and not medium_of(path.stem):
            names[Place.SHORT_SIDECAR] = path.stem
        sidecars = _sidecars_in(path.parent, self.run)
        paths = {Place.EMBEDDED: path}
        for place, name in names.items():
            found = sidecars.get(name_key(name), [])
            exact = [sidecar for sidecar in found if sidecar[:-4] == name]
            if fitting := exact if exact or case_matters else found:
                paths[place] = path.with_name(fitting[0])
        place = max(names) if medium_of(path.name) is Medium.RAW else Place.LONG_SIDECAR
        stamps = [stamp_of(paths.get(place)) for place in Place]
        return LocatedFile(row, paths, stamps, (place, path.with_name(names[place] + ".xmp")))


def batches(root: Path, rows: Iterable[FileRow], code_page: str) -> list[Batch]:
    """Split the files of a collection into batches, going through `rows` once."""
    keyed = []
    left_behind: dict[str, list[str]] = {}
    for row in rows:
        keyed.append((stem := _stem(row), row))
        if row.memory:
            *stamps, old_stem = row.memory.partition("\n")[0].split("/", len(Place))
            if old_stem != ascii(stem):
                left_behind.setdefault(old_stem, []).extend(filter(None, stamps[1:]))
    keyed.sort(key=itemgetter(0))

    found, run, start = [], uuid4().hex, 0
    while start < len(keyed):
        end = start + FILES_PER_BATCH
        while end < len(keyed) and keyed[end][0] == keyed[end - 1][0]:
            end += 1
        stems, members = zip(*keyed[start:end], strict=True)
        strays = [left_behind.get(ascii(stem), ()) for stem in stems] if left_behind else []
        found.append(Batch(root, list(members), run, frozenset().union(*strays), code_page))
        start = end
    return found


def split(batch: Batch) -> list[Batch]:
    """Return the smallest batches that hold the same files."""
    return [replace(batch, rows=list(rows)) for _, rows in groupby(batch.rows, _stem)]


def _stem(row: FileRow) -> str:
    stem, dot, extension = row.path.rpartition(".")
    return (stem if dot and "/" not in extension else row.path).lower()


def _owner_of_short_sidecar(namesakes: list[FileRow]) -> FileRow | None:
    """`a.xmp` is the RAW's, else the still's, else the video's; no one's if two could claim it."""
    for medium in (Medium.RAW, Medium.STILL, Medium.VIDEO):
        if claimants := [row for row in namesakes if medium_of(row.path) is medium]:
            is_one_photo = len({row.photo for row in claimants}) == 1
            return min(claimants, key=lambda row: row.path) if is_one_photo else None
    return None


@lru_cache(maxsize=64)
def _sidecars_in(folder: Path, run: str) -> dict[str, list[str]]:
    """Return the sidecars' names by the `name_key` of their stem, listing a folder once a `run`.

    Runs on a collection take turns, so any draft in the folder was left by a crash, and goes.
    """
    sidecars: dict[str, list[str]] = {}
    with suppress(OSError):
        for name in sorted(name for name in os.listdir(folder) if name[-4:].lower() == ".xmp"):  # noqa: PTH208
            if _DRAFT.fullmatch(name):
                with suppress(OSError):
                    (folder / name).unlink()
            else:
                sidecars.setdefault(name_key(name[:-4]), []).append(name)
    return sidecars
