"""Finding what other programs changed in a photo's keywords since they were last seen."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from itertools import product
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange.details import Details, first_said, xmp_details
from annotool.exchange.keyword_fields import MAIN_FIELDS, Field, Fields, tags_by_field
from annotool.exchange.keyword_files import (
    Batch,
    FileRow,
    Keywords,
    LocatedFile,
    Memory,
    Place,
    fields_by_tag,
    keywords_in,
)
from annotool.exchange.limits import check_tag
from annotool.exchange.named_regions import NamedRegion, named_regions
from annotool.exchange.sidecar import Sidecar
from annotool.media.placeholders import is_placeholder
from annotool.terms import TagPath, path_key


class Event(Enum):
    """What happened to a keyword in one place."""

    ADDED = auto()
    HIDDEN = auto()
    """A photo that is read for the first time has it, and its sidecar lacks it."""
    REMOVED = auto()
    DISPUTED = auto()
    """It was removed, but another of the photo's files has it, and not by our writing."""


@dataclass
class Edits:
    """What some files newly say, and their rows as they are to be kept."""

    events: dict[tuple[Event, TagPath], list[tuple[int, int, int]]] = field(default_factory=dict)
    """The photo, the file and the `Place` of each occurrence."""
    rows: list[FileRow] = field(default_factory=list)
    details: dict[int, Details] = field(default_factory=dict)
    """By file."""
    regions: dict[int, list[NamedRegion]] = field(default_factory=dict)
    """By photo, for those that have a list of regions."""
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Reading:
    """The fields of a place that has changed, or None if it is gone or has room for none."""

    file: LocatedFile
    memory: Memory
    place: Place
    fields: Fields | None
    plain_tags: Collection[TagPath]
    """What the fields say to one who knows nothing else of the photo."""
    is_unchanged: bool
    """Whether it is read again only because the memory of it is not current."""


def read_edits(batch: Batch) -> Edits:
    """Read the places that changed. Call it in a process of its own: exiv2 can crash."""
    edits = Edits()
    for files in batch.photos():
        if any(file.has_changed for file in files):
            _read_photo(files, batch, edits)
    return edits


def _read_photo(files: list[LocatedFile], batch: Batch, edits: Edits) -> None:
    memories, left_behind = [Memory.of(file.row) for file in files], batch.left_behind
    opened = _Opened(batch.code_page)
    readings = [
        reading
        for place in Place
        for file, memory in zip(files, memories, strict=True)
        if (reading := _read_place(file, memory, place, opened, edits.problems))
    ]
    remembered = [tag for memory in memories for tags in memory.keywords.values() for tag in tags]
    changes = []
    for reading in readings:
        others = [tag for other in readings if other is not reading for tag in other.plain_tags]
        paths = [tag for tag in remembered + others if len(tag) > 1]
        names = {name for path in paths for name in path}
        paths += [tag for tag in others if "," in tag[0] and tag[0] not in names]
        is_new = reading.place not in reading.memory.keywords
        paths += [tag for tag in remembered if len(tag) == 1 and (is_new or "," in tag[0])]
        added, removed = _update(reading, paths)
        # Otherwise photos were renamed without their sidecars, and this is another's.
        if reading.file.stamps[reading.place] not in left_behind:
            changes.append((reading, added, removed))

    sidecars = [
        tags
        for file, memory in zip(files, memories, strict=True)
        for place, tags in memory.keywords.items()
        if place is not Place.EMBEDDED and place in file.paths
        if file.stamps[place] not in left_behind
    ]
    in_sidecars = {path_key(tag) for tags in sidecars for tag in tags}
    for reading, added, removed in changes:
        row, place, memory = reading.file.row, reading.place, reading.memory
        events = dict.fromkeys(added, Event.ADDED)
        if place is Place.EMBEDDED and sidecars and not memory.is_current:
            hidden = [t for t in memory.keywords.get(place, ()) if path_key(t) not in in_sidecars]
            events |= dict.fromkeys(hidden, Event.HIDDEN)
        elsewhere = [(m, p) for m in memories for p in m.keywords if m is not memory or p != place]
        kept = {key for m, p in (elsewhere if removed else ()) for key in m.originals(p)}
        for tag in removed:
            events.setdefault(tag, Event.DISPUTED if path_key(tag) in kept else Event.REMOVED)
        for tag, event in events.items():
            edits.events.setdefault((event, tag), []).append((row.photo, row.id, place))
    edits.rows += [m.stored_in(file.row) for file, m in zip(files, memories, strict=True)]
    if not any(is_placeholder(path) for file in files for path in file.paths.values()):
        details = opened.details(files, left_behind)
        edits.details |= {file.row.id: details for file in files}
    if (regions := opened.regions(files, left_behind)) is not None:
        edits.regions[files[0].row.photo] = regions


class _Opened:
    """The places of one photo, each read at most once."""

    def __init__(self, code_page: str) -> None:
        from annotool.exchange.embedded import read_contents

        self._embedded = cache(partial(read_contents, code_page=code_page))
        self._sidecar = cache(Sidecar)

    def fields(self, path: Path, place: Place) -> Fields | None:
        """Return a place's keyword fields, or None where it has nowhere to hold any."""
        if place is Place.EMBEDDED:
            return self._embedded(path).fields
        sidecar = self._sidecar(path)
        return None if sidecar.is_blank else sidecar.fields()

    def details(self, files: list[LocatedFile], left_behind: Collection[str]) -> Details:
        """A sidecar comes before the photo, detail by detail. What is unreadable says nothing."""
        found: list[Details] = []
        for place, file in product(Place, files):
            if (path := file.paths.get(place)) and file.stamps[place] not in left_behind:
                with suppress(AnnotoolError):
                    if place is Place.EMBEDDED:
                        found.append(self._embedded(path).details)
                    else:
                        found.insert(0, self._sidecar_details(path, file))
        return first_said(found)

    def regions(
        self, files: list[LocatedFile], left_behind: Collection[str]
    ) -> list[NamedRegion] | None:
        """Return the first list of regions, sidecars first. A place in doubt ends the search."""
        with suppress(AnnotoolError):
            for place, file in product(reversed(Place), files):
                if (path := file.paths.get(place)) and file.stamps[place] not in left_behind:
                    if place is Place.EMBEDDED:
                        regions = self._embedded(path).regions
                    else:
                        regions = named_regions([self._sidecar(path)])
                    if regions is not None:
                        return regions
        return None

    def _sidecar_details(self, path: Path, file: LocatedFile) -> Details:
        """A sidecar's own time is a correction, and the camera's only adds digits to a date."""
        details = xmp_details(sidecar := self._sidecar(path))
        if not sidecar.texts("exif:DateTimeOriginal"):
            with suppress(AnnotoolError):
                camera_time = self._embedded(file.paths[Place.EMBEDDED]).camera_time
                return details if details.taken is None else xmp_details(sidecar, camera_time)
        return details


def _read_place(
    file: LocatedFile, memory: Memory, place: Place, opened: _Opened, problems: list[str]
) -> _Reading | None:
    """Return None for a place that is unchanged or cannot be read."""
    is_unchanged = memory.stamps[place] == file.stamps[place]
    if is_unchanged and memory.is_current:
        return None
    if (path := file.paths.get(place)) and is_placeholder(path):
        return None
    memory.stamps[place] = file.stamps[place]
    try:
        fields = opened.fields(path, place) if path else None
        tags = keywords_in(fields or {})
        for tag in tags:
            check_tag(tag, str(path))
    except AnnotoolError as error:
        problems.append(str(error))
        # Only damage inside a photo is not tried again, and so not reported at every scan.
        if place is not Place.EMBEDDED or getattr(error.__cause__, "errno", None):
            memory.stamps[place] = "unread"
        return None
    return _Reading(file, memory, place, fields, tags, is_unchanged)


def _update(reading: _Reading, paths: list[TagPath]) -> tuple[list[TagPath], list[TagPath]]:
    """Bring the memory of one place up to date, and return the tags added and removed there.

    `paths` are tags of the same photo that a flat or cut word here may stand for.
    """
    memory, place, fields = reading.memory, reading.place, reading.fields
    before = memory.keywords.get(place, {})
    if fields is None:
        # A place that is gone removes nothing, now or when a new one is made in its stead.
        if before:
            memory.keywords[place] = dict.fromkeys(before, frozenset())
        return [], []

    by_field = tags_by_field(fields, [*before, *paths])
    present, now = by_field.keys(), fields_by_tag(by_field)
    if place not in memory.keywords:
        if not present:
            return [], []
        if memory.is_current:
            before = _starting_point(now, memory.keywords.get(Place.EMBEDDED, {}))
    elif not memory.is_current:
        before = _as_read_today(before, now, reading.is_unchanged)
    # Programs drop the fields that they do not know, and dc:subject only when it is empty.
    witnesses = {Field.SUBJECT, *present} if present else set(Field)
    added, removed = _compare(before, now, witnesses - {Field.ACDSEE})
    memory.put(place, now, added)
    return added, removed


def _starting_point(sidecar: Keywords, embedded: Keywords) -> Keywords:
    """A new sidecar that shares a tag with the file began as a copy of the file's keywords."""
    now = {path_key(tag): fields for tag, fields in sidecar.items()}
    if now.keys().isdisjoint(map(path_key, embedded)):
        return {}
    return {tag: now.get(path_key(tag), frozenset(Field)) for tag in embedded}


def _as_read_today(before: Keywords, now: Keywords, is_unchanged: bool) -> Keywords:
    """Catalog format 1 remembered all flat fields as dc:subject, and knew fewer fields."""
    new = {path_key(tag): fields for tag, fields in now.items()}
    if is_unchanged:
        return {tag: new[path_key(tag)] for tag in before if path_key(tag) in new}
    return {
        tag: fields - {Field.SUBJECT} | new[key] if (key := path_key(tag)) in new else fields
        for tag, fields in before.items()
    }


def _compare(
    before: Keywords, now: Keywords, witnesses: set[Field]
) -> tuple[list[TagPath], list[TagPath]]:
    """Compare field by field, since most programs edit some fields and leave the others stale."""
    old = {path_key(tag): fields for tag, fields in before.items()}
    new = {path_key(tag): fields for tag, fields in now.items()}
    old_fields = frozenset().union(*old.values()) & MAIN_FIELDS
    added = [
        tag
        for tag, fields in now.items()
        if (was := old.get(path_key(tag))) is None or (fields - was) & old_fields
    ]
    # digiKam keeps only `Fruit|orange` of that and a plain `orange`.
    covered = {part for key in new for n in range(1, len(key)) for part in (key[:n], key[-1:])}
    removed = []
    for tag, fields in before.items():
        left = new.get(path_key(tag), frozenset())
        lost = (fields - left) & witnesses
        if (lost & MAIN_FIELDS if left else lost) and path_key(tag) not in covered:
            removed.append(tag)
    return added, removed
