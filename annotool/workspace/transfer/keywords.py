"""Keeping tags in step with the keywords in photos and sidecars. Any thread may call."""

import codecs
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field, replace

from annotool.catalog import pending, transfer
from annotool.catalog.ledger import Ledger
from annotool.catalog.past_names import PastNames
from annotool.catalog.succession import predecessors
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.exchange.keyword_files import DEFAULT_CODE_PAGE, Batch, FileRow, batches, split
from annotool.exchange.keyword_merge import Edits, Event, read_edits
from annotool.exchange.spelling import spell_tag
from annotool.locking import turn
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.terms import TagPath, name_key
from annotool.workspace.curating.locked_vocabulary import is_locked
from annotool.workspace.privacy import A_PRIVATE_TAG
from annotool.workspace.transfer.keyword_decisions import ScanContext, Verdicts, decide_from_files
from annotool.workspace.transfer.named_regions import take_in_regions
from annotool.workspace.wording import counted, listed
from annotool.workspace.workspace import Workspace

STAGE = "Reading keywords"
_BATCHES_PER_STEP = 4
_FILES_READ_AHEAD = 20_000
_FILES_NAMED = 3
_CODE_PAGE = "IPTC code page"
_SPELLINGS = "keyword spellings"


@dataclass(frozen=True)
class KeywordNews:
    """What the curator should be told of a reading."""

    notes: list[str] = field(default_factory=list)
    changed: int = 0
    """How many photos gained or lost a tag, or got a pending change."""


def read_keywords(workspace: Workspace, report: Report = silent) -> KeywordNews:
    """Take in the keywords that were added or removed in files since they were last seen.

    What goes against the curator becomes a pending change. An unchanged file is not opened.
    """
    if workspace.read_only:
        return KeywordNews()
    with keywords_turn(workspace, report):
        return take_in_edits(workspace, report)


def keywords_turn(workspace: Workspace, report: Report) -> AbstractContextManager[None]:
    """Wait until no other thread or process reads or writes this collection's keywords."""
    workspace.check_in_place()
    lock_file = workspace.location.library / "keywords.lock"
    return turn(lock_file, "Waiting for other work on keywords", report)


def folder_batches(workspace: Workspace) -> list[Batch]:
    """Return the files that are present in the workspace's folder."""
    rows = paced(transfer.keyword_rows(workspace.catalog.database))
    inside = (row for row in rows if row.path.startswith(workspace.prefix))
    return batches(workspace.root, inside, iptc_code_page(workspace))


def iptc_code_page(workspace: Workspace) -> str:
    """Return the character set of IPTC text that is not UTF-8, which no file states."""
    return str(workspace.catalog.settings.get(_CODE_PAGE, DEFAULT_CODE_PAGE))


def set_iptc_code_page(workspace: Workspace, name: str) -> None:
    """Choose it, and have the next scan read the photos again."""
    try:
        name = codecs.lookup(f"cp{name}" if name.isdigit() else name).name
        b"\xe0".decode(name, "replace")
    except (LookupError, ValueError):
        raise AnnotoolError(f"“{name}” is no code page; Cyrillic, say, is cp1251.") from None
    if name != iptc_code_page(workspace):
        with keywords_turn(workspace, silent), workspace.catalog.database.writing():
            workspace.catalog.settings.set(_CODE_PAGE, name)
            transfer.read_photos_again(workspace.catalog.database)


def take_in_edits(workspace: Workspace, report: Report) -> KeywordNews:
    """Do the work of `read_keywords`, for a caller who holds the `keywords_turn`."""
    jobs = folder_batches(workspace)
    # For a small folder, looking here is quicker than starting a process.
    if len(jobs) == 1 and not any(file.has_changed for files in jobs[0].photos() for file in files):
        return KeywordNews()
    problems: list[str] = []
    saved: list[Verdicts] = []
    unsaved: list[Edits] = []
    with closing(_read(jobs, report)) as results:
        for edits in results:
            problems += edits.problems
            unsaved.append(edits)
            if sum(len(edits.rows) for edits in unsaved) >= _FILES_READ_AHEAD:
                saved += _save_in_steps(workspace, unsaved)
                unsaved = []
    saved += _save_in_steps(workspace, unsaved)
    added, removed = [step.added for step in saved], [step.removed for step in saved]
    changed = {photo for decisions in added + removed for photo in decisions.photos.tolist()}
    changed.update(claim.photo for step in saved for claim in step.claims)
    notes = [
        *listed(problems, "file", "passed over, with keywords that cannot be read"),
        *listed(_by_tag(workspace, added), "tag", "added from files"),
        *listed(_by_tag(workspace, removed), "tag", "removed, as in the files", None),
    ]
    return KeywordNews(notes, len(changed))


def remember(workspace: Workspace, rows: Sequence[FileRow], tags: dict[TagPath, TagId]) -> None:
    """Store what files now hold, and which tag each spelling there means, in case it is renamed."""
    catalog = workspace.catalog
    with catalog.database.writing():
        catalog.files.remember_keywords({row.id: row.memory for row in rows if row.memory})
        if spellings := {pending.spelling(path): tag for path, tag in tags.items()}:
            catalog.settings.set(_SPELLINGS, catalog.settings.get(_SPELLINGS, {}) | spellings)


def _read(jobs: list[Batch], report: Report) -> Generator[Edits, None, None]:
    total, done = sum(len(job.rows) for job in jobs), 0
    with closing(run_isolated(read_edits, jobs, lambda: report(STAGE, done, total))) as results:
        for job, result in zip(jobs, results, strict=True):
            if not isinstance(result, Unreadable):
                yield result
            elif len(parts := split(job)) > 1:
                yield from _read(parts, report)
            else:
                yield Edits(problems=[f"{job.root / job.rows[0].path}: {result}."])
            done += len(job.rows)
            report(STAGE, done, total)


def _save_in_steps(workspace: Workspace, unsaved: list[Edits]) -> list[Verdicts]:
    """Each step knows the paths of all, which a plain word in an earlier file may stand for."""
    unsaved, branches = [edits for edits in unsaved if edits.rows], defaultdict(set)
    for path in {path for e in unsaved for event, path in e.events if event is Event.ADDED}:
        for depth in range(2, len(path) + 1):
            branches[name_key(path[depth - 1])].add(path[:depth])
    return [
        _save(workspace, unsaved[start : start + _BATCHES_PER_STEP], branches)
        for start in range(0, len(unsaved), _BATCHES_PER_STEP)
    ]


def _save(
    workspace: Workspace, unsaved: list[Edits], branches: dict[str, set[TagPath]]
) -> Verdicts:
    """Save the edits and the memory of them in one transaction, so that none is seen twice."""
    catalog = workspace.catalog
    with catalog.changing_files() as files:
        files.save_details({file: said for e in unsaved for file, said in e.details.items()})
    with (
        catalog.action("Read keywords", undoable=False) as edit,
        catalog.database.reading() as connection,
    ):
        photos = {row.photo for edits in unsaved if edits.events for row in edits.rows}
        earlier = predecessors(catalog.database, catalog.photos, photos)
        spellings = catalog.settings.get(_SPELLINGS, {})
        context = ScanContext(
            spellings, branches, is_locked(workspace), earlier, PastNames(connection)
        )
        verdicts = decide_from_files(edit, unsaved, context)
        regions = {photo: found for e in unsaved for photo, found in e.regions.items()}
        named = take_in_regions(edit, regions, catalog.photos.orientations)
        verdicts = replace(verdicts, added=verdicts.added.joined(named))
        said_anew = (
            (file, place, keyword)
            for edits in unsaved
            for (_, keyword), places in edits.events.items()
            for _, file, place in places
        )
        pending.withdraw(catalog.database, said_anew)
        pending.note(catalog.database, verdicts.claims)
        remember(workspace, [row for edits in unsaved for row in edits.rows], verdicts.tags)
    return verdicts


def _by_tag(workspace: Workspace, steps: list[Ledger]) -> list[str]:
    """Return a line for each tag, the commonest first: `beach: a.jpg, b.jpg`."""
    photos = defaultdict(list)
    for step in paced(steps):
        for tag, photo in zip(step.tags.tolist(), step.photos.tolist(), strict=True):
            photos[tag].append(photo)
    vocabulary, lines = workspace.labels.vocabulary, []
    for tag in sorted(photos.keys() & vocabulary.keys(), key=lambda tag: (-len(photos[tag]), tag)):
        name = A_PRIVATE_TAG if vocabulary.is_private(tag) else spell_tag(vocabulary.path(tag))
        few = len(photos[tag]) <= _FILES_NAMED
        files = map(workspace.name, photos[tag]) if few else [counted(len(photos[tag]), "photo")]
        lines.append(f"{name}: {', '.join(files)}")
    return lines
