"""What the union of two logs calls for, beyond the newer decision standing."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import repeat
from sqlite3 import Connection

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog import log, rules, schema
from annotool.catalog.labels import Labels, as_ids
from annotool.catalog.ledger import CLEARED, Ledger
from annotool.catalog.merging.actions import ActionUnion
from annotool.catalog.merging.tables import work_tables
from annotool.catalog.merging.tags import TagMerge
from annotool.catalog.tag_set import TagSet
from annotool.catalog.vocabulary import TagId
from annotool.pacing import paced
from annotool.terms import Source, Verdict

_NOT_CARRIED = ("set_aside", "disagreements", "page_photos")


def carry_to_successors(
    here: Connection, actions: ActionUnion, merges: Mapping[TagId, TagMerge]
) -> None:
    """Say again of a tag's successor what the side that did not merge it has said of it.

    Each such action gets a twin with the same author and clock, whose uid all copies derive alike.
    """
    if not merges:
        return
    uids = dict(here.execute("SELECT id, uid FROM actions"))
    tag_uids = dict(here.execute("SELECT id, uid FROM tags"))
    merged = f"{log.APPLIED} AND tag IN ({', '.join(map(str, merges))})"
    for table in work_tables(here):
        if table.name in _NOT_CARRIED or not {"photo", "tag"} <= set(table.columns):
            continue
        rows = [dict(zip(table.content, row, strict=True)) for row in table.rows(here, merged)]
        if table.name == "decisions":
            clocks = dict(here.execute("SELECT id, clock FROM actions"))
            rows.sort(key=lambda row: clocks[row["action"]])
            rows = list({(row["photo"], row["tag"]): row for row in rows}.values())
        unseen = defaultdict(list)
        for row in rows:
            if actions.are_apart(row["action"], merges[row["tag"]].action):
                unseen[row["action"], row["tag"]].append(row)
        for (action, tag), said in unseen.items():
            merge = merges[tag]
            if table.name == "decisions":
                # The merging action said again what it knew, which these rows have outdated.
                outdated = [
                    (actions.repair, merge.action, row["photo"], merge.into) for row in said
                ]
                if merge.action != actions.repair:
                    here.executemany("INSERT INTO set_aside VALUES (?, ?, ?, ?)", outdated)
                said = [row for row in said if row["verdict"] != CLEARED]
            twin = actions.derive(action, schema.digest(uids[action], tag_uids[tag]))
            if not next(table.rows(here, f"action = {twin}"), None):
                new = {"action": twin, "tag": merge.into}
                table.insert(here, [list((row | new).values()) for row in said])


def set_keywords_aside(here: Connection, repair: int, labels: Labels, unshared: Ledger) -> Labels:
    """Keep what one side's scans read in files from overruling the other side's curator.

    unshared: the decisions that stood on one side only, or that only the other side's scans have
    read over. Returns the labels afterwards.
    """
    entries = labels.decisions
    is_read = (entries.sources == Source.FILE) & np.isin(entries.photos, unshared.photos)
    if not is_read.any():
        return labels
    own = replace(labels, decisions=entries[entries.sources != Source.FILE]).standing()
    own = own[np.isin(own.keys, unshared.keys[unshared.sources != Source.FILE])]
    read = entries[is_read]
    latest = read.in_force()
    latest = latest[np.isin(latest.tags, labels.vocabulary.ids)]
    contrary = latest.keys[rules.contradicts(own, latest, labels.vocabulary)]
    is_later = read.actions > np.append(own.actions, [np.iinfo(np.int32).max])[own.find(read.keys)]
    is_read[is_read] = is_later | np.isin(read.keys, contrary)
    return set_aside(here, repair, labels, is_read)


def set_guesses_aside(here: Connection, repair: int, labels: Labels, unshared: Ledger) -> Labels:
    """A yes that one side's curator gave does not become a guess by the other's bulk accept."""
    entries = labels.decisions
    is_guess = entries.sources == Source.THRESHOLD
    if not is_guess.any():
        return labels
    seen = unshared[
        (unshared.values == Verdict.YES)
        & ~np.isin(unshared.sources, [Source.THRESHOLD, Source.FILE])
    ]
    is_guess &= np.isin(entries.keys, seen.keys) & entries.is_latest()
    if is_guess.any():
        without = replace(labels, decisions=entries[~is_guess])
        is_guess[is_guess] = without.holds(entries[is_guess])
    return set_aside(here, repair, labels, is_guess)


def set_aside(here: Connection, repair: int, labels: Labels, chosen: BoolArray) -> Labels:
    """Make some of the labels' decisions count no longer, and return the labels without them."""
    aside = labels.decisions[chosen]
    columns = aside.actions.tolist(), aside.photos.tolist(), aside.tags.tolist()
    here.executemany("INSERT INTO set_aside VALUES (?, ?, ?, ?)", zip(repeat(repair), *columns))
    return replace(labels, decisions=labels.decisions[~chosen])


def widen_done_marks(
    here: Connection,
    repair: int,
    labels: Labels,
    unshared: Ledger,
    merges: Mapping[TagId, TagMerge],
) -> None:
    """A photo that both sides marked done is done for the tags of both, and their successors."""
    now = labels.done_scopes
    marked: dict[int, frozenset[int]] = {}
    for photo, scope in paced(np.c_[unshared.photos, unshared.values].tolist()):
        marked[photo] = marked[photo] | {scope} if photo in marked else frozenset([scope])
    scopes = labels.scopes

    @cache
    def widened(own: int, others: frozenset[int]) -> int:
        tags = np.concatenate([scopes[scope].ids for scope in (own, *others)])
        tags = np.append(tags, as_ids([merges[tag].into for tag in merges.keys() & tags.tolist()]))
        is_wider = np.isin(tags[~scopes[own].covers(tags)], labels.vocabulary.ids).any()
        return log.scope_id(here, TagSet.of(tags)) if is_wider else own

    wider = now.copy()
    for photo in paced(np.flatnonzero(now >= 0).tolist()):
        wider[photo] = widened(int(now[photo]), marked.get(photo, frozenset()))
    changed = np.flatnonzero(wider != now)
    log.append_done_marks(here, repair, Ledger.of(changed, 0, wider[changed], 0, repair))


def note_disagreements(here: Connection, repair: int, labels: Labels, unshared: Ledger) -> int:
    """Keep each decision of one side that the other's has overruled, and return their number."""
    own = unshared[
        (unshared.sources != Source.FILE) & np.isin(unshared.tags, labels.vocabulary.ids)
    ]
    lost = own[~labels.holds(own)].in_force()
    columns: list[IntArray] = [lost.actions, lost.photos, lost.tags, lost.values]
    here.executemany(
        "INSERT INTO disagreements VALUES (?, ?, ?, ?, ?)",
        zip(repeat(repair), *(column.tolist() for column in columns)),
    )
    return len(lost)
