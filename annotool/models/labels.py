"""Partial labels as targets with weights: a matrix U with an entry for each (photo, tag) pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models import tuning
from annotool.models.numerics.blocks import sample
from annotool.terms import Verdict

FOLDS = 5
UNKNOWN, YES = np.int8(Verdict.UNKNOWN), np.int8(Verdict.YES)


@dataclass(frozen=True)
class TrainingLabels:
    """What is known, on the photos of which anything is. Matrices are (those photos, tags).

    photos: their row numbers in the collection. The background photos are among them.
    yes, decided: the verdicts.
    weights: 1 for a verdict, less for a keyword list or a weak no, 0 where nothing is known.
    reviewed: the verdict answered a suggestion.
    groups: each of the photos' group of near-duplicates.
    """

    photos: IntArray
    yes: BoolArray
    decided: BoolArray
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
        seed: int = 0,
        first: IntArray | None = None,
    ) -> Self:
        """Gather the labels in `y`, shape (photos, tags). The photos in `first` lead the rows."""
        y = y.astype(np.int8) if y.dtype == bool else y
        _check(y, listed, reviewed, len(groups))
        lists = np.zeros((len(y), 1), bool) if listed is None else listed.reshape(len(y), -1)
        background = np.zeros(len(y), bool)
        background[sample(len(y), tuning.BACKGROUND_PHOTOS, seed)] = True
        kept = background | lists.any(axis=1) | (y.max(axis=1, initial=UNKNOWN) != UNKNOWN)
        photos = np.flatnonzero(kept)
        if first is not None:
            photos = np.append(first, np.setdiff1d(photos, first, assume_unique=True))
        yes, decided = y[photos] == YES, y[photos] != UNKNOWN
        marks = np.zeros_like(yes) if reviewed is None else reviewed[photos]
        weights = np.where(decided, 1, np.float32(tuning.BACKGROUND) * background[photos, None])
        # A list's yeses weigh as little as its gaps. That ranks as well as full weight does, and
        # lets all tags share one linear system.
        weights[lists[photos] & ~marks] = tuning.LISTED
        return cls(photos, yes, decided, weights, marks, groups[photos])

    @cached_property
    def observed(self) -> BoolArray:
        """The pairs that were decided or that a keyword list leaves out: all but the background."""
        return np.asarray(self.weights >= tuning.LISTED)

    @property
    def per_tag(self) -> float:
        """How many observed pairs a tag has on average."""
        return int(np.count_nonzero(self.observed)) / max(self.yes.shape[1], 1)

    @property
    def targets(self) -> FloatArray:
        """1 for a yes, otherwise 0."""
        return self.yes.astype(np.float32)

    def folds(self) -> list[BoolArray]:
        """Return the photos that each fold of cross-validation hides, near-duplicates together."""
        folds = np.unique(self.groups, return_inverse=True)[1] % FOLDS
        # The observed photos may be few among the background, and must still be spread evenly.
        seen = np.isin(self.groups, self.groups[self.observed.any(axis=1)])
        folds[seen] = np.unique(self.groups[seen], return_inverse=True)[1] % FOLDS
        return [folds == fold for fold in np.unique(folds)] if folds.any() else []


def relative_prevalence(yes: BoolArray, weights: FloatArray) -> FloatArray:
    """Return each tag's share of yeses over the usual one: 1 without labels, and 2 at most."""
    shares = (np.sum(weights * yes, axis=0) + 4 * tuning.USUAL_SHARE) / (weights.sum(axis=0) + 4)
    return np.asarray(np.minimum(shares / tuning.USUAL_SHARE, 2))


def _check(y: IntArray, listed: BoolArray | None, reviewed: BoolArray | None, count: int) -> None:
    if y.ndim != 2 or len(y) != count:
        raise AnnotoolError(f"The labels need the shape ({count} photos, tags), not {y.shape}.")
    if y.dtype.kind != "i" or y.min(initial=0) < UNKNOWN or y.max(initial=0) > YES:
        raise AnnotoolError("The labels must be the integers 1 (yes), 0 (no) and -1 (unknown).")
    if listed is not None and (listed.dtype != bool or listed.shape not in (y.shape, (count,))):
        raise AnnotoolError("`listed` needs a boolean for each photo, or for each pair.")
    if reviewed is not None and (reviewed.dtype != bool or reviewed.shape != y.shape):
        raise AnnotoolError("`reviewed` needs a boolean for each pair, like the labels.")
