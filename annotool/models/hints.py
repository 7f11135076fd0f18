"""The terms that a photo's decided tags add to its undecided ones, kept up to date."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray, distinct
from annotool.models.known_tags import KnownTags, surprises
from annotool.models.labels import Labels

WEAKEST_SLOPE = 0.005


@dataclass(frozen=True)
class Hints:
    """For each tag of the full fit, its decided photos, ascending, and their surprises.

    finished: the photos on which the fit had every tag decided. They need no hints, and are left
        out to save time.
    """

    known_tags: KnownTags
    finished: IntArray
    decided: tuple[IntArray, ...]
    surprises: tuple[FloatArray, ...]

    @classmethod
    def of(cls, known_tags: KnownTags | None, labels: Labels, held_out: FloatArray) -> Self:
        """Without `known_tags`, there are no hints."""
        if known_tags is None:
            return cls(
                KnownTags(np.zeros((0, 0), int), np.zeros((0, 0))), labels.photos[:0], (), ()
            )
        slopes = known_tags.slopes * (np.abs(known_tags.slopes) > WEAKEST_SLOPE)
        finished, count = labels.photos[labels.decided.all(axis=0)], len(slopes)
        blank = (labels.photos[:0],) * count, (np.zeros(0, np.float32),) * count
        hints = cls(replace(known_tags, slopes=slopes), finished, *blank)
        return hints.updated(range(count), labels, held_out)

    def updated(self, tags: Sequence[int], labels: Labels, expected: FloatArray) -> Self:
        """Take in some tags' labels, and what the full fit expected of them."""
        decided, own = list(self.decided), list(self.surprises)
        is_open = ~np.isin(labels.photos, self.finished, kind="table")
        photos, errors = (
            labels.photos[is_open],
            surprises(labels.verdicts[:, is_open], expected[:, is_open]),
        )
        for tag, row, kept in zip(tags, errors, labels.decided[:, is_open], strict=True):
            if tag < len(decided):
                decided[tag], own[tag] = photos[kept], row[kept]
        return replace(self, decided=tuple(decided), surprises=tuple(own))

    def moved(self, before: Self, tags: Sequence[int]) -> tuple[IntArray, IntArray]:
        """Return the tags, and the photos, whose terms an update of `tags` has changed."""
        informed = self.known_tags.informed_by(np.array(tags))
        photos = [np.zeros(0, int)]
        for tag in tags if len(informed) else ():
            if tag < len(self.decided):
                for one, other in ((self, before), (before, self)):
                    same = one.surprises[tag] == other._surprises_at(tag, one.decided[tag])
                    photos.append(one.decided[tag][~same])
        return informed, distinct(*photos)

    def terms(self, tag: int, photos: IntArray) -> tuple[IntArray, FloatArray]:
        """Return the related tags, and what each adds to some photos, shape (related, photos)."""
        related, slopes = self._related(tag)
        terms = np.zeros((len(related), len(photos)), np.float32)
        for row, other, slope in zip(terms, related, slopes, strict=True):
            row += slope * self._surprises_at(other, photos)
        if len(related):
            terms[:, np.isin(photos, self.decided[tag])] = 0
        return related, terms

    def totals(self, tags: IntArray, photos: IntArray) -> FloatArray:
        """Return the sum of the terms, shape (tags, photos), whether or not a pair is decided."""
        slopes = self.known_tags.slopes[tags]
        others, places = np.unique(self.known_tags.related[tags], return_inverse=True)
        told = np.array([self._surprises_at(other, photos) for other in others.tolist()])
        return np.asarray(np.einsum("tr,trp->tp", slopes, told[places.reshape(slopes.shape)]))

    def add_to(self, tag: int, scores: FloatArray) -> None:
        """Add the terms to one tag's scores for all photos."""
        related, slopes = self._related(tag)
        if len(related):
            own = scores[self.decided[tag]]
            for other, slope in zip(related, slopes, strict=True):
                scores[self.decided[other]] += slope * self.surprises[other]
            scores[self.decided[tag]] = own

    def _related(self, tag: int) -> tuple[IntArray, FloatArray]:
        if tag >= len(self.decided):
            return np.zeros(0, int), np.zeros(0, np.float32)
        slopes = self.known_tags.slopes[tag]
        return self.known_tags.related[tag][slopes != 0], slopes[slopes != 0]

    def _surprises_at(self, tag: int, photos: IntArray) -> FloatArray:
        decided = self.decided[tag]
        if not len(decided):
            return np.zeros(len(photos), np.float32)
        places = decided[:-1].searchsorted(photos)
        return np.asarray(self.surprises[tag][places] * (decided[places] == photos))
