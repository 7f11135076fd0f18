"""Planning and making the changes that put a photo's tags in its sidecars or its own file."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange.embedding import Rehearsal, Unsafe, can_embed, embed, rehearse
from annotool.exchange.exiftool import ExifTool
from annotool.exchange.keyword_fields import Field, Fields, difference, spell_fields, tags_by_field
from annotool.exchange.keyword_files import (
    Batch,
    FileRow,
    Held,
    LocatedFile,
    Memory,
    Place,
    keywords_in,
    stamp_of,
)
from annotool.exchange.sidecar import Sidecar
from annotool.exchange.striking import private_words
from annotool.terms import TagPath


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
    known: list[TagPath]
    """The tags that `fields` spell."""
    embedding: Rehearsal | None = None
    struck: Collection[str] = ()
    """The private words to take out of a sidecar's other keyword fields."""

    @property
    def is_new(self) -> bool:
        return not self.stamp


@dataclass(frozen=True)
class Wanted:
    """The tags that some photos of a batch should have."""

    batch: Batch
    tags: Mapping[int, list[TagPath]]
    categories: Collection[TagPath]
    private: Collection[TagPath]
    embed: bool
    held: Held


@dataclass
class Planned:
    """The changes that are needed, and a sentence for each file that cannot have its own."""

    changes: list[Change] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unsafe: list[str] = field(default_factory=list)
    """The photos that get a sidecar in place of embedding."""


@dataclass
class WrittenBatch:
    """How many files were written, their rows as they are to be kept, and what failed."""

    count: int = 0
    rows: list[FileRow] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def plan_changes(wanted: Wanted) -> Planned:
    """Existing sidecars are updated when embedding too, or they would hide the new keywords."""
    planned = Planned()
    photos = [files for files in wanted.batch.photos() if files[0].row.photo in wanted.tags]
    with closing(ExifTool()) as exiftool:
        for file in (file for files in photos for file in files):
            sidecars = [item for item in file.paths.items() if item[0] is not Place.EMBEDDED]
            if not (wanted.embed and _plan_embedding(exiftool, file, wanted, planned)):
                sidecars = sidecars or [file.new_sidecar]
            for place, path in sidecars:
                try:
                    if change := _change(file, place, path, wanted):
                        planned.changes.append(change)
                except AnnotoolError as error:
                    planned.problems.append(str(error))
    return planned


def make_changes(job: tuple[list[Change], Mapping[int, FileRow]]) -> WrittenBatch:
    """Make the changes, given their files' rows by id. One that fails does not stop the rest."""
    changes, rows = job
    written = WrittenBatch()
    memories = {change.file: Memory.of(rows[change.file]) for change in changes}
    with closing(ExifTool()) as exiftool:
        for change in changes:
            try:
                if change.embedding:
                    embed(exiftool, change.path, change.embedding)
                elif stamp_of(change.path) == change.stamp:
                    sidecar = Sidecar(change.path)
                    sidecar.strike(change.struck, change.fields)
                    sidecar.write(change.fields)
                else:
                    raise AnnotoolError(
                        f"{change.path} was changed by another program meanwhile: write it again."
                    )
            except AnnotoolError as error:
                written.problems.append(str(error))
                continue
            written.count += 1
            memories[change.file].put(change.place, keywords_in(change.fields, change.known))
            memories[change.file].stamps[change.place] = stamp_of(change.path)
    written.rows = [memory.stored_in(rows[file]) for file, memory in memories.items()]
    return written


def _plan_embedding(
    exiftool: ExifTool, file: LocatedFile, wanted: Wanted, planned: Planned
) -> bool:
    """Add the change to a photo's own file to the plan, and tell whether that file will do."""
    path, stamp = file.paths[Place.EMBEDDED], file.stamps[Place.EMBEDDED]
    tags = wanted.tags[file.row.photo]
    if not can_embed(path):
        return False
    memory, held = Memory.of(file.row), wanted.held.get((file.row.id, Place.EMBEDDED), ())
    if stamp != memory.stamps[Place.EMBEDDED]:
        planned.unsafe.append(f"{path}: it has keywords that have not been read yet.")
        return False
    try:
        known = memory.keywords.get(Place.EMBEDDED, ())
        found = rehearse(
            exiftool,
            path,
            tags,
            wanted.categories,
            wanted.private,
            held,
            known,
            wanted.batch.code_page,
        )
    except Unsafe as reason:
        planned.unsafe.append(f"{path}: {reason}.")
        return False
    if found:
        where = file.row.id, Place.EMBEDDED, stamp
        planned.changes.append(
            Change(path, found.added, found.removed, *where, found.fields, [*tags, *held], found)
        )
    return True


def _change(file: LocatedFile, place: Place, path: Path, wanted: Wanted) -> Change | None:
    present = (sidecar := Sidecar(path)).fields()
    memory = Memory.of(file.row)
    if file.stamps[place] != memory.stamps[place]:
        raise AnnotoolError(f"{path} has keywords that have not been read yet.")
    tags, held = wanted.tags[file.row.photo], wanted.held.get((file.row.id, place), ())
    own = tags_by_field(present, memory.keywords.get(place, ()))
    # A sidecar with no keywords lets the embedded ones show through.
    shown = own or {Field.SUBJECT: list(memory.keywords.get(Place.EMBEDDED, ()))}
    found = difference(shown, tags, held)
    secret = (
        private_words(wanted.private, (*tags, *held))
        if wanted.private and file.stamps[place]
        else ()
    )
    has_secret = sidecar.strike(secret, own.keys() | present.keys() - {Field.ACDSEE})
    if not (has_secret or found.needs_writing or difference(own, tags, held).needs_writing):
        return None
    fields = spell_fields(tags, present, wanted.categories, held)
    where = file.row.id, place, file.stamps[place]
    struck = secret if has_secret else ()
    return Change(path, found.added, found.removed, *where, fields, [*tags, *held], None, struck)
