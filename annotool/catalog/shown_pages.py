"""The review pages as they were shown, on which the counts of photos left and of mistakes rest."""

import json
from dataclasses import dataclass
from itertools import groupby
from sqlite3 import Connection

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.catalog.vocabulary import TagId


@dataclass(frozen=True, eq=False)
class ShownPage:
    """The answers are not here: they are the verdicts that the photos have now."""

    action: int
    tag: TagId
    is_spot_check: bool
    folder: str
    """The subfolder that was open, with its `/`, or nothing."""
    photo_count: int
    """How many photos the catalog had."""
    histogram: FloatArray
    """Shape (2, bins): the model's log-odds for the photos that the page was chosen from, and how
    many photos had each."""
    photos: IntArray
    log_odds: FloatArray


def read_pages(connection: Connection, condition: str) -> tuple[ShownPage, ...]:
    """Return the pages whose action meets an SQL condition, the oldest first."""
    rows = connection.execute(
        f"SELECT action, tag, photo, log_odds FROM page_photos WHERE {condition} ORDER BY 1, 2"
    )
    shown = {key: np.array(list(own))[:, 2:].T for key, own in groupby(rows, lambda row: row[:2])}
    pages = connection.execute(
        f"""SELECT action, tag, spot_check, folder, photo_count, histogram FROM pages
            WHERE {condition} ORDER BY action"""
    )
    return tuple(
        ShownPage(action, tag, bool(is_check), folder, count, bins, photos.astype(int), log_odds)
        for action, tag, is_check, folder, count, histogram in pages
        if (action, tag) in shown
        for bins, (photos, log_odds) in [(np.array(json.loads(histogram)), shown[action, tag])]
    )


def shown_confidences(
    connection: Connection, actions: IntArray, tags: IntArray
) -> tuple[IntArray, FloatArray]:
    """Return the photos on which these actions decided these tags, and the confidence for each.

    A guess that came from a table has none, and counts as right four times in five.
    """
    rows = connection.execute(
        """SELECT photo, max(coalesce(confidence, 0.8)) FROM decisions
           WHERE action IN (SELECT value FROM json_each(?))
           AND tag IN (SELECT value FROM json_each(?))
           GROUP BY photo""",
        [json.dumps(np.unique(ids).tolist()) for ids in (actions, tags)],
    )
    photos, confidences = np.array(rows.fetchall(), float).reshape(-1, 2).T
    return photos.astype(int), confidences
