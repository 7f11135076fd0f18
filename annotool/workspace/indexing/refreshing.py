"""Bringing the catalog's files, the thumbnails and the basic views in step with the folder."""

import time
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.files import FileRecord
from annotool.catalog.succession import note_arrivals, note_departures
from annotool.features.basic import basic_cache
from annotool.features.basic_jobs import describe_thumbnail, read_original
from annotool.media.formats import Medium, Unreadable, medium_of
from annotool.media.likeness import is_copy, is_edit
from annotool.media.original import Identity
from annotool.media.pool import run_isolated
from annotool.media.scan import scan
from annotool.media.thumbnails import Thumbnails
from annotool.pacing import paced
from annotool.progress import Report
from annotool.workspace.indexing.early_encoding import READING, in_reading_order
from annotool.workspace.indexing.following import follow_pictures
from annotool.workspace.indexing.matching import Matcher, compare
from annotool.workspace.indexing.passed_over import remember_passed_over, unread_sidecars
from annotool.workspace.indexing.raw_pairs import RawPairs
from annotool.workspace.indexing.redrawing import TRY_AGAIN, forget_old_pictures
from annotool.workspace.workspace import Workspace

RECORDING = "Recording changes"
DESCRIBING = "Describing photos"

_BATCH_SECONDS = 0.5
_BATCH_FILES = 200


@dataclass
class Changes:
    """How many files a refresh found in each state."""

    new: int = 0
    changed: int = 0
    moved: int = 0
    closed: dict[str, str] = field(default_factory=dict)
    """The folders and links that could not be opened, with the reason."""
    notes: list[str] = field(default_factory=list)


def refresh_files(workspace: Workspace, report: Report) -> Changes:
    """Scan the whole collection and read what is new or changed. The caller holds the lock.

    It saves as it goes. Cut off at any point, it leaves a state from which the next run ends
    the same.
    """
    refresh = _Refresh(workspace, report)
    listing = scan(workspace.root, report)
    refresh.changes.closed = listing.closed
    remember_passed_over(workspace, listing.passed_over)
    forget_old_pictures(workspace, listing.stamps)
    refresh.read_files(listing.stamps)
    if not refresh.describe_the_rest():
        # Thumbnails turned out to be damaged, and are gone now.
        refresh.read_files(listing.stamps)
    changes = refresh.changes
    first_new = len(workspace.photos) - changes.new
    changes.notes = follow_pictures(workspace, first_new, report)
    changes.notes += unread_sidecars(listing)
    note_arrivals(workspace.catalog.database, workspace.root)
    # A new file that a missing photo has followed was not new, but moved.
    followed = int(workspace.photos.retired[first_new:].sum())
    changes.new, changes.moved = changes.new - followed, changes.moved + followed
    return changes


class _Refresh:
    def __init__(self, workspace: Workspace, report: Report) -> None:
        self.changes = Changes()
        self._workspace = workspace
        self._catalog = workspace.catalog
        self._report = report
        self._thumbnails = Thumbnails(workspace.cache)
        self._thumbnails.clear_drafts()
        self._descriptors = basic_cache(workspace.cache)
        self._raw_pairs = RawPairs()
        self._files: list[FileRecord] = []
        self._rows: dict[str, FloatArray] = {}
        self._saved_at = time.monotonic()

    def read_files(self, stamps: dict[str, tuple[int, int]]) -> None:
        self._catalog.catch_up()
        cached = self._thumbnails.keys()
        states = compare(
            self._catalog.files.each(),
            stamps,
            lambda file: bool(file.problem) or file.key in cached,
        )
        if never_read := [file for file in states.doubtful if file.photo is None]:
            with self._catalog.changing_files() as files:
                files.forget(never_read)
        self._record([file._replace(missing=False) for file in paced(states.returned)])
        self._raw_pairs = RawPairs(states.to_read)
        if states.to_read:
            doubted = {file.id for file in states.doubtful}
            for file in paced(self._catalog.files.each()):
                if file.id not in doubted:
                    self._raw_pairs.add(file)
        matcher = Matcher((file for file in states.doubtful if file.photo is not None), stamps)
        self._read(in_reading_order(self._workspace, states.to_read), stamps, matcher)
        matches = matcher.resolve(self._is_edit)
        self._record(list(filter(None, starmap(self._outcome, paced(matches)))))

    def _is_edit(self, known: FileRecord, found: FileRecord) -> bool:
        self._report(RECORDING, 0, 0)
        if found.problem:
            return not known.missing
        if known.taken is not None and found.taken is not None:
            if known.taken != found.taken:
                return False
            # A scanner, or a camera whose clock was never set, gives many pictures one time.
            if np.count_nonzero(self._workspace.photos.taken == known.taken) == 1:
                return True
        old, new = (self._thumbnails.load(f.key) for f in (known, found))
        return bool(old and new and (is_copy(old, new) or is_edit(old, new)))

    def describe_the_rest(self) -> bool:
        """Describe photos that have a thumbnail but no descriptors; tell if all could be."""
        keys = self._workspace.photos.keys
        lacking = {keys[photo] for photo in np.flatnonzero(self._descriptors.missing(keys))}
        wanted = sorted(lacking & self._thumbnails.keys()) if lacking else []
        done, sound = 0, True
        job = partial(describe_thumbnail, self._thumbnails)
        rows = run_isolated(job, wanted, lambda: self._tick(DESCRIBING, done, len(wanted)))
        with closing(rows):
            for done, (key, row) in enumerate(zip(wanted, rows, strict=True), start=1):
                if isinstance(row, np.ndarray):
                    self._rows[key] = row
                else:
                    sound = False
                self._tick(DESCRIBING, done, len(wanted))
        self._save()
        return sound

    def _read(self, paths: list[str], stamps: dict[str, tuple[int, int]], matcher: Matcher) -> None:
        done = 0
        results = run_isolated(
            partial(read_original, self._thumbnails),
            (self._workspace.root / path for path in paths),
            lambda: self._tick(READING, done, len(paths)),
        )
        with closing(results):
            for done, (path, result) in enumerate(zip(paths, results, strict=True), start=1):
                medium = medium_of(path) or Medium.STILL
                file = FileRecord(None, None, path, medium.value, *stamps[path])
                if isinstance(result, Unreadable):
                    stamp = file.mtime_ns if result.lasting else TRY_AGAIN
                    file = file._replace(problem=result.reason, mtime_ns=stamp)
                else:
                    identity, row = result
                    if row is not None:
                        self._rows[identity.key] = row
                    file = _identified(file, identity)
                if (match := matcher.match(file)) and (outcome := self._outcome(*match)):
                    self._files.append(outcome)
                self._tick(READING, done, len(paths))

    def _outcome(self, known: FileRecord | None, found: FileRecord | None) -> FileRecord | None:
        """Return the record to save for a file as it was known and as it was found, if any."""
        if known is None:
            return found
        if found is None:
            return None if known.missing else known._replace(missing=True)
        if found.problem:
            file = known._replace(
                size=found.size, mtime_ns=found.mtime_ns, problem=found.problem, missing=False
            )
        else:
            file = found._replace(id=known.id, photo=known.photo)
        self._raw_pairs.add(file)
        if file == known:
            return None
        self.changes.moved += file.path != known.path
        self.changes.changed += file.path == known.path
        return file

    def _record(self, files: list[FileRecord]) -> None:
        """Save what is waiting and then these, in transactions too short to delay a decision."""
        self._save()
        for start in range(0, len(files), _BATCH_FILES):
            self._report(RECORDING, start, len(files))
            self._files = files[start : start + _BATCH_FILES]
            self._save()

    def _tick(self, stage: str, done: int, total: int) -> None:
        if len(self._files) >= _BATCH_FILES or time.monotonic() - self._saved_at > _BATCH_SECONDS:
            self._save()
        self._report(stage, done, total)

    def _save(self) -> None:
        # Descriptors first, so that the models find them as soon as they hear of the photos.
        if self._rows:
            self._descriptors.add(list(self._rows), np.array(list(self._rows.values())))
        if self._files:
            with self._catalog.changing_files() as files:
                note_departures(self._catalog.database, self._workspace.root, self._files)
                for file in self._files:
                    if file.photo is None and not file.problem:
                        partner = self._raw_pairs.photo_of(file)
                        file = file._replace(
                            photo=files.new_photo() if partner is None else partner
                        )
                        self._raw_pairs.add(file)
                        self.changes.new += partner is None
                    files.save(file)
        self._files, self._rows, self._saved_at = [], {}, time.monotonic()


def _identified(file: FileRecord, identity: Identity) -> FileRecord:
    return file._replace(
        fingerprint=identity.fingerprint,
        orientation=identity.orientation,
        width=identity.size[0],
        height=identity.size[1],
        taken=identity.capture.time,
        latitude=identity.capture.latitude,
        longitude=identity.capture.longitude,
    )
