"""Keywords that one side read from files, which the other side has since renamed or deleted."""

import json
from sqlite3 import Connection

import numpy as np

from annotool.catalog import log
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.merging.actions import ActionUnion
from annotool.catalog.merging.decisions import set_aside
from annotool.catalog.past_names import PastNames
from annotool.catalog.vocabulary import Vocabulary
from annotool.pacing import paced
from annotool.terms import Source


def drop_stale_keywords(here: Connection, actions: ActionUnion, photo_count: int) -> None:
    """Set aside each yes that a scan gave under the old name of a tag that the photo had.

    Sidecars keep the old name until they are written again, so without this the merge of a
    subfolder, or a backup, would bring back deleted tags and double renamed ones.
    """
    query = f"SELECT DISTINCT tag FROM decisions WHERE source = {Source.FILE:d} AND {log.APPLIED}"
    vocabulary, names = Vocabulary(log.read_tags(here)), PastNames(here)
    namesakes = {
        tag: others
        for (tag,) in paced(here.execute(query).fetchall())
        if tag in vocabulary and (others := names.find(vocabulary.path(tag)) - {tag})
    }
    if not namesakes:
        return
    entries = (labels := log.read_labels(here, photo_count)).decisions
    is_stale = np.zeros(len(entries), bool)
    sides = [np.isin(entries.actions, list(side)) for side in (actions.unshared, actions.arrived)]
    for scanned, decided in (sides, sides[::-1]):
        rows, theirs = np.flatnonzero(scanned & (entries.sources == Source.FILE)), entries[decided]
        read = entries[rows]
        for tag, others in paced(namesakes.items()):
            own = rows[read.tags == tag]
            for other in others:
                is_stale[own] |= theirs.find(pair_keys(entries[own].photos, np.array(other))) >= 0
    rest = set_aside(here, actions.repair, labels, is_stale).decisions
    _delete_unused(here, actions.repair, vocabulary, entries[is_stale], rest)


def _delete_unused(
    here: Connection, repair: int, vocabulary: Vocabulary, stale: Ledger, rest: Ledger
) -> None:
    """Delete the tags that scans made for the stale keywords alone, and their empty parents."""
    edited = here.execute(
        f"""SELECT tag FROM tag_versions JOIN actions ON action = actions.id
            WHERE undoable AND changes != '{{}}' AND {log.APPLIED}"""
    )
    kept = {tag for (tag,) in edited} | set(np.unique(rest.tags).tolist())
    unused = {part for tag in np.unique(stale.tags).tolist() for part in vocabulary.lineage(tag)}
    unused -= kept
    for tag in reversed(list(vocabulary)):
        if tag in unused and unused.issuperset(vocabulary.children(tag)):
            log.append_tags(here, repair, [vocabulary[tag]], deleted=True)
            here.execute(
                "UPDATE tag_versions SET changes = ? WHERE id = last_insert_rowid()",
                [json.dumps({"set": ["deleted"]})],
            )
        else:
            unused.discard(tag)
