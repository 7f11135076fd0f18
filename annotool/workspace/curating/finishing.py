"""Where each tag stands, calling one finished, and which to take up next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from math import ceil

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.catalog import finishes
from annotool.catalog.finishes import Finish
from annotool.catalog.vocabulary import TagId
from annotool.progress import Report, silent
from annotool.terms import Verdict
from annotool.workspace.curating.review_progress import (
    PAGE_SIZE,
    ReviewProgress,
    has_ranking,
    review_progress,
)
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

SLIPS = 0.05
"""For each photo found, at most this many are taken to be tagged, and rejected, by mistake."""
_MOST_TAGS_TO_TRY = 50


class TagStage(Enum):
    """In the order in which they call for work."""

    REOPENED = "Reopened"
    UNDER_WAY = "Under way"
    NOT_STARTED = "Not started"
    READY = "Ready to finish"
    FINISHED = "Finished"


@dataclass(frozen=True)
class Share:
    """An estimate between 0 and 1, with its range."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        # Rounded outwards, so that 99.6% never reads as all.
        low, high = int(100 * self.low + 1e-9), -int(-100 * self.high // 1)
        return f"{low}%" if low == high else f"{low} to {high}%"


@dataclass(frozen=True)
class TagStatus:
    tag: TagId
    progress: ReviewProgress
    has_estimate: bool
    """False before the first fit, and while the model has nothing to go by."""
    finish: Finish | None
    new_photos: int
    """How many undecided photos have come since the finish."""

    @property
    def stage(self) -> TagStage:
        progress = self.progress
        if self.finish is not None:
            return TagStage.REOPENED if self.new_photos else TagStage.FINISHED
        if progress.undecided and not progress.tagged:
            return TagStage.NOT_STARTED
        is_spent = self.has_estimate and not progress.worth_a_page
        return TagStage.READY if is_spent or not progress.undecided else TagStage.UNDER_WAY

    @property
    def knows_left(self) -> bool:
        return self.has_estimate or not self.progress.undecided

    @property
    def left_text(self) -> str:
        """Such as `5 to 20`."""
        return range_text(self.progress.left_range) if self.knows_left else "unknown"

    @property
    def precision(self) -> Share | None:
        """Of all the tag's yeses: right / tagged."""
        tagged = self.progress.tagged
        return Share(*(self._right() / tagged).tolist()) if tagged else None

    @property
    def recall(self) -> Share | None:
        """right / (right + left + rejected by a slip)."""
        progress, right = self.progress, self._right()
        (fewest, most), slips = progress.left_range, ceil(SLIPS * progress.found)
        missed = np.array([progress.left, most + slips, fewest])
        is_known = self.knows_left and progress.tagged
        return Share(*(right / np.maximum(right + missed, 1)).tolist()) if is_known else None

    def _right(self) -> FloatArray:
        """Return how many yeses are right: the estimate, the fewest and the most."""
        progress = self.progress
        (fewest, most), slips = progress.wrong_guesses_range, ceil(SLIPS * progress.found)
        wrong = np.array([progress.wrong_guesses, most + slips, fewest])
        return np.asarray(progress.tagged - wrong)


def range_text(bounds: tuple[int, int]) -> str:
    low, high = bounds
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def tag_statuses(
    workspace: Workspace,
    suggestions: Suggestions,
    tags: Iterable[TagId],
    report: Report = silent,
    page_size: int = PAGE_SIZE,
) -> Iterator[TagStatus]:
    """Yield the status of each of the tags that still exists. Any thread may call."""
    finished = finishes.read_finishes(workspace.catalog.database)
    wanted = [tag for tag in tags if tag in workspace.labels.vocabulary]
    for done, tag in enumerate(wanted):
        report("Measuring progress", done, len(wanted))
        finish = finished.get(tag)
        newer = 0 if finish is None else new_photos(workspace, tag, finish)
        progress = review_progress(workspace, suggestions, tag, page_size)
        has_estimate = suggestions.learned is not None and has_ranking(suggestions, tag)
        yield TagStatus(tag, progress, has_estimate, finish, newer)


def new_photos(workspace: Workspace, tag: TagId, finish: Finish) -> int:
    """Count the photos that have come since a finish, and on which the tag is undecided."""
    labels, present = reachable(workspace)
    newer = finish.photo_count + np.flatnonzero(present[finish.photo_count :])
    return int(np.count_nonzero(labels.verdicts(newer, tag) == Verdict.UNKNOWN))


def guessed_photos(workspace: Workspace, suggestions: Suggestions, tag: TagId) -> IntArray:
    """Return the photos that have the tag only by a bulk accept, the least likely first."""
    labels = workspace.labels
    is_guess = (labels.column(tag) == Verdict.YES) & (
        labels.confirmed(tags=tag)[:, 0] != Verdict.YES
    )
    photos = np.flatnonzero(is_guess)
    return photos[np.argsort(suggestions.column(tag, labels)[photos], kind="stable")]


def finish_tag(workspace: Workspace, suggestions: Suggestions, tag: TagId) -> ReviewProgress:
    """Call a tag finished, with today's estimate, which is returned. It decides no photo."""
    with workspace.catalog.action(_title("Finish", workspace, tag)) as edit:
        edit.tags[tag]  # Refuses a tag that was deleted.
        progress = review_progress(workspace, suggestions, tag)
        finishes.finish(edit, tag, progress.tagged, progress.left_range)
    return progress


def reopen_tag(workspace: Workspace, tag: TagId) -> None:
    with workspace.catalog.action(_title("Reopen", workspace, tag)) as edit:
        finishes.reopen(edit, tag)


def _title(verb: str, workspace: Workspace, tag: TagId) -> str:
    own = workspace.labels.vocabulary.get(tag)
    return f"{verb} “{own.name if own else ''}”"


def next_tag(
    workspace: Workspace, suggestions: Suggestions, after: TagId | None, report: Report = silent
) -> TagId | None:
    """Return the next other tag round the vocabulary that is worth a page, or else unfinished."""
    tags: Sequence[TagId] = suggestions.offered_tags(workspace.labels)
    if after is not None and after in tags:
        tags = [*tags[tags.index(after) + 1 :], *tags[: tags.index(after)]]
    statuses = tag_statuses(workspace, suggestions, tags, report)
    unfinished = (status for status in statuses if status.stage is not TagStage.FINISHED)
    first = None
    for status in islice(unfinished, _MOST_TAGS_TO_TRY):
        if status.has_estimate and status.progress.worth_a_page:
            return status.tag
        first = status.tag if first is None else first
    return first


class StatusCache:
    """Measures again only the tags that have changed. One thread at a time may call."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._kept: dict[TagId, tuple[object, TagStatus]] = {}

    def get(
        self, suggestions: Suggestions, tags: Sequence[TagId], report: Report = silent
    ) -> list[TagStatus]:
        photos, labels = self._workspace.catalog.snapshot
        finished = finishes.read_finishes(self._workspace.catalog.database)

        def learned_of(tag: TagId) -> object:
            """Leave out the source, or an outdated model would stay in memory."""
            own = suggestions.by_tag.get(tag)
            return own and (own.threshold, own.calibrated, own.revision)

        grounds = {
            tag: (learned_of(tag), labels.yes_counts[tag], finished.get(tag), photos)
            for tag in tags
            if tag in labels.vocabulary
        }
        kept = self._kept = {
            tag: self._kept[tag]
            for tag in grounds.keys() & self._kept.keys()
            if self._kept[tag][0] == grounds[tag]
        }
        changed = [tag for tag in grounds if tag not in kept]
        for status in tag_statuses(self._workspace, suggestions, changed, report):
            kept[status.tag] = grounds[status.tag], status
        return [kept[tag][1] for tag in grounds if tag in kept]
