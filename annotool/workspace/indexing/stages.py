"""Indexing a collection, stage by stage: files, keywords, precomputed features, encoders."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from annotool.catalog.backups import Backup
from annotool.errors import AnnotoolError
from annotool.features.basic import basic_cache
from annotool.media.scan import scan
from annotool.progress import Report, silent
from annotool.workspace.indexing.early_encoding import encoding_meanwhile
from annotool.workspace.indexing.following import Question, open_questions
from annotool.workspace.indexing.passed_over import passed_over, passed_over_text
from annotool.workspace.indexing.refreshing import Changes, refresh_files
from annotool.workspace.location import locate
from annotool.workspace.merging.sources import (
    OtherCatalog,
    look_for_libraries,
    merge_notice,
    merges_due,
)
from annotool.workspace.restoring import backup_of_lost_catalog
from annotool.workspace.transfer.keywords import read_keywords
from annotool.workspace.transfer.pending import (
    PendingChange,
    Settlement,
    pending_changes,
    pending_notice,
    settle,
)
from annotool.workspace.watching import announcing
from annotool.workspace.wording import counted, listed
from annotool.workspace.workspace import Workspace

_NEWER_BEST = (
    "A newer image model sees small things and where they are. To download it (1.5 GB), choose "
    "Best again under Model › Image models, or give `--encoder best`."
)


class IndexingBusy(AnnotoolError):
    """Another window or command is indexing the collection."""


@dataclass
class Outcome:
    """What to tell the user. Each problem cost a view or the keywords; the other stages ran."""

    unreadable: list[str] = field(default_factory=list)
    summary: str = ""
    """How many photos there are, and what has changed."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    pending: list[PendingChange] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    passed_over: str = ""
    """How many files were taken for no photo, by extension."""
    merges_due: list[OtherCatalog] = field(default_factory=list)
    lost: Backup | None = None
    """A backup of these pictures with more work than the catalog has."""

    @property
    def news(self) -> list[str]:
        """Everything but the problems."""
        pending = pending_notice(self.pending)
        offers = listed(self.questions, "question", "to answer with `annotool relink`")
        offers += map(merge_notice, self.merges_due)
        if self.lost:
            offers.append(
                f"These photos had a catalog before; `annotool restore` brings back its backup "
                f"of {self.lost}."
            )
        return list(
            filter(
                None,
                [*self.unreadable, self.summary, self.passed_over, *self.notes, *pending, *offers],
            )
        )


def index(workspace: Workspace, report: Report = silent) -> list[str]:
    """Run `index_in_stages`, and return all that it has to tell."""
    outcome = index_in_stages(workspace, report)
    return outcome.news + outcome.problems


def index_in_stages(
    workspace: Workspace,
    report: Report = silent,
    features: Sequence[Path] = (),
    scanned: Callable[[Outcome], None] = lambda _: None,
    pending: Settlement | None = None,
) -> Outcome:
    """Take in what has changed in the folder, and compute what is missing.

    `features` are precomputed files to add. `scanned` gets the outcome so far as soon as all the
    photos are known. Everything is saved as it goes, so a run that is cut off resumes.
    `pending` settles all the pending changes.
    """

    @contextmanager
    def stage() -> Iterator[None]:
        try:
            yield
        except AnnotoolError as error:
            outcome.problems.append(str(error))

    with indexing_alone(workspace), announcing(workspace.location.library, report) as report:
        with encoding_meanwhile(workspace, report) as reading_report:
            changes = refresh_files(workspace, reading_report)
        outcome = _describe(workspace, changes)
        outcome.notes += changes.notes
        if skipped := passed_over(workspace):
            outcome.passed_over = f"Passed over {passed_over_text(skipped)}."
        outcome.questions = open_questions(workspace)
        outcome.lost = backup_of_lost_catalog(workspace)
        look_for_libraries(workspace)
        outcome.merges_due = merges_due(workspace)
        scanned(outcome)
        with stage():
            keywords = read_keywords(workspace, report)
            outcome.notes += keywords.notes
            if keywords.changed:
                outcome.summary = _describe(workspace, changes, keywords.changed).summary
        with stage():
            waiting = pending_changes(workspace)
            if pending and waiting:
                outcome.notes.append(settle(workspace, waiting, pending))
                waiting = pending_changes(workspace)
            outcome.pending = waiting
        with stage():
            reading = workspace.views.add_features(features, report)
            outcome.notes += reading.notes
            outcome.problems += reading.problems
        with stage():
            outcome.problems += workspace.views.encode(report)
        if workspace.views.encoding.is_earlier_best:
            outcome.notes.append(_NEWER_BEST)
    return outcome


def needs_indexing(workspace: Workspace) -> bool:
    """Tell, without scanning, whether there are no photos yet or the cache lacks features."""
    photos = workspace.photos
    lacking = basic_cache(workspace.cache).missing(photos.keys) & ~photos.missing
    if lacking.any():
        lacking[[f.photo for f in workspace.catalog.files.unreadable() if f.photo is not None]] = 0
    if lacking.any() or not len(photos):
        return True
    views = workspace.views
    chosen = {model.view for model in views.encoding.models()} - set(views.switched_off())
    return bool(chosen) and not chosen <= set(views.all_names())


def is_photoless(folder: Path, library: Path | None) -> bool:
    """Return whether a folder has neither a catalog nor any photo to make one for."""
    return not locate(folder, library).catalog.exists() and not scan(folder).stamps


def no_photos(folder: Path) -> str:
    """Return the sentence for a folder with nothing to tag."""
    return f"There are no photos or videos in {folder} or its subfolders."


@contextmanager
def indexing_alone(workspace: Workspace) -> Iterator[None]:
    library = workspace.location.library
    workspace.check_in_place()
    if workspace.read_only:
        raise AnnotoolError(f"Nothing can be indexed, because {library} is read-only.")
    try:
        # Not in the cache, which may be deleted while the lock is held.
        with FileLock(library / "indexing.lock", timeout=0):
            yield
    except Timeout as error:
        raise IndexingBusy(
            f"Another window or command is indexing {workspace.root}; try again when it is done."
        ) from error
    except OSError as error:
        raise AnnotoolError(
            f"Indexing stopped, because {library} cannot be written: {error.strerror or error}."
        ) from error


def _describe(workspace: Workspace, changes: Changes, retagged: int = 0) -> Outcome:
    photos = workspace.photos
    problems = changes.closed | {f.path: f.problem for f in workspace.catalog.files.unreadable()}
    reasons = [f"{path}: {reason}" for path, reason in problems.items()]
    unreadable = listed(reasons, "item", "could not be read")
    if not len(photos):
        return Outcome(unreadable, "" if unreadable else no_photos(workspace.folder))
    counts = {
        "new": changes.new,
        "changed": changes.changed,
        "moved": changes.moved,
        "missing": int(np.sum(photos.missing & ~photos.retired)),
        "with changed keywords": 0 if changes.new else retagged,
    }
    news = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
    return Outcome(
        unreadable, f"{counted(int(np.sum(~photos.retired)), 'photo')}: {news or 'no changes'}."
    )
