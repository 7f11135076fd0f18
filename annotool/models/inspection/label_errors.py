"""The decisions that the model, kept from seeing them, would have made the other way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.base import TagModel
from annotool.models.calibration.platt import HeldOut
from annotool.models.numerics.blocks import blocks
from annotool.terms import Verdict

LEAST_YESES = 3
"""With fewer, too little is left of a tag once one of them is held out."""
ENOUGH_TO_CALIBRATE = 5


@dataclass(frozen=True)
class LabelErrors:
    """Pairs, the most doubtful first, with their verdict and the held-out confidence of a yes."""

    photos: IntArray
    tags: IntArray
    yes: BoolArray
    confidences: FloatArray

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, chosen: BoolArray | IntArray | slice) -> "LabelErrors":
        return LabelErrors(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["LabelErrors"]) -> "LabelErrors":
        """Return the parts in order, with each pair only where it first appears."""
        whole = cls(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )
        first = np.unique([whole.photos, whole.tags], axis=1, return_index=True)[1]
        return whole[np.sort(first)]


def find_label_errors(
    held_out: Sequence[HeldOut], confidences: Sequence[FloatArray]
) -> LabelErrors:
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
    return LabelErrors(*columns)[np.argsort(-doubt, kind="stable")]


def find_wrong_pages(model: TagModel, pages: Sequence[tuple[int, IntArray]]) -> list[LabelErrors]:
    """Return the doubtful verdicts of each page that the tag's other verdicts contradict.

    pages: each a tag, and photos that were decided for it in one step. Wrong verdicts on photos
    that look alike vouch for each other, so a page is held out whole.
    """
    found, count, held_out = [], len(model.geometry_), model.held_out_
    for part in blocks(len(pages), 500 * count):
        y = np.full((count, len(pages[part])), Verdict.UNKNOWN, np.int8, order="F")
        for column, (tag, _) in zip(y.T, pages[part], strict=True):
            column[held_out[tag].photos] = held_out[tag].yes
        verdicts = [column[photos] for column, (_, photos) in zip(y.T, pages[part], strict=True)]
        for column, (_, photos) in zip(y.T, pages[part], strict=True):
            column[photos] = Verdict.UNKNOWN
        without = model.alternatives([tag for tag, _ in pages[part]], y)
        for (tag, photos), given, state, everywhere in zip(
            pages[part], verdicts, without.tags, without, strict=True
        ):
            if np.isfinite(state.threshold):
                wrong = _contradicted(given, everywhere[photos], everywhere, state.held_out)
                tags, yes = np.full(len(photos), tag), given == Verdict.YES
                found.append(LabelErrors(photos, tags, yes, everywhere[photos])[wrong])
    return found


def _contradicted(
    given: IntArray, confidences: FloatArray, everywhere: FloatArray, others: HeldOut
) -> BoolArray:
    """Mark a page's unlikely yeses if they are over three times the expected; noes alike."""
    wrong = np.zeros(len(given), bool)
    is_calibrated = others.yes.sum() >= ENOUGH_TO_CALIBRATE
    for verdict, chances in ((Verdict.YES, confidences), (Verdict.NO, 1 - confidences)):
        if np.sum(given == verdict) > 3 * chances[given != Verdict.UNKNOWN].sum() + 3:
            wrong |= (given == verdict) & (chances < 0.5)
    # With few other yeses only the ranking can be believed: right yeses would be among the first.
    if not is_calibrated:
        wrong &= given == Verdict.YES
        wrong &= wrong.any() and np.median(confidences[wrong]) < np.quantile(everywhere, 0.7)
    return wrong
