"""What a model has concluded, in the catalog's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.labels import Labels, as_ids
from annotool.catalog.shown_pages import ShownPage
from annotool.catalog.vocabulary import TagId
from annotool.terms import Verdict
from annotool.workspace.learning.model_settings import ModelSettings

if TYPE_CHECKING:
    from annotool.models.base import TagModel
    from annotool.models.calibration.recalibration import Recalibration
    from annotool.workspace.learning.geometry_cache import PreparedViews


class ConfidenceSource(Protocol):
    """Confidences that are worked out on asking, since all at once may not fit in memory."""

    photo_count: int

    def column(self, tag: TagId) -> FloatArray:
        """Return one tag's, by photo id."""

    def rows(self, photos: IntArray, tags: Sequence[TagId]) -> FloatArray:
        """Return shape (photos, tags)."""


@dataclass(frozen=True)
class TagSuggestions:
    """Two are equal if the model has learned nothing about the tag between them."""

    source: ConfidenceSource = field(compare=False)
    """Shared by all the tags of one `Suggestions`."""
    tag: TagId
    threshold: float
    calibrated: bool
    """False while the tag has too few labels for its confidences to be probabilities."""
    revision: object = field(default_factory=object)

    @property
    def confidences(self) -> FloatArray:
        """By photo id, for the photos that the model has seen."""
        return self.source.column(self.tag)


@dataclass(frozen=True)
class WeightRound:
    """The feature weights α of one full fit, by view name."""

    decisions: int
    weights: Mapping[str, float]


@dataclass(frozen=True)
class RecalibratedTag:
    """What a tag's review pages, up to `last_page`, make of the model's confidences."""

    recalibration: "Recalibration"
    threshold: float
    last_page: ShownPage


@dataclass(frozen=True, eq=False)
class Learned:
    """A fitted model with the names of its rows and columns. Only the worker may update it."""

    model: "TagModel"
    settings: ModelSettings
    labels: Labels
    """The labels that it has taken in."""
    tags: tuple[TagId, ...]
    """The tag of each column. Those made since the full fit come last, and some may be deleted."""
    prepared: "PreparedViews"
    recalibrated: Mapping[TagId, RecalibratedTag] = field(default_factory=dict)

    @property
    def views(self) -> tuple[str, ...]:
        return self.prepared.names

    @cached_property
    def columns(self) -> dict[TagId, int]:
        return {tag: column for column, tag in enumerate(self.tags)}

    @property
    def photo_count(self) -> int:
        return len(self.model.geometry_)

    def features(self, photos: IntArray) -> FloatArray:
        """Return these photos' views side by side, weighted by α."""
        return np.asarray(self.model.geometry_.points[photos].joined(self.model.alpha_))

    def concepts_in_use(self, labels: Labels) -> tuple[IntArray, IntArray]:
        """Return the columns of the concept graph whose tags some photo has, and those tags."""
        fitted = np.array(self.tags[: len(self.model.concept_graph_.weights)], np.int64)
        columns = np.flatnonzero(np.isin(fitted, np.flatnonzero(labels.yes_counts)))
        return columns, fitted[columns]


@dataclass(frozen=True, eq=False)
class Suggestions:
    """An unchanging snapshot, safe to read from any thread.

    It may lag behind the catalog. So its methods take the present labels, and a pair that has
    been decided since is never suggested.
    """

    by_tag: Mapping[TagId, TagSuggestions] = field(default_factory=dict)
    rounds: tuple[WeightRound, ...] = ()
    """The course of the feature weights, the newest last."""
    learned: Learned | None = None
    """None until the first fit after opening; `by_tag` may then come from the cache."""

    def column(self, tag: TagId, labels: Labels) -> FloatArray:
        """Return the tag's confidence for every photo, decided or not; 0 where there is none."""
        known = self.by_tag[tag].confidences if tag in self.by_tag else np.empty(0, np.float32)
        lacking = labels.photo_count - len(known)
        return np.pad(known, (0, lacking)) if lacking > 0 else known[: labels.photo_count]

    def offered_tags(self, labels: Labels) -> list[TagId]:
        """Return the tags that may be suggested, in the vocabulary's order."""
        return [tag for tag in labels.vocabulary.suggestible if tag in self.by_tag]

    def proposed(self, tag: TagId, labels: Labels) -> BoolArray:
        """Mark the photos for which the tag is unknown and reaches its threshold."""
        own = labels.vocabulary.get(tag)
        if own is None or not own.may_be_suggested or tag not in self.by_tag:
            return np.zeros(labels.photo_count, dtype=bool)
        proposed = self.column(tag, labels) >= self.by_tag[tag].threshold
        proposed &= labels.column(tag) == Verdict.UNKNOWN
        return proposed

    def table(self, photos: ArrayLike, labels: Labels) -> "SuggestionTable":
        """Return the confidences of some photos for all the tags that may be suggested."""
        photos, tags = as_ids(photos), self.offered_tags(labels)
        confidences = np.zeros((len(photos), len(tags)), np.float32, order="F")
        if not tags:
            return SuggestionTable(tags, confidences, confidences > 0, confidences > 0)
        source = self.by_tag[tags[0]].source
        seen = photos < source.photo_count
        confidences[seen] = source.rows(photos[seen], tags)
        thresholds = np.array([self.by_tag[tag].threshold for tag in tags], np.float32)
        unknown = labels.verdicts(photos, tags) == Verdict.UNKNOWN
        return SuggestionTable(tags, confidences, unknown, unknown & (thresholds <= confidences))


@dataclass(frozen=True, eq=False)
class SuggestionTable:
    """Arrays of shape (photos, tags)."""

    tags: list[TagId]
    confidences: FloatArray
    unknown: BoolArray
    proposed: BoolArray
    """Unknown, and at or above the tag's threshold."""
