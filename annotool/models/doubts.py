"""The decisions that the model, kept from seeing them, would have made the other way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.results import HeldOut


@dataclass(frozen=True)
class Doubts:
    """Pairs, the most doubtful first, with their verdict and the held-out confidence of a yes."""

    photos: IntArray
    tags: IntArray
    yes: BoolArray
    confidences: FloatArray

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, chosen: BoolArray | IntArray | slice) -> "Doubts":
        return Doubts(
            self.photos[chosen], self.tags[chosen], self.yes[chosen], self.confidences[chosen]
        )


def find_doubts(held_out: Sequence[HeldOut]) -> Doubts:
    """Return the verdicts that are less likely than their opposite, over all tags."""
    parts = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool), np.zeros(0), np.zeros(0))]
    for tag, decided in enumerate(held_out):
        likelihood = np.where(decided.yes, decided.confidences, 1 - decided.confidences)
        at = np.flatnonzero(likelihood < 0.5)
        parts.append(
            (
                decided.photos[at],
                np.full(len(at), tag),
                decided.yes[at],
                decided.confidences[at],
                likelihood[at],
            )
        )
    *columns, likelihood = map(np.concatenate, zip(*parts, strict=True))
    return Doubts(*columns)[np.argsort(likelihood, kind="stable")]
