"""The tags that the curator has declared finished."""

from dataclasses import dataclass

from annotool.catalog.database import Database
from annotool.catalog.edit import Edit
from annotool.catalog.log import APPLIED
from annotool.catalog.vocabulary import TagId


@dataclass(frozen=True)
class Finish:
    """What was known of a tag when it was finished."""

    time: float
    found: int
    left_range: tuple[int, int]
    photo_count: int
    """How many photos the catalog had. Those with higher ids have come since."""


def read_finishes(database: Database) -> dict[TagId, Finish]:
    """Return the last finish of each tag that the curator has not reopened."""
    query = f"""SELECT tag, time, found, left_low, left_high, photo_count
                FROM finishes JOIN actions ON actions.id = action WHERE {APPLIED} ORDER BY action"""
    latest = {row[0]: row[1:] for row in database.rows(query)}
    return {
        tag: Finish(time, found, (low, high), count)
        for tag, (time, found, low, high, count) in latest.items()
        if found is not None
    }


def finish(edit: Edit, tag: TagId, found: int, left_range: tuple[int, int]) -> None:
    low, high = left_range
    figures = {"found": found, "left_low": low, "left_high": high}
    row = {"tag": edit.tags[tag].id, "photo_count": edit.before.photo_count}
    edit.append("finishes", [row | figures])


def reopen(edit: Edit, tag: TagId) -> None:
    edit.append("finishes", [{"tag": edit.tags[tag].id}])
