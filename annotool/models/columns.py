"""What is kept of each tag between decisions."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.names import Name
from annotool.models.results import HeldOut


@dataclass(frozen=True)
class Baseline:
    """What the full fit left of one tag.

    scores: shape (photos,).
    name, slope, coefficients: the quick model, on the labels of that fit.
    observed: which of that fit's labelled photos had a label for this tag.
    held_out, surplus: the fit's held-out scores, and those less the quick model's.
    line: its calibration.
    """

    scores: FloatArray
    name: Name | None
    slope: float
    coefficients: FloatArray
    observed: BoolArray
    held_out: FloatArray
    surplus: FloatArray
    line: FloatArray


@dataclass(frozen=True)
class Column:
    """One tag as it stands.

    name, slope, change: the quick model now; `change` is its coefficients less the baseline's.
    line: the tag's calibration.
    shown: the `change` and the `line` that the confidences were worked out from.
    """

    baseline: Baseline
    name: Name | None
    slope: float
    change: FloatArray
    line: FloatArray
    held_out: HeldOut
    is_calibrated: bool
    confidences: FloatArray
    shown: tuple[FloatArray, FloatArray]
    threshold: float = np.inf

    def drift(self, earlier: "Column", reach: float) -> float:
        """Return about the most that any photo's log-odds differ from those `earlier` shows."""
        standings = {
            (id(each.name), each.slope, each.is_calibrated, int(each.held_out.yes.sum()))
            for each in (self, earlier)
        }
        if len(standings) > 1:
            return np.inf
        change, line = earlier.shown
        moved = self.line[0] * reach * np.linalg.norm(self.change - change)
        return float(moved + np.abs(self.line - line) @ (0.5, 1))

    def name_change(self, photos: IntArray | slice) -> FloatArray | float:
        """Return how far the name's term has moved since the full fit."""
        before = self.baseline
        change: FloatArray | float = 0.0
        if self.name is before.name:
            if self.name and self.slope != before.slope:
                change = np.float32(self.slope - before.slope) * self.name.fits[photos]
            return change
        for name, slope in ((self.name, self.slope), (before.name, -before.slope)):
            if name:
                change = change + np.float32(slope) * name.fits[photos]
        return change
