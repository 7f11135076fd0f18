"""Writing tags to sidecars or into photos: first a plan, then the writing. Any thread may call."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import distinct
from annotool.catalog import transfer
from annotool.catalog.labels import as_ids
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.exchange.exiftool import find_exiftool
from annotool.exchange.keyword_files import Batch, Held, Place
from annotool.exchange.keyword_writing import Change, Wanted, make_changes, plan_changes
from annotool.exchange.spelling import spell_tags
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated
from annotool.pacing import paced
from annotool.progress import Report, silent
from annotool.terms import TagPath
from annotool.workspace.privacy import private_names
from annotool.workspace.transfer.exporting import public_tags
from annotool.workspace.transfer.keywords import (
    folder_batches,
    keywords_turn,
    remember,
    take_in_edits,
)
from annotool.workspace.transfer.pending import held_keywords, pending_changes, pending_notice
from annotool.workspace.wording import counted, listed
from annotool.workspace.workspace import Workspace

LIGHTROOM_CAVEAT = (
    "Lightroom reads sidecars only for camera RAW files and ignores those of JPEGs: "
    "to see a JPEG's tags there, embed them."
)
KEPT_DATES = (
    "The photos keep their dates, so other programs may not notice: in digiKam, choose Album › "
    "Reread Metadata From Files."
)
_HAS_WRITTEN = "has written sidecars"
_SECONDS_PER_BATCH = 3600
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Plan:
    """What writing would change. Making it changes no file."""

    groups: list[list[Change]]
    tags: dict[TagPath, TagId]
    problems: list[str]
    """Why some files cannot be written, a sentence each."""
    notes: list[str]
    embed: bool
    is_first: bool
    """Whether no sidecars were written before, so that the curator should see the plan."""

    @property
    def changes(self) -> list[Change]:
        return [change for group in self.groups for change in group]

    def summary(self) -> str:
        """Return the number of files of each kind, as a sentence."""
        changes = self.changes
        inside = sum(change.place is Place.EMBEDDED for change in changes)
        new = sum(change.is_new for change in changes)
        counts = {
            "photo": inside,
            "new sidecar": new,
            "existing sidecar": len(changes) - inside - new,
        }
        kinds = ", ".join(counted(count, kind) for kind, count in counts.items() if count)
        if not changes:
            return "No file needs writing."
        losing = sum(bool(change.removed) for change in changes)
        losses = f"; keywords are removed from {losing:,}" if losing else ""
        return f"{counted(len(changes), 'file')} to write: {kinds}{losses}."


@dataclass(frozen=True)
class Written:
    written: int
    problems: list[str]
    embedded: bool = False

    def messages(self) -> list[str]:
        failures = listed(self.problems, "file", "could not be written")
        advice = [KEPT_DATES] if self.embedded else []
        return [f"Wrote {counted(self.written, 'file')}.", *advice, *failures]


def has_written(workspace: Workspace) -> bool:
    """Tell at once whether the curator has had sidecars written for this collection before."""
    return bool(workspace.catalog.settings.get(_HAS_WRITTEN))


def describe(workspace: Workspace, change: Change) -> str:
    """Return a line of the preview: `a.jpg.xmp: add beach;sea, remove lake`."""
    edits = {"add": change.added, "remove": change.removed}
    what = ", ".join(f"{verb} {spell_tags(tags)}" for verb, tags in edits.items() if tags)
    remarks = "".join(f" ({text})" for text in change.embedding.remarks) if change.embedding else ""
    remarks += " (a private word goes from its other keyword fields)" * bool(change.struck)
    name = change.path.relative_to(workspace.folder).as_posix()
    return f"{name}: {what or 'the same tags'}{remarks}"


def plan_writing(
    workspace: Workspace,
    photos: ArrayLike | None = None,
    report: Report = silent,
    *,
    embed: bool = False,
    guesses: bool = True,
) -> Plan:
    """Plan the sidecars of some photos, or of all in the folder; with `embed`, the files too.

    It first takes in what other programs changed, so that writing undoes none of that.
    """
    if embed:
        find_exiftool()
    if workspace.read_only:
        raise AnnotoolError(
            f"No keywords can be written while the catalog {workspace.location.catalog} is "
            "read-only."
        )
    with keywords_turn(workspace, report):
        workspace.catalog.catch_up()
        notes = take_in_edits(workspace, report).notes
        notes += pending_notice(pending_changes(workspace))
        batches = folder_batches(workspace)
        held = held_keywords(workspace, (row for batch in batches for row in batch.rows))
        labels = workspace.labels if guesses else workspace.labels.without_guesses
        vocabulary = labels.vocabulary
        chosen = np.arange(labels.photo_count) if photos is None else distinct(as_ids(photos))
        tags = public_tags(labels, chosen)
        categories = {vocabulary.path(tag.id) for tag in vocabulary.values() if tag.category}
        private = [(name,) for name in private_names(vocabulary)]
        jobs = [
            Wanted(batch, wanted, categories, private, embed, _held_in(batch, held))
            for batch in batches
            if (wanted := {row.photo: tags[row.photo] for row in batch.rows if row.photo in tags})
        ]
        isolate = embed or len(jobs) > 1
        results = list(_run(plan_changes, jobs, isolate, "Comparing keywords", report))
    unsafe = [reason for result in results for reason in result.unsafe]
    notes += listed(unsafe, "photo", "served by a sidecar, as embedding is not safe", None)
    return Plan(
        [result.changes for result in results if result.changes],
        {vocabulary.path(tag): tag for tag in np.flatnonzero(labels.yes_counts).tolist()},
        [problem for result in results for problem in result.problems],
        notes,
        embed,
        not has_written(workspace),
    )


def write_keywords(workspace: Workspace, plan: Plan, report: Report = silent) -> Written:
    """Carry out a plan. Each file is replaced in one step, and one that fails is reported."""
    written, problems = 0, list(plan.problems)
    with keywords_turn(workspace, report):
        rows = {row.id: row for row in paced(transfer.keyword_rows(workspace.catalog.database))}
        groups = [[change for change in group if change.file in rows] for group in plan.groups]
        jobs = [(group, {change.file: rows[change.file] for change in group}) for group in groups]
        remember(workspace, [], plan.tags)
        # Cancelling kills other processes, which must never happen half way through a photo.
        isolate = len(jobs) > 1 and not plan.embed
        with closing(_run(make_changes, jobs, isolate, "Writing keywords", report)) as results:
            for result in results:
                remember(workspace, result.rows, {})
                written += result.count
                problems += result.problems
    if written and not plan.embed:
        workspace.catalog.settings.set(_HAS_WRITTEN, True)
    return Written(written, problems, bool(written) and plan.embed)


def _held_in(batch: Batch, held: Held) -> Held:
    places = ((row.id, place) for row in (batch.rows if held else ()) for place in Place)
    return {place: held[place] for place in places if place in held}


def _run(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    isolate: bool,
    stage: str,
    report: Report,
) -> Generator[_Result, None, None]:
    """Yield each job's result; with `isolate`, from processes that leave the window alone."""
    done = 0

    def tell() -> None:
        report(stage, done, len(jobs))

    tell()
    if not isolate:
        yield from map(function, jobs)
        return
    with closing(run_isolated(function, jobs, tell, seconds=_SECONDS_PER_BATCH)) as results:
        for result in results:
            if isinstance(result, Unreadable):
                raise AnnotoolError(f"{stage} stopped at a damaged file: {result}.")
            yield result
            done += 1
            tell()
