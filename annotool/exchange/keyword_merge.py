"""Finding what other programs changed in a photo's keywords since they were last seen."""

from dataclasses import dataclass, field
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange.keyword_fields import Field, Fields, tags_by_field
from annotool.exchange.keyword_files import (
    Batch,
    FileRow,
    Keywords,
    LocatedFile,
    Memory,
    Place,
    keywords_in,
)
from annotool.exchange.limits import check_tag
from annotool.exchange.sidecar import Sidecar
from annotool.terms import TagPath, path_key


@dataclass
class Edits:
    """The photos that gained and lost each tag, and the files' rows as they are to be kept."""

    added: dict[TagPath, list[int]] = field(default_factory=dict)
    removed: dict[TagPath, list[int]] = field(default_factory=dict)
    rows: list[FileRow] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_edits(batch: Batch) -> Edits:
    """Read the places that changed. Call it in a process of its own: exiv2 can crash."""
    edits = Edits()
    for files in batch.photos():
        changed = [file for file in files if file.has_changed]
        memories = [Memory.of(file.row) for file in changed]
        has_sidecar = False
        # Sidecars go first, because on a first reading they hide the embedded keywords.
        for place in reversed(Place):
            for file, memory in zip(changed, memories, strict=True):
                is_hidden = has_sidecar and place is Place.EMBEDDED and file.row.memory is None
                added, removed = _read_place(file, place, memory, edits.problems)
                if file.stamps[place] in batch.left_behind:
                    # Photos were renamed without their sidecars, and this is another's.
                    continue
                for tag in () if is_hidden else added:
                    edits.added.setdefault(tag, []).append(file.row.photo)
                for tag in removed:
                    edits.removed.setdefault(tag, []).append(file.row.photo)
                has_sidecar |= place is not Place.EMBEDDED and place in memory.keywords
        edits.rows += [m.stored_in(file.row) for file, m in zip(changed, memories, strict=True)]
    return edits


def read_fields(path: Path, place: Place) -> Fields | None:
    """Return a place's keyword fields, or None where it has nowhere to hold any."""
    if place is Place.EMBEDDED:
        from annotool.exchange.embedded import read_embedded

        return read_embedded(path)
    sidecar = Sidecar(path)
    return None if sidecar.is_blank else sidecar.fields()


def _read_place(
    file: LocatedFile, place: Place, memory: Memory, problems: list[str]
) -> tuple[list[TagPath], list[TagPath]]:
    """Bring the memory of one place up to date, and return the tags added and removed there."""
    if memory.stamps[place] == file.stamps[place]:
        return [], []
    memory.stamps[place] = file.stamps[place]
    path = file.paths.get(place)
    before = memory.keywords.get(place, {})
    try:
        fields = read_fields(path, place) if path else None
        now = keywords_in(fields or {}, before)
        for tag in now:
            check_tag(tag, str(path))
    except AnnotoolError as error:
        problems.append(str(error))
        # Only damage inside a photo is not tried again, and so not reported at every scan.
        if place is not Place.EMBEDDED or isinstance(error.__cause__, OSError):
            memory.stamps[place] = "unread"
        return [], []
    if fields is None:
        # A place that is gone removes nothing, now or when a new one is made in its stead.
        if before:
            memory.keywords[place] = dict.fromkeys(before, frozenset())
        return [], []

    present = tags_by_field(fields).keys()
    if place not in memory.keywords:
        if not present:
            return [], []
        before = _starting_point(now, memory.keywords.get(Place.EMBEDDED, {}))
    memory.keywords[place] = now
    # Programs drop the fields that they do not know, and dc:subject only when it is empty.
    return _compare(before, now, {Field.SUBJECT, *present} if present else set(Field))


def _starting_point(sidecar: Keywords, embedded: Keywords) -> Keywords:
    """A new sidecar that shares a tag with the file began as a copy of the file's keywords."""
    now = {path_key(tag): fields for tag, fields in sidecar.items()}
    if now.keys().isdisjoint(map(path_key, embedded)):
        return {}
    return {tag: now.get(path_key(tag), frozenset(Field)) for tag in embedded}


def _compare(
    before: Keywords, now: Keywords, witnesses: set[Field]
) -> tuple[list[TagPath], list[TagPath]]:
    """Compare field by field, since most programs edit some fields and leave the others stale."""
    old = {path_key(tag): fields for tag, fields in before.items()}
    new = {path_key(tag): fields for tag, fields in now.items()}
    old_fields = frozenset().union(*old.values())
    added = [
        tag
        for tag, fields in now.items()
        if (was := old.get(path_key(tag))) is None or (fields - was) & old_fields
    ]
    removed = [
        tag
        for tag, fields in before.items()
        if (fields - new.get(path_key(tag), frozenset())) & witnesses
    ]
    return added, removed
