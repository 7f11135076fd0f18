"""The decisions that the model, kept from seeing them, would have made the other way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.calibration.platt import HeldOut

LEAST_YESES = 3
"""With fewer, too little is left of a tag once one of them is held out."""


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


def find_doubts(held_out: Sequence[HeldOut], confidences: Sequence[FloatArray]) -> Doubts:
    """Return the doubtful verdicts of all tags, given a model's attributes of the same names.

    A no is doubtful if a yes is likelier. A yes is doubtful if its photo is less likely to have
    the tag than an average photo, since even the true yeses of a rare tag get low confidences.
    These are the odds of a slip, if wrong yeses are as common as forgotten ones.
    """
    parts: list[tuple[NDArray[Any], ...]] = [
        (np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool), np.zeros(0), np.zeros(0))
    ]
    for tag, (decided, everywhere) in enumerate(zip(held_out, confidences, strict=True)):
        if np.count_nonzero(decided.yes) < LEAST_YESES:
            continue
        log_odds, usual = logit(decided.confidences), logit(min(float(everywhere.mean()), 0.5))
        doubt = np.where(decided.yes, usual - log_odds, log_odds)
        at = np.flatnonzero(doubt > 0)
        tags = np.full(len(at), tag)
        parts.append(
            (decided.photos[at], tags, decided.yes[at], decided.confidences[at], doubt[at])
        )
    *columns, doubt = map(np.concatenate, zip(*parts, strict=True))
    return Doubts(*columns)[np.argsort(-doubt, kind="stable")]
