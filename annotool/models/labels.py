"""Partial labels as targets with weights: a matrix U with an entry for each (photo, tag) pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.blocks import sample
from annotool.terms import Verdict

LISTED = 0.3
"""The weight of what an imported keyword list says, and of what it leaves out."""
BACKGROUND = 0.025
"""Most photos lack most tags, so a few arbitrary ones serve as very weak noes for every tag."""
BACKGROUND_PHOTOS = 128
FOLDS = 5
USUAL_SHARE = 0.15
UNKNOWN, NO, YES = (np.int8(verdict) for verdict in (Verdict.UNKNOWN, Verdict.NO, Verdict.YES))


@dataclass(frozen=True)
class Labels:
    """What is known, on the photos of which anything is. Matrices are (tags, those photos).

    photos: their row numbers in the collection, ascending. The background photos are among them.
    verdicts: `Verdict` numbers.
    weights: 1 for a verdict, less for a keyword list or a weak no, 0 where nothing is known.
    reviewed: the verdict answered a suggestion.
    groups: each of the photos' group of near-duplicates.
    """

    photos: IntArray
    verdicts: IntArray
    weights: FloatArray
    reviewed: BoolArray
    groups: IntArray

    @classmethod
    def of(
        cls,
        y: IntArray,
        listed: BoolArray | None,
        reviewed: BoolArray | None,
        groups: IntArray,
        including: IntArray | None = None,
    ) -> Self:
        """Gather the labels in `y`, shape (photos, tags), and keep the photos in `including`."""
        _check(y, listed, reviewed, len(groups))
        lists = np.zeros((len(y), 1), bool) if listed is None else listed.reshape(len(y), -1)
        background = np.zeros(len(y), bool)
        background[sample(len(y), BACKGROUND_PHOTOS)] = True
        kept = background | lists.any(axis=1) | (y != UNKNOWN).any(axis=1)
        if including is not None:
            kept[including] = True
        photos = np.flatnonzero(kept)
        verdicts = np.ascontiguousarray(y.T[:, photos], np.int8)
        marks = np.zeros(verdicts.shape, bool) if reviewed is None else reviewed.T[:, photos]
        weights = np.where(verdicts > UNKNOWN, 1, np.float32(BACKGROUND) * background[photos])
        # A list's yeses weigh as little as its gaps. That ranks as well as full weight does, and
        # lets all tags share one linear system.
        weights[lists.T[:, photos] & ~marks] = LISTED
        return cls(photos, verdicts, weights, marks, groups[photos])

    def of_tags(self, tags: slice | IntArray) -> Self:
        """Return the labels of some tags, on the same photos."""
        matrices = self.verdicts[tags], self.weights[tags], self.reviewed[tags]
        return type(self)(self.photos, *matrices, self.groups)

    @cached_property
    def yes(self) -> BoolArray:
        return np.asarray(self.verdicts == YES)

    @cached_property
    def decided(self) -> BoolArray:
        return np.asarray(self.verdicts != UNKNOWN)

    @cached_property
    def observed(self) -> BoolArray:
        """The pairs that were decided or that a keyword list leaves out: all but the background."""
        return np.asarray(self.weights >= LISTED)

    @property
    def per_tag(self) -> float:
        """How many observed pairs a tag has on average."""
        return int(np.count_nonzero(self.observed)) / max(len(self.weights), 1)

    @property
    def targets(self) -> FloatArray:
        """1 for a yes, otherwise 0."""
        return self.yes.astype(np.float32)

    @cached_property
    def folds(self) -> IntArray:
        """A cross-validation fold for each of the photos. Near-duplicates share one."""
        folds = np.unique(self.groups, return_inverse=True)[1] % FOLDS
        # The observed photos may be few among the background, and must still be spread evenly.
        seen = np.isin(self.groups, self.groups[self.observed.any(axis=0)])
        folds[seen] = np.unique(self.groups[seen], return_inverse=True)[1] % FOLDS
        return folds


def commonness(yes: BoolArray, weights: FloatArray) -> FloatArray:
    """Return each tag's share of yeses over the usual one: 1 without labels, and 2 at most."""
    shares = (np.sum(weights * yes, axis=1) + 4 * USUAL_SHARE) / (weights.sum(axis=1) + 4)
    return np.asarray(np.minimum(shares / USUAL_SHARE, 2))


def alike(weights: FloatArray) -> list[IntArray]:
    """Return the tags in sets that weigh the photos alike, and so share their linear system."""
    sets: dict[bytes, list[int]] = {}
    for tag, row in enumerate(weights):
        sets.setdefault(row.tobytes(), []).append(tag)
    return [np.array(tags) for tags in sets.values()]


def _check(y: IntArray, listed: BoolArray | None, reviewed: BoolArray | None, count: int) -> None:
    if y.ndim != 2 or len(y) != count:
        raise AnnotoolError(f"The labels need the shape ({count} photos, tags), not {y.shape}.")
    if y.dtype.kind not in "ib" or y.min(initial=0) < UNKNOWN or y.max(initial=0) > YES:
        raise AnnotoolError("The labels must be the integers 1 (yes), 0 (no) and -1 (unknown).")
    if listed is not None and (listed.dtype != bool or listed.shape not in (y.shape, (count,))):
        raise AnnotoolError("`listed` needs a boolean for each photo, or for each pair.")
    if reviewed is not None and (reviewed.dtype != bool or reviewed.shape != y.shape):
        raise AnnotoolError("`reviewed` needs a boolean for each pair, like the labels.")
