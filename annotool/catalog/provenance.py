"""When decisions were made, by whom, and with what confidence on show."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.database import Database
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.log import APPLIED
from annotool.pacing import paced


@dataclass(frozen=True, eq=False)
class Provenance:
    """One value for each decision. A confidence is NaN where none was shown."""

    times: FloatArray
    authors: list[str]
    confidences: FloatArray


def read_provenance(database: Database, decisions: Ledger) -> Provenance:
    """Look up decisions that are in force, in any order."""
    with database.reading() as connection:
        actions = {row[0]: row[1:] for row in connection.execute(_ACTIONS)}
        rows = connection.execute(_CONFIDENCES).fetchall()
    photos, tags, made_by, shown = np.array(rows, float).reshape(-1, 4).T
    keys = pair_keys(photos.astype(int), tags.astype(int))
    order = np.lexsort((made_by, keys))
    last = np.searchsorted(keys[order], decisions.keys, side="right") - 1
    keys, made_by, shown = (np.append(each[order], -1)[last] for each in (keys, made_by, shown))
    steps = [actions[action] for action in paced(decisions.actions.tolist())]
    return Provenance(
        np.array([time for time, _ in steps]),
        [author for _, author in steps],
        np.where((keys == decisions.keys) & (made_by == decisions.actions), shown, np.nan),
    )


_ACTIONS = "SELECT id, time, author FROM actions"
_CONFIDENCES = f"""SELECT photo, tag, action, confidence FROM decisions
                   WHERE confidence NOT NULL AND {APPLIED}"""
