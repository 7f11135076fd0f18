"""Planning and making the changes that put a photo's tags in its sidecars or its own file."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange import exiftool
from annotool.exchange.keyword_fields import Fields, spell_fields, tags_by_field
from annotool.exchange.keyword_files import (
    Batch,
    FileRow,
    LocatedFile,
    Memory,
    Place,
    keywords_in,
    stamp_of,
)
from annotool.exchange.keyword_merge import read_fields
from annotool.exchange.sidecar import Sidecar
from annotool.terms import TagPath, path_key


@dataclass(frozen=True)
class Change:
    """One file to write: a sidecar, or a photo if `place` is `EMBEDDED`."""

    path: Path
    added: list[TagPath]
    removed: list[TagPath]
    file: int
    place: Place
    stamp: str
    fields: Fields

    @property
    def is_new(self) -> bool:
        return not self.stamp


@dataclass(frozen=True)
class Wanted:
    """The tags that some photos of a batch should have."""

    batch: Batch
    tags: Mapping[int, list[TagPath]]
    categories: Collection[TagPath]
    embed: bool


@dataclass
class Written:
    """How many files were written, their rows as they are to be kept, and what failed."""

    count: int = 0
    rows: list[FileRow] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def plan_changes(wanted: Wanted) -> tuple[list[Change], list[str]]:
    """Return the changes that are needed, and why some files cannot have theirs."""
    changes, problems = [], []
    for files in wanted.batch.photos():
        for file in files if files[0].row.photo in wanted.tags else ():
            for place, path in _targets(file, wanted.embed):
                try:
                    if change := _change(file, place, path, wanted):
                        changes.append(change)
                except AnnotoolError as error:
                    problems.append(str(error))
    return changes, problems


def make_changes(job: tuple[list[Change], Mapping[int, FileRow]]) -> Written:
    """Make the changes, given their files' rows by id. One that fails does not stop the rest."""
    changes, rows = job
    failures = {
        change.path: f"{change.path} was changed by another program meanwhile: write it again."
        for change in changes
        if stamp_of(change.path) != change.stamp
    }
    inside = [c for c in changes if c.place is Place.EMBEDDED and c.path not in failures]
    failures |= exiftool.embed({change.path: change.fields for change in inside})
    written = Written(problems=list(failures.values()))
    memories = {change.file: Memory.of(rows[change.file]) for change in changes}
    for change in changes:
        if change.path in failures:
            continue
        try:
            if change.place is not Place.EMBEDDED:
                Sidecar(change.path).write(change.fields)
        except AnnotoolError as error:
            written.problems.append(str(error))
            continue
        written.count += 1
        memories[change.file].keywords[change.place] = keywords_in(change.fields)
        memories[change.file].stamps[change.place] = stamp_of(change.path)
    written.rows = [memory.stored_in(rows[file]) for file, memory in memories.items()]
    return written


def _targets(file: LocatedFile, embed: bool) -> Iterator[tuple[Place, Path]]:
    """Existing sidecars are updated when embedding too, or they would hide the new keywords."""
    sidecars = [item for item in file.paths.items() if item[0] is not Place.EMBEDDED]
    yield from sidecars
    if embed and exiftool.can_embed(file.paths[Place.EMBEDDED]):
        yield Place.EMBEDDED, file.paths[Place.EMBEDDED]
    elif not sidecars:
        yield file.new_sidecar


def _change(file: LocatedFile, place: Place, path: Path, wanted: Wanted) -> Change | None:
    present = read_fields(path, place) or {}
    memory = Memory.of(file.row)
    if file.stamps[place] != memory.stamps[place]:
        raise AnnotoolError(f"{path} has keywords that have not been read yet.")
    tags = wanted.tags[file.row.photo]
    fields = spell_fields(tags, present, wanted.categories)
    by_field = tags_by_field(present)
    # A sidecar with no keywords lets the embedded ones show through.
    shown = keywords_in(present) if by_field else memory.keywords.get(Place.EMBEDDED, {})
    old, new = set(map(path_key, shown)), set(map(path_key, tags))
    if old == new:
        if all(set(entries) == set(present.get(name, ())) for name, entries in fields.items()):
            return None
        # An original is not rewritten merely to spell the same tags in one more field.
        if place is Place.EMBEDDED and all(set(map(path_key, v)) == new for v in by_field.values()):
            return None
    added = [tag for tag in tags if path_key(tag) not in old]
    removed = [tag for tag in shown if path_key(tag) not in new]
    return Change(path, added, removed, file.row.id, place, file.stamps[place], fields)
