"""Puts a view of any scale and width on the scale that the models work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray
from annotool.models.blocks import blocks
from annotool.progress import Report

STAGE = "Reading features"
SAMPLE = 5000


@dataclass(frozen=True)
class Scaler:
    """What was learned of one view, so that new photos are treated like the old."""

    centre: FloatArray
    spread: FloatArray

    @classmethod
    def learn(cls, view: FloatArray, report: Report) -> Self:
        sample = np.asarray(view[:: max(1, len(view) // SAMPLE)], np.float64)
        sample = sample[np.isfinite(sample).all(axis=1)]
        if not len(sample):
            sample = np.zeros((1, view.shape[1]))
        spread = sample.std(axis=0)
        return cls(sample.mean(axis=0), np.where(np.ptp(sample, axis=0) > 0, spread, np.inf))

    def apply(self, view: FloatArray, report: Report) -> tuple[FloatArray, BoolArray]:
        """Return the scaled rows, and which photos the view has."""
        points = np.empty(view.shape, np.float32)
        present = np.empty(len(view), bool)
        for rows in blocks(len(view), 400 * view.shape[1], report, STAGE):
            present[rows] = np.isfinite(view[rows]).all(axis=1)
            scaled = np.where(present[rows, None], view[rows] - self.centre, 0) / self.spread
            points[rows] = scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1e-9)
        return points, present
