"""The review pages as they were shown, on which the counts of photos left and of mistakes rest."""

import json
from collections.abc import Collection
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


def shown_confidences(connection: Connection, actions: Collection[int], tag: TagId) -> FloatArray:
    """Return (photo, confidence) for what these actions decided of a tag, shape (decisions, 2)."""
    rows = connection.execute(
        """SELECT photo, coalesce(confidence, 0.8) FROM decisions
           WHERE action IN (SELECT value FROM json_each(?)) AND tag = ? ORDER BY action""",
        (json.dumps(list(actions)), tag),
    )
    return np.array(rows.fetchall(), float).reshape(-1, 2)
