"""Decisions of one copy that a newer decision of another has overruled in a merge."""

from dataclasses import dataclass

import numpy as np

from annotool.catalog import log
from annotool.catalog.catalog import Catalog
from annotool.catalog.ledger import Ledger
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.pacing import paced
from annotool.terms import Verdict


@dataclass(frozen=True)
class Disagreement:
    photo: PhotoId
    tag: TagId
    overruled: Verdict
    overruled_author: str
    overruled_time: float
    author: str
    """Who made the decision that stands."""
    time: float


def open_disagreements(catalog: Catalog) -> list[Disagreement]:
    """Return those that nobody has decided anew since, by tag and then by photo."""
    with catalog.database.reading() as connection:
        rows = connection.execute(
            f"""SELECT photo, tag, verdict, target, action FROM disagreements WHERE {log.APPLIED}
                AND target IN (SELECT id FROM actions WHERE state = 'applied') ORDER BY action"""
        ).fetchall()
        if not rows:
            return []
        catalog.catch_up()
        labels = catalog.labels
        made = {i: rest for i, *rest in connection.execute("SELECT id, author, time FROM actions")}
    # The action that lost stands where a ledger has the source.
    lost = Ledger.of(*np.array(rows).T).in_force()
    lost = lost[np.isin(lost.tags, labels.vocabulary.ids)]
    entries = labels.decisions.of_photos(lost.photos)
    latest = np.append(entries.actions, [-1])[entries.find(lost.keys)]
    is_open = (latest < lost.actions) & ~labels.holds(lost)
    found = []
    columns = np.c_[lost.tags, lost.photos, lost.values, lost.sources, latest][is_open]
    for tag, photo, verdict, loser, winner in paced(sorted(columns.tolist())):
        if winner in (loser, -1):
            # It was overruled from above or below, or by a rival in its group.
            winner = labels.standing(photo, tag).actions.max(initial=loser)
        found.append(Disagreement(photo, tag, Verdict(verdict), *made[loser], *made[winner]))
    return found
