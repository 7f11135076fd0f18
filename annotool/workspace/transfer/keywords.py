"""Keeping tags in step with the keywords in photos and sidecars. Any thread may call."""

import json
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import chain
from typing import NamedTuple

import numpy as np

from annotool.catalog import rules, transfer
from annotool.catalog.edit import Edit
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.exchange.keyword_files import Batch, FileRow, batches, split
from annotool.exchange.keyword_merge import Edits, read_edits
from annotool.locking import turn
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.terms import Source, TagPath, Verdict, path_key
from annotool.workspace.transfer.conflicts import (
    ON_DONE_PHOTOS,
    Conflict,
    against_done_marks,
    as_conflicts,
    contradicts_curator,
)
from annotool.workspace.wording import listed
from annotool.workspace.workspace import Workspace

STAGE = "Reading keywords"
_FILES_PER_STEP = 1000
_NOTES_OF_A_KIND = 10
_SPELLINGS = "keyword spellings"


class _Saved(NamedTuple):
    conflicts: list[Conflict]
    on_done_photos: list[Conflict]


def read_keywords(workspace: Workspace, report: Report = silent) -> list[str]:
    """Take in the keywords that were added or removed in files since they were last seen.

    Returns what the curator should be told. A file that has not changed is not opened.
    """
    if workspace.read_only:
        return []
    with keywords_turn(workspace, report):
        return take_in_edits(workspace, report)


def keywords_turn(workspace: Workspace, report: Report) -> AbstractContextManager[None]:
    """Wait until no other thread or process reads or writes this collection's keywords."""
    lock_file = workspace.location.library / "keywords.lock"
    return turn(lock_file, "Waiting for other work on keywords", report)


def folder_batches(workspace: Workspace) -> list[Batch]:
    """Return the files that are present in the workspace's folder."""
    rows = paced(transfer.keyword_rows(workspace.catalog.database))
    return batches(workspace.root, (row for row in rows if row.path.startswith(workspace.prefix)))


def take_in_edits(workspace: Workspace, report: Report) -> list[str]:
    """Do the work of `read_keywords`, for a caller who holds the `keywords_turn`."""
    jobs = folder_batches(workspace)
    # For a small folder, looking here is quicker than starting a process.
    if len(jobs) == 1 and not any(file.has_changed for files in jobs[0].photos() for file in files):
        return []
    problems: list[str] = []
    saved: list[_Saved] = []
    pending: list[Edits] = []
    with closing(_read(jobs, report)) as results:
        for edits in results:
            problems += edits.problems
            pending.append(edits)
            if sum(len(edits.rows) for edits in pending) >= _FILES_PER_STEP:
                saved.append(_save(workspace, pending))
                pending = []
    saved.append(_save(workspace, pending))
    conflicts = [conflict for step in saved for conflict in step.conflicts]
    on_done_photos = [yes for step in saved for yes in step.on_done_photos]
    return [
        *listed(problems, "file", "with keywords that cannot be read", _NOTES_OF_A_KIND),
        *listed(conflicts, "keyword", "left out because you decided otherwise", _NOTES_OF_A_KIND),
        *listed(on_done_photos, "keyword", ON_DONE_PHOTOS, _NOTES_OF_A_KIND),
    ]


def remember(workspace: Workspace, rows: Sequence[FileRow], tags: dict[TagPath, TagId]) -> None:
    """Store what files now hold, and which tag each spelling there means, in case it is renamed."""
    catalog = workspace.catalog
    with catalog.database.writing():
        catalog.files.remember_keywords({row.id: row.memory for row in rows if row.memory})
        if spellings := {_spelling(path): tag for path, tag in tags.items()}:
            catalog.settings.set(_SPELLINGS, catalog.settings.get(_SPELLINGS, {}) | spellings)


def _spelling(path: TagPath) -> str:
    return json.dumps(path_key(path))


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


def _save(workspace: Workspace, pending: list[Edits]) -> _Saved:
    """Save the edits and the memory of them in one transaction, so that none is seen twice."""
    rows = [row for edits in pending for row in edits.rows]
    if not rows:
        return _Saved([], [])
    with workspace.catalog.action("Read keywords", undoable=False) as edit:
        tags = {path: edit.tag(path) for edits in pending for path in edits.added}
        added = _ledger([e.added for e in pending], tags, Verdict.YES)
        clashing = contradicts_curator(edit, added)
        standing = edit.before.standing(np.array([row.photo for row in rows]))
        yeses = standing[standing.values == Verdict.YES]
        news = added[~clashing & (yeses.find(added.keys) < 0)]
        on_done_photos = news[against_done_marks(edit, news)]

        lost = _ledger(
            [e.removed for e in pending], _removable(workspace, edit, pending), Verdict.NO
        )
        kept = yeses[lost.find(yeses.keys) < 0].joined(added[~clashing])
        # A tag that was renamed, or that a child of it still implies, has not been removed.
        implied = pair_keys(*rules.implied_yeses(kept, edit.tags.vocabulary))
        lost = lost[(yeses.find(lost.keys) >= 0) & ~np.isin(lost.keys, implied)]

        for decisions in (news, lost):
            edit.decide(decisions.photos, decisions.tags, decisions.values, Source.IMPORTED)
        remember(workspace, rows, tags)
        vocabulary = edit.tags.vocabulary
    return _Saved(
        as_conflicts(workspace, vocabulary, added[clashing]),
        as_conflicts(workspace, vocabulary, on_done_photos),
    )


def _removable(workspace: Workspace, edit: Edit, pending: list[Edits]) -> dict[TagPath, TagId]:
    """Find the tags that left files. A private one is absent by our own doing."""
    vocabulary = edit.tags.vocabulary
    spellings = workspace.catalog.settings.get(_SPELLINGS, {})
    tags = {}
    for path in {path for edits in pending for path in edits.removed}:
        tag = vocabulary.find(path)
        tag = spellings.get(_spelling(path)) if tag is None else tag
        if tag in vocabulary and not vocabulary.is_private(tag):
            tags[path] = tag
    return tags


def _ledger(
    photos_by_path: list[dict[TagPath, list[int]]], tags: dict[TagPath, TagId], verdict: Verdict
) -> Ledger:
    found = [item for batch in photos_by_path for item in batch.items() if item[0] in tags]
    photos = list(chain.from_iterable(photos for _, photos in found))
    ids = np.repeat([tags[path] for path, _ in found], [len(photos) for _, photos in found])
    return Ledger.of(photos, ids, verdict, Source.IMPORTED, 0).in_force()
