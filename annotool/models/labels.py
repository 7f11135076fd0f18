"""Partial labels as targets with weights: a matrix U with an entry for each (photo, tag) pair."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.terms import Verdict

WEAK_NO = 0.2
FOLDS = 5


@dataclass(frozen=True)
class Labels:
    """What is known, on the photos of which anything is. Matrices are (tags, those photos).

    photos: their row numbers in the collection, ascending.
    verdicts: `Verdict` numbers.
    weights: 1 for a verdict, less for a weak no, 0 where nothing is known.
    reviewed: the verdict answered a suggestion.
    folds: a cross-validation fold for each of the photos. Near-duplicates share one.
    """

    photos: IntArray
    verdicts: IntArray
    weights: FloatArray
    reviewed: BoolArray
    folds: IntArray

    @classmethod
    def of(
        cls, y: IntArray, listed: BoolArray | None, reviewed: BoolArray | None, groups: IntArray
    ) -> Self:
        """Gather the labels in `y`, shape (photos, tags)."""
        listed = np.zeros(len(y), bool) if listed is None else listed
        photos = np.flatnonzero(listed | (y != Verdict.UNKNOWN).any(axis=1))
        verdicts = np.ascontiguousarray(y[photos].T, np.int8)
        weak = listed[photos] | ~(verdicts == Verdict.NO).any(axis=1, keepdims=True)
        weights = np.where(verdicts != Verdict.UNKNOWN, 1, WEAK_NO * weak).astype(np.float32)
        marks = np.zeros(verdicts.shape, bool) if reviewed is None else reviewed[photos].T
        folds = np.unique(groups[photos], return_inverse=True)[1] % FOLDS
        return cls(photos, verdicts, weights, marks, folds)

    @property
    def yes(self) -> BoolArray:
        return np.asarray(self.verdicts == Verdict.YES)

    @property
    def targets(self) -> FloatArray:
        """1 for a yes, otherwise 0."""
        return self.yes.astype(np.float32)
