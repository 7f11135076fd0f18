"""One merge, as one transaction and one undo step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from sqlite3 import Connection

import numpy as np

from annotool.arrays import IntArray
from annotool.catalog import log
from annotool.catalog.catalog import Catalog
from annotool.catalog.labels import Labels
from annotool.catalog.ledger import EMPTY_LEDGER, Ledger
from annotool.catalog.merging import decisions, tags
from annotool.catalog.merging.actions import ActionUnion, take_later_times
from annotool.catalog.merging.photos import PhotoMatch
from annotool.catalog.merging.stale_keywords import drop_stale_keywords
from annotool.catalog.merging.tables import order_actions, work_tables
from annotool.catalog.tag_set import TagSet
from annotool.progress import Report, silent
from annotool.terms import Source

_STAGE = "Merging"
_STEPS = 5


@dataclass(frozen=True)
class MergeResult:
    before: Labels
    after: Labels
    steps: int = 0
    """How many of the other catalog's actions came into force."""
    withdrawn: int = 0
    """How many actions were taken back, as they were undone there."""
    arrived: Ledger = EMPTY_LEDGER
    """The decisions that stood there and were new here."""
    disagreements: int = 0
    on_deleted_tags: int = 0
    """How many decisions of one side are on tags that the other deleted."""
    merged_tags: Mapping[int, int] = field(default_factory=dict)
    authors: tuple[str, ...] = ()


class _RolledBack(Exception):
    pass


def merge_catalog(
    catalog: Catalog,
    there: Connection,
    photos: PhotoMatch,
    title: str,
    *,
    dry_run: bool = False,
    report: Report = silent,
) -> MergeResult:
    """Bring in the work of `there`, a private copy of the other catalog in today's format."""
    if not dry_run:
        with catalog.database.writing() as here:
            take_later_times(here, there)
    try:
        with catalog.rewriting(check_keys=False) as here:
            result = _merge(catalog, here, there, photos, title, report)
            report(_STAGE, _STEPS, _STEPS)
            if dry_run or result.after is result.before:
                raise _RolledBack
    except _RolledBack:
        pass
    return result


def _merge(
    catalog: Catalog,
    here: Connection,
    there: Connection,
    photos: PhotoMatch,
    title: str,
    report: Report,
) -> MergeResult:
    report(_STAGE, 0, _STEPS)
    before = catalog.labels
    for connection in (here, there):
        tags.note_changes(connection)
    actions = ActionUnion(here, there, catalog.begin_action(here, title))
    steps, changes = set(actions.arrived) - {actions.repair}, here.total_changes
    tag_ids = tags.match_tags(here, there)
    if not (steps or actions.copied or actions.withdrawn or here.total_changes > changes):
        return MergeResult(before, before)

    report(_STAGE, 1, _STEPS)
    photos.add_absent(here, catalog.files, actions.merge)
    scopes = {
        scope: log.scope_id(here, TagSet.of([tag_ids[tag] for tag in covered if tag in tag_ids]))
        for scope, covered in tags.read_scopes(there).items()
    }
    ids = {"actions": actions.ids, "photos": photos.ids, "tags": tag_ids, "scopes": scopes}
    conversions = photos.conversions(catalog.files.photos(catalog.photos))
    for table in work_tables(here):
        rows = table.rows(there, f"action IN ({', '.join(map(str, actions.copied))})")
        table.insert(here, table.translated(rows, ids, conversions))

    report(_STAGE, 2, _STEPS)
    merges = tags.VocabularySum(here, actions).save()
    decisions.carry_to_successors(here, actions, merges)
    authors = {name for i, name in here.execute("SELECT id, author FROM actions") if i in steps}

    report(_STAGE, 3, _STEPS)
    count = here.execute("SELECT count(*) FROM photos").fetchone()[0]
    drop_stale_keywords(here, actions, count)
    theirs = log.read_labels(there, there.execute("SELECT count(*) FROM photos").fetchone()[0])
    arrived = _among(_moved(theirs.standing(), photos.ids, tag_ids, actions.ids), steps)
    marks = _among(_moved(theirs.done_marks.in_force(), photos.ids, {}, actions.ids, scopes), steps)
    marks = marks.joined(_among(before.done_marks.in_force(), actions.unshared))
    unshared = _among(before.standing(), actions.unshared).joined(arrived)
    # The scans of version 0.1 reversed decisions that both sides had.
    own = before.standing()
    scanned = arrived.keys[arrived.sources == Source.FILE]
    protected = unshared.joined(own[np.isin(own.keys, scanned)])
    new = order_actions(here)
    actions.follow(new)
    successors = {tag: merge.into for tag, merge in merges.items()}
    unshared, protected = (_moved(each, None, successors, new) for each in (unshared, protected))

    report(_STAGE, 4, _STEPS)
    repair = actions.repair
    after = decisions.set_keywords_aside(here, repair, log.read_labels(here, count), protected)
    after = decisions.set_guesses_aside(here, repair, after, unshared)
    decisions.widen_done_marks(here, repair, after, marks, merges)
    disagreements = decisions.note_disagreements(here, repair, after, unshared)
    if not any(next(table.rows(here, f"action = {repair}"), None) for table in work_tables(here)):
        actions.drop_repair()
    size = len(np.unique(arrived.photos))
    here.execute("UPDATE actions SET size = ? WHERE id = ?", (size, actions.merge))
    return MergeResult(
        before,
        after,
        len(steps),
        len(actions.withdrawn),
        arrived,
        disagreements,
        int(np.sum(~np.isin(unshared.tags[unshared.sources != Source.FILE], after.vocabulary.ids))),
        successors,
        tuple(sorted(authors - {""})),
    )


def _among(entries: Ledger, actions: set[int]) -> Ledger:
    return entries[np.isin(entries.actions, list(actions))]


def _moved(
    entries: Ledger,
    photos: Mapping[int, int] | None,
    tag_ids: Mapping[int, int],
    actions: Mapping[int, int],
    values: Mapping[int, int] | None = None,
) -> Ledger:
    """Return the entries with other ids. Those on a photo that `photos` lacks are left out."""
    if photos is not None:
        entries = entries[np.isin(entries.photos, list(photos))]
    return Ledger.of(
        _looked_up(entries.photos, photos or {}),
        _looked_up(entries.tags, tag_ids),
        _looked_up(entries.values, values or {}),
        entries.sources,
        _looked_up(entries.actions, actions),
    )


def _looked_up(ids: IntArray, new: Mapping[int, int]) -> IntArray:
    once, places = np.unique(ids, return_inverse=True)
    return np.array([new.get(old, old) for old in once.tolist()], np.int64)[places]
