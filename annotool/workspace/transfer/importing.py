"""Taking tags in from a file or from folder names, as one undo step. Any thread may call."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from annotool.arrays import IntArray, distinct
from annotool.catalog import rules, transfer
from annotool.catalog.edit import Edit
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.errors import AnnotoolError
from annotool.exchange.incoming import Incoming, folder_names, read_incoming
from annotool.exchange.records import TagRecord
from annotool.exchange.spelling import spell_tag
from annotool.exchange.table_columns import TableLayout
from annotool.features.matching import UNMATCHED
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.terms import Source, TagPath, Verdict, name_key
from annotool.workspace.curating.locked_vocabulary import refuse_new_terms
from annotool.workspace.merging.history import is_untouched, restore_history, with_tags_as_here
from annotool.workspace.privacy import tags_to_write
from annotool.workspace.transfer.conflicts import (
    ON_DONE_PHOTOS,
    Conflict,
    against_done_marks,
    as_conflicts,
    contradicts_curator,
    own_decisions,
)
from annotool.workspace.wording import MOST_LISTED, counted, listed, shortened
from annotool.workspace.workspace import Workspace

# A larger file is parsed in another process, where it does not compete with the window.
_SMALL_FILE_BYTES = 200_000
_SECONDS_TO_PARSE = 3600


@dataclass(frozen=True)
class ImportOptions:
    complete: bool = False
    """Mark the listed photos done for the tags in the file."""
    overwrite: bool = False
    """Let the file reverse the curator's own decisions."""
    dry_run: bool = False
    """Change nothing, and report what would happen."""
    layout: TableLayout = field(default_factory=TableLayout)


@dataclass(frozen=True)
class Imported:
    """What an import did. `yeses` and `noes` count the verdicts that were not already there."""

    options: ImportOptions
    photos: int
    yeses: int
    noes: int
    new_tags: int
    done: int
    conflicts: list[Conflict]
    on_done_photos: list[Conflict]
    """The yeses that reversed a no which a done mark implied."""
    unmatched: list[str]
    ambiguous: list[str]
    notes: list[str]

    def messages(self, most: int | None = MOST_LISTED) -> list[str]:
        """Return a summary and then the details, with at most `most` items of each kind."""
        verb = "Would import" if self.options.dry_run else "Imported"
        done = f", {self.done:,} marked done" if self.done else ""
        outcome = "overwritten" if self.options.overwrite else "left as you decided"
        verdicts = f"{self.yeses:,} yes and {self.noes:,} no for {counted(self.photos, 'photo')}"
        tags = counted(self.new_tags, "new tag")
        return [
            f"{verb} {verdicts}, with {tags}{done}." if self.photos else f"{verb} {tags}.",
            *self.notes,
            *listed(self.unmatched, "name", "matched no photo", most),
            *listed(self.ambiguous, "name", "could mean more than one photo", most),
            *listed(self.conflicts, "conflict", f"with your decisions, {outcome}", most),
            *listed(self.on_done_photos, "tag", ON_DONE_PHOTOS, most),
        ]


def import_file(
    workspace: Workspace, path: Path, options: ImportOptions, report: Report = silent
) -> Imported:
    """Import a table, a Lightroom keyword list (.txt) or annotool's JSON Lines (.jsonl)."""
    stage = f"Reading {path.name}"
    report(stage, 0, 0)
    candidates = list(paced(transfer.candidates(workspace.catalog.database)))
    job = path, candidates, workspace.prefix, workspace.folder.name, options.layout
    if path.is_file() and path.stat().st_size > _SMALL_FILE_BYTES:
        (incoming,) = run_isolated(
            read_incoming, [job], lambda: report(stage, 0, 0), seconds=_SECONDS_TO_PARSE
        )
        if isinstance(incoming, Unreadable):
            raise AnnotoolError(f"{path} cannot be read: there is not enough memory or time.")
    else:
        incoming = read_incoming(job)

    records = incoming.records
    if not records.files and not records.is_vocabulary:
        raise AnnotoolError(f"{path} has no rows below its header.")
    if records.files and (incoming.photos == UNMATCHED).all():
        cause = "could mean several" if incoming.ambiguous[0] else "matches none"
        raise AnnotoolError(
            f"No row of {path} matches a photo in {workspace.folder}: the first, "
            f"“{records.files[0]}”, {cause}. {' '.join(records.notes)}".strip()
        )
    if options.complete and not records.may_be_complete:
        raise AnnotoolError(
            f"{path} is not a table of all its photos' tags, so it cannot mark them done."
        )
    report("Saving tags", 0, 0)
    title = f"Import {path.name}"
    if records.history and is_untouched(workspace):
        would = _import(workspace, title, incoming, replace(options, dry_run=True))
        if not options.dry_run:
            restore_history(workspace, path, incoming, report)
        return replace(would, options=options)
    if records.history or any(records.fingerprints):
        incoming = with_tags_as_here(workspace, path, incoming, revive=options.overwrite)
    return _import(workspace, title, incoming, options)


def import_folder_names(
    workspace: Workspace, options: ImportOptions, photos: IntArray | None = None
) -> Imported:
    """Tag all photos, or some, with the subfolders that they are in."""
    snapshot = workspace.photos
    if photos is None:
        photos = np.flatnonzero(workspace.present(snapshot))
    incoming = folder_names([workspace.name(photo) for photo in paced(photos.tolist())], photos)
    return _import(workspace, "Import folder names", incoming, options)


def _import(
    workspace: Workspace, title: str, incoming: Incoming, options: ImportOptions
) -> Imported:
    records, matched = incoming.records, incoming.photos != UNMATCHED
    photos = distinct(incoming.photos[matched])
    files, positions, verdicts, sources = records.decisions[matched[records.decisions[:, 0]]].T
    catalog = workspace.catalog
    with catalog.rehearsal() if options.dry_run else catalog.action(title) as edit:
        is_needed = np.full(len(records.tags), records.is_vocabulary or options.complete)
        is_needed[positions] = True
        tags = np.full(len(records.tags), -1)
        needed = [records.tags[i] for i in np.flatnonzero(is_needed)]
        if not records.is_vocabulary:
            refuse_new_terms(workspace, (record.path for record in needed))
        tags[is_needed] = find_tags(edit, needed, records.is_vocabulary)
        if records.is_vocabulary:
            describe_tags(
                edit, dict(zip(tags.tolist(), records.tags, strict=True)), options.overwrite
            )

        rows = Ledger.of(incoming.photos[files], tags[positions], verdicts, sources, 0)
        said = rows.in_force()
        said = said[~rules.overruled(said, edit.tags.vocabulary)]
        clashing = contradicts_curator(edit, said)
        news = _news(edit, said if options.overwrite else said[~clashing])
        edit.decide(news.photos, news.tags, news.values, news.sources)
        standing = edit.before.standing(news.photos)
        had = np.append(standing.values, Verdict.UNKNOWN)[standing.find(news.keys)]
        news = news[had != news.values]
        clashes, on_done_photos = said[clashing], news[against_done_marks(edit, news)]

        for scope, done_files in records.done.items():
            done = incoming.photos[done_files]
            edit.mark_done(done[done != UNMATCHED], tags[list(scope)])
        if options.complete:
            edit.mark_done(photos, _with_full_parents(edit.tags.vocabulary, tags))
            left_out = _yeses_left_out(edit, photos, tags, said)
            if options.overwrite:
                edit.decide(left_out.photos, left_out.tags, Verdict.UNKNOWN, Source.IMPORTED)
            clashes = clashes.joined(replace(left_out, values=np.zeros_like(left_out.values)))
        vocabulary = edit.tags.vocabulary

    notes = list(records.notes)
    made = [tag for tag in tags_to_write(vocabulary) if tag not in edit.before.vocabulary]
    if options.dry_run and made:
        spelled = [spell_tag(vocabulary.path(tag)) for tag in made]
        notes.append(f"New tags: {'; '.join(shortened(spelled, MOST_LISTED))}.")
    kept = said.find(rows.keys)
    if overridden := int(np.sum((kept < 0) | (rows.values != said.values[kept]))):
        notes.append(f"{counted(overridden, 'verdict')} gave way to other rows of the file.")
    names = np.array(records.files, dtype=object)
    done_in_file = sum(matched[rows].sum() for rows in records.done.values())
    return Imported(
        options,
        photos=len(photos),
        yeses=int(np.count_nonzero(news.values == Verdict.YES)),
        noes=int(np.count_nonzero(news.values == Verdict.NO)),
        new_tags=len(vocabulary) - len(edit.before.vocabulary),
        done=len(photos) if options.complete else done_in_file,
        conflicts=as_conflicts(workspace, vocabulary, clashes),
        on_done_photos=as_conflicts(workspace, vocabulary, on_done_photos),
        unmatched=[name or "(no name)" for name in names[~matched & ~incoming.ambiguous]],
        ambiguous=names[incoming.ambiguous].tolist(),
        notes=notes,
    )


def find_tags(edit: Edit, records: list[TagRecord], is_vocabulary: bool) -> list[TagId]:
    """Find or make the tags. A term with an identifier is that term, whatever it is now called.

    A plain name joins a tag from before the import, and never one that the file itself tells
    apart from it.
    """
    before = edit.before.vocabulary
    deeper = {name_key(record.path[-1]) for record in records if len(record.path) > 1}
    roots = {name_key(record.path[0]) for record in records if len(record.path) > 1}
    found: dict[TagPath, TagId] = {}
    for record in paced(records):
        path = record.path
        if same := before.index.identifiers.get(record.identifier):
            found[path] = same[0].id
        elif path[:-1] in found and is_vocabulary:
            found[path] = edit.tags.place(path[-1:], found[path[:-1]])
        else:
            key = name_key(path[0])
            is_apart = is_vocabulary and len(path) == 1 and (key in deeper or key in roots)
            known = None if is_apart else before.find(path)
            found[path] = edit.tags.place(path) if known is None else known
    return [found[record.path] for record in records]


def _news(edit: Edit, said: Ledger) -> Ledger:
    """Leave out what already stands, so that it keeps its source and a guess stays a guess.

    A table makes a tag that was only read from files the curator's, and a backup restores more.
    """
    standing = edit.before.standing(said.photos)
    if not len(standing):
        return said
    place = standing.find(said.keys)
    stands = (place >= 0) & (standing.values[place] == said.values)
    return said[~stands | (_weight(said.sources) > _weight(standing.sources[place]))]


def _weight(sources: IntArray) -> IntArray:
    return np.select([sources == Source.FILE, sources == Source.IMPORTED], [0, 1], 2)


def describe_tags(edit: Edit, records: dict[TagId, TagRecord], overwrite: bool) -> None:
    """Give tags their properties. Without `overwrite`, only those still at their default."""
    blank = vars(TagRecord(()))
    for tag, record in paced(records.items()):
        old = edit.tags[tag]
        properties = {
            name: value
            for name, value in vars(record).items()
            if name != "path" and value != blank[name]
            if overwrite or getattr(old, name) == blank[name]
        }
        properties["synonyms"] = old.synonyms + record.synonyms
        edit.tags.put(replace(old, **properties))
    if not overwrite:
        own = own_decisions(edit.before.standing())
        lost = own.tags[rules.overruled(own, edit.tags.vocabulary)]
        for tag in set(rules.with_ancestors(lost, edit.tags.vocabulary)[0].tolist()):
            was_exclusive = edit.before.vocabulary[tag].exclusive
            edit.tags.put(replace(edit.tags[tag], exclusive=was_exclusive))


def _with_full_parents(vocabulary: Vocabulary, tags: IntArray) -> list[TagId]:
    """A file that speaks for all the children of a tag speaks for that tag too."""
    covered = set(tags.tolist())
    for tag in reversed(list(vocabulary)):
        if (children := vocabulary.children(tag)) and covered.issuperset(children):
            covered.add(tag)
    return list(covered)


def _yeses_left_out(edit: Edit, photos: IntArray, tags: IntArray, said: Ledger) -> Ledger:
    """Return the standing yeses that a complete table denies by its silence."""
    standing = edit.before.standing(photos)
    yeses = standing[(standing.values == Verdict.YES) & np.isin(standing.tags, tags)]
    implied = pair_keys(*rules.implied_yeses(said, edit.tags.vocabulary))
    return yeses[~np.isin(yeses.keys, np.concatenate([implied, said.keys]))]
