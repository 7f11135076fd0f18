"""The photos on show and the selection among them, which every panel follows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.labels import as_ids
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.state.collection import LiveCollection
from annotool.workspace.curating.finding import (
    Query,
    Sort,
    matches_author,
    matches_files,
    matches_labels,
    ranking,
)
from annotool.workspace.learning.tag_selection import focus_on

_NO_PHOTOS: IntArray = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Picked:
    """Photos in an order of their own, such as the result of a search or a lasso."""

    title: str
    photos: IntArray
    words: str = ""
    """The description that they fit, if they were searched for by one."""


class Browsing(QObject):
    """Decisions may take photos out of `shown`, but new suggestions move none that was seen."""

    query_changed = Signal()
    """The curator asked for other photos, so views start from the top."""
    shown_changed = Signal()
    """`shown` differs. Without `query_changed` just before, views keep their scroll position."""
    selection_changed = Signal()
    tag_changed = Signal()
    inspected_changed = Signal()
    where_changed = Signal(bool)

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__(collection)
        self._collection = collection
        self.query = Query()
        self.picked: Picked | None = None
        self.shown: IntArray = _NO_PHOTOS
        self.current: PhotoId | None = None
        """The photo with the cursor."""
        self.selected: IntArray = _NO_PHOTOS
        self.tag: TagId | None = None
        """The tag that the curator is working on, for panels that show one tag."""
        self.marked_tag: TagId | None = None
        """The tag with the cursor in the list beside the photos."""
        self.shows_where = False
        """Whether pictures show, or are cropped to, where the tag at hand is seen."""
        self._inspected: tuple[PhotoId | None, TagId | None] = None, None
        self.last_seen = 0
        """The last position in `shown` that is on screen. The grid keeps it up to date."""
        self._order: IntArray = _NO_PHOTOS
        self._matching: IntArray = _NO_PHOTOS
        self._stacks: IntArray | None = None
        self._stack_sizes: IntArray | None = None
        self.selection_changed.connect(self.inspected_changed)
        self.tag_changed.connect(self.inspect_chosen_tag)
        collection.vocabulary_changed.connect(self._forget_deleted_tags)
        collection.photos_changed.connect(self._take_photos)
        collection.labels_changed.connect(self._filter)
        collection.suggestions_changed.connect(self._take_suggestions)
        self._take_photos()

    @property
    def is_filtered(self) -> bool:
        return self.picked is not None or self.query != self.query.cleared()

    def show(self, query: Query, picked: Picked | None = None) -> None:
        """Show the photos that match the query: among those `picked`, if any are."""
        self.query, self.picked, self.last_seen = query, picked, 0
        self._stacks = None
        self._order = self._ranked()
        self._filter(afresh=True)

    def refine(self, **changes: Any) -> None:
        """Change some fields of the query, among the same `picked` photos."""
        if (query := replace(self.query, **changes)) != self.query:
            self.show(query, self.picked)

    def show_photos(self, title: str, photos: ArrayLike, words: str = "") -> None:
        """Show just these photos, in this order."""
        self.show(self.query.cleared(), Picked(title, as_ids(photos), words))

    def show_tag(self, tag: TagId) -> None:
        """Show the photos that have a tag."""
        self.set_tag(tag)
        self.show(replace(self.query.cleared(), all_of=(tag,)))

    def show_suggested(self, tag: TagId) -> None:
        """Show the photos proposed for a tag, the likeliest first."""
        self.set_tag(tag)
        self.show(replace(self.query.cleared(), suggested=tag, sort=Sort.CONFIDENCE))

    def show_all(self) -> None:
        """Drop the filter, and stay with the current photo."""
        photo = self.current
        self.show(self.query.cleared())
        if photo is not None and photo in self.shown:
            self.select(photo)

    def set_tag(self, tag: TagId | None) -> None:
        if tag != self.tag:
            self.tag, collection = tag, self._collection
            if tag is not None and tag not in collection.suggestions.by_tag:
                collection.write(focus_on, collection.workspace.catalog, tag)
            self.tag_changed.emit()

    @property
    def inspected(self) -> tuple[PhotoId | None, TagId | None]:
        """The photo and the tag to explain: the current ones, or those at a review's cursor."""
        photo, tag = self._inspected
        return self.current if photo is None else photo, self.tag if tag is None else tag

    def inspect(self, photo: PhotoId | None, tag: TagId | None) -> None:
        """Leave the selection alone. None goes back to the current photo, or tag."""
        self._inspected = photo, tag
        self.inspected_changed.emit()

    def switch_where(self) -> None:
        self.shows_where = not self.shows_where
        self.where_changed.emit(self.shows_where)

    def inspect_chosen_tag(self) -> None:
        self.inspect(self._inspected[0], None)

    def select(self, current: PhotoId | None, selected: ArrayLike | None = None) -> None:
        """Put the cursor on a photo, and select it alone or else the `selected` ones."""
        if selected is None:
            selected = _NO_PHOTOS if current is None else current
        self.current, self.selected = None if current is None else int(current), as_ids(selected)
        self.selection_changed.emit()

    def reveal(self, photo: PhotoId) -> None:
        """Select a photo, dropping the filter if that hides it."""
        if photo not in self.shown:
            self.show(replace(self.query.cleared(), stacked=False))
        if photo in self.shown:
            self.select(photo)

    def step(self, offset: int) -> None:
        """Move the cursor through `shown`, stopping at the ends."""
        if len(self.shown):
            target = 0 if self.position is None else self.position + offset
            self.select(self.shown[np.clip(target, 0, len(self.shown) - 1)])

    @property
    def position(self) -> int | None:
        """Where the current photo is in `shown`."""
        found = np.flatnonzero(self.shown == (-1 if self.current is None else self.current))
        return int(found[0]) if len(found) else None

    @property
    def targets(self) -> IntArray:
        """The photos that a decision applies to: the selected ones, with their stacks."""
        if self._stacks is None:
            return self.selected
        return self._matching[np.isin(self._stacks[self._matching], self._stacks[self.selected])]

    def stack_size(self, photo: PhotoId) -> int:
        """Return how many photos a shown one stands for."""
        if self._stacks is None or self._stack_sizes is None:
            return 1
        return int(self._stack_sizes[self._stacks[photo]])

    def _ranked(self) -> IntArray:
        collection = self._collection
        photos = collection.photos
        order = ranking(self.query, photos, collection.labels, collection.suggestions)
        if self.picked is not None:
            order = self.picked.photos[np.isin(self.picked.photos, order)]
        return order[
            (matches_files(self.query, photos) & collection.workspace.in_folder(photos))[order]
        ]

    def _take_photos(self) -> None:
        if self.query.suggested is None:
            self._order = self._ranked()
        if self._stacks is not None:
            added = np.arange(len(self._stacks), len(self._collection.photos))
            self._stacks = np.concatenate([self._stacks, added])
        self._filter()

    def _take_suggestions(self) -> None:
        if self.query.suggested is None:
            return
        seen = _NO_PHOTOS
        if len(self.shown):
            last = min(max(self.last_seen, self.position or 0), len(self.shown) - 1)
            seen = self._order[: np.flatnonzero(self._order == self.shown[last])[0] + 1]
        ranked = self._ranked()
        self._order = np.concatenate([seen, ranked[~np.isin(ranked, seen)]])
        self._filter()

    def _forget_deleted_tags(self) -> None:
        vocabulary, query = self._collection.labels.vocabulary, self.query
        if self.tag not in vocabulary:
            self.set_tag(None)
        self.refine(
            **{
                field: tuple(tag for tag in getattr(query, field) if tag in vocabulary)
                for field in ("all_of", "any_of", "none_of")
            }
        )

    def _filter(self, afresh: bool = False) -> None:
        earlier, position = self.shown, self.position
        labels, database = self._collection.labels, self._collection.workspace.catalog.database
        matches = matches_labels(self.query, labels) & matches_author(self.query, labels, database)
        self._matching = self._order[matches[self._order]]
        self.shown = self._tops_of_stacks(afresh)
        if afresh:
            self.query_changed.emit()
        elif np.array_equal(earlier, self.shown):
            return
        before = self.current, self.selected
        is_shown = np.zeros(len(matches), bool)
        is_shown[self.shown] = True
        self.selected = self.selected[is_shown[self.selected]]
        if afresh or self.position is None:
            self.current = self._neighbour(
                _NO_PHOTOS if afresh else earlier, position or 0, is_shown
            )
            if afresh or not len(self.selected):
                self.selected = _NO_PHOTOS if self.current is None else as_ids(self.current)
        self.shown_changed.emit()
        if self.current != before[0] or not np.array_equal(self.selected, before[1]):
            self.selection_changed.emit()

    def _tops_of_stacks(self, afresh: bool) -> IntArray:
        learned = self._collection.suggestions.learned
        if afresh and self.query.stacked and learned is not None:
            groups = learned.model.geometry_.groups
            added = np.arange(len(groups), len(self._collection.photos))
            self._stacks = np.concatenate([groups, added])
        if self._stacks is None:
            return self._matching
        stacks = self._stacks[self._matching]
        self._stack_sizes = np.bincount(stacks, minlength=len(self._stacks))
        return self._matching[np.sort(np.unique(stacks, return_index=True)[1])]

    def _neighbour(self, earlier: IntArray, position: int, is_shown: BoolArray) -> PhotoId | None:
        """Return the first photo still shown after a position in `earlier`, or else before it."""
        nearest_first = np.concatenate(
            [earlier[position:], earlier[:position][::-1], self.shown[:1]]
        )
        remaining = nearest_first[is_shown[nearest_first]]
        return int(remaining[0]) if len(remaining) else None
