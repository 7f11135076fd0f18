"""Which photos to show, and in what order."""

import re
import unicodedata
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any, Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.database import Database
from annotool.catalog.labels import Labels
from annotool.catalog.photos import Photos
from annotool.catalog.settings import Settings
from annotool.catalog.sittings import read_actions_by
from annotool.catalog.vocabulary import TagId
from annotool.pacing import paced
from annotool.terms import Source, Verdict
from annotool.workspace.learning.suggestions import Suggestions


class State(StrEnum):
    ANY = "any"
    UNTAGGED = "untagged"
    TAGGED = "tagged"
    NOT_DONE = "not done"
    DONE = "done"
    REJECTED = "rejected"
    MISSING = "missing"


class Sort(StrEnum):
    NAME = "name"
    OLDEST = "oldest"
    NEWEST = "newest"
    ADDED = "added"
    CONFIDENCE = "confidence"


@dataclass(frozen=True)
class Query:
    """A filter and a sort. A photo must meet every condition that is set."""

    all_of: tuple[TagId, ...] = ()
    any_of: tuple[TagId, ...] = ()
    none_of: tuple[TagId, ...] = ()
    suggested: TagId | None = None
    min_confidence: float | None = None
    """For the `suggested` tag; None stands for its own threshold."""
    state: State = State.ANY
    source: Source | None = None
    author: str = ""
    """Who made one of the decisions that stand."""
    subfolder: str = ""
    """Relative to the collection's root, with a `/` at its end."""
    taken_from: float | None = None
    taken_before: float | None = None
    name: str = ""
    min_rating: int = 0
    sort: Sort = Sort.NAME
    stacked: bool = False
    """Whether near-duplicates and bursts show, and are tagged, as one."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        typed: dict[str, Any] = {
            name: tuple(stored[name]) for name in ("all_of", "any_of", "none_of")
        }
        source = None if stored["source"] is None else Source(stored["source"])
        typed |= {"state": State(stored["state"]), "sort": Sort(stored["sort"]), "source": source}
        return cls(**stored | typed)

    def cleared(self) -> Self:
        """Return a query for all photos that sorts and stacks as this one does."""
        sort = Sort.NAME if self.sort is Sort.CONFIDENCE else self.sort
        return type(self)(sort=sort, stacked=self.stacked)


def saved_queries(settings: Settings) -> dict[str, Query]:
    return {name: Query.from_json(stored) for name, stored in settings.get("filters", {}).items()}


def save_queries(settings: Settings, queries: dict[str, Query]) -> None:
    settings.set("filters", {name: asdict(query) for name, query in queries.items()})


def matches_files(query: Query, photos: Photos) -> BoolArray:
    """Mark the photos that meet the conditions on folder, name, rating and date."""
    found = photos.missing.copy() if query.state is State.MISSING else np.ones(len(photos), bool)
    if folder := query.subfolder:
        found &= np.array([path.startswith(folder) for path in photos.paths], bool)
    if text := _folded(query.name.strip()):
        found &= np.array([text in path for path in _searchable_paths(photos)], bool)
    if query.min_rating:
        found &= photos.ratings >= query.min_rating
    if query.taken_from is not None:
        found &= photos.taken >= query.taken_from
    if query.taken_before is not None:
        found &= photos.taken < query.taken_before
    return found


def paths_with_word(text: str, photos: Photos) -> BoolArray:
    """Mark the photos whose path has the text, and not as a part of a longer word."""
    word = re.compile(rf"(?<![a-z]){re.escape(folded := _folded(text))}s?(?![a-z])")
    paths = paced(_searchable_paths(photos))
    return np.array([folded in path and bool(word.search(path)) for path in paths], bool)


@lru_cache(maxsize=1)
def _searchable_paths(photos: Photos) -> list[str]:
    return _folded("\0".join(photos.paths)).split("\0")[: len(photos)]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def matches_labels(query: Query, labels: Labels) -> BoolArray:
    """Mark the photos that meet the conditions on decisions. Deleted tags are passed over."""

    def has(tags: tuple[TagId, ...]) -> list[BoolArray]:
        return [labels.column(tag) == Verdict.YES for tag in tags if tag in labels.vocabulary]

    conditions = [np.ones(labels.photo_count, bool), *has(query.all_of)]
    conditions += [~found for found in has(query.none_of)]
    if alternatives := has(query.any_of):
        conditions.append(np.logical_or.reduce(alternatives))
    if query.suggested is not None and query.suggested in labels.vocabulary:
        conditions.append(labels.column(query.suggested) == Verdict.UNKNOWN)
    if query.source is not None:
        conditions.append(labels.photos_with(Verdict.YES, query.source))
    match query.state:
        case State.TAGGED | State.UNTAGGED:
            conditions.append(labels.photos_with(Verdict.YES) == (query.state is State.TAGGED))
        case State.DONE | State.NOT_DONE:
            conditions.append(labels.done == (query.state is State.DONE))
        case State.REJECTED:
            conditions.append(labels.photos_with(Verdict.NO))
    found: BoolArray = np.logical_and.reduce(conditions)
    return found


def matches_author(query: Query, labels: Labels, database: Database) -> BoolArray:
    """Mark the photos with a decision or a done mark by the query's author, if it names one."""
    found = np.full(labels.photo_count, not query.author)
    if query.author:
        actions = read_actions_by(database, query.author)
        for entries in (labels.standing(), labels.done_marks.in_force()):
            found[entries.photos[np.isin(entries.actions, actions)]] = True
    return found


def ranking(query: Query, photos: Photos, labels: Labels, suggestions: Suggestions) -> IntArray:
    """Return the photos that are likely enough for the query, in its order."""
    order = photos.by_path
    if query.sort is Sort.ADDED:
        order = np.arange(len(photos))[::-1]
    elif query.sort in (Sort.OLDEST, Sort.NEWEST):
        taken = photos.taken[order] * (1 if query.sort is Sort.OLDEST else -1)
        order = order[np.argsort(taken, kind="stable")]
    if (tag := query.suggested) is None:
        return order
    if tag not in suggestions.offered_tags(labels):
        return order[:0]
    confidences = suggestions.column(tag, labels)
    lowest = query.min_confidence
    order = order[
        confidences[order] >= (suggestions.by_tag[tag].threshold if lowest is None else lowest)
    ]
    if query.sort is Sort.CONFIDENCE:
        order = order[_highest_first(confidences[order])]
    return order


def _highest_first(confidences: FloatArray) -> IntArray:
    """Return the order of a stable descending sort, in a tenth of the time that one takes.

    A positive number's bits sort as it does, so they and its place make one unique integer.
    """
    bits = confidences.astype(np.float32).view(np.int32).astype(np.int64)
    return np.sort(-bits << 32 | np.arange(len(bits))) & 0xFFFFFFFF
