"""Puts a view of any scale and width on the scale that the models work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray
from annotool.models import tuning
from annotool.models.numerics.algebra import principal_axes, unit_rows
from annotool.models.numerics.blocks import StageReport, blocks, sample
from annotool.models.numerics.parallel import fill_rows

SAMPLE = 4_000
FLAT = 4
"""A view this narrow would lose too much if its rows kept only their direction."""
FREQUENCIES = 16
_COST = 2_000


@dataclass(frozen=True)
class Scaler:
    """What was learned of one view, so that new photos are treated like the old.

    roots: a single flag. The view is never negative, like a histogram, and its roots are taken.
    centre, gains: shape (d,). The gains are all zero if the view is constant or empty.
    axes: shape (d, reduced), or (0, 0) for a view that is narrow enough as it is.
    """

    roots: BoolArray
    centre: FloatArray
    gains: FloatArray
    axes: FloatArray

    @classmethod
    def fit(cls, view: FloatArray, width: int, report: StageReport) -> Self:
        """Learn from a sample of the view, and reduce it to `width` columns at most."""
        has = np.empty(len(view), bool)
        fill_rows(has, lambda rows: _has_numbers(view[rows]), _COST * view.shape[1], report)
        photos = np.flatnonzero(has)
        rows = view[photos[sample(len(photos), SAMPLE)]]
        roots = not (rows < 0).any()
        centre, spread = np.zeros((2, view.shape[1]))
        for columns in blocks(view.shape[1], _COST * len(rows), report):
            centre[columns], spread[columns] = _moments(rows[:, columns], roots)
        scaler = cls(np.array([roots]), centre, _gains(spread), np.zeros((0, 0), np.float32))
        if view.shape[1] <= max(width, FLAT):
            return scaler
        axes = principal_axes(scaler.apply(rows, report)[0], width, report)
        return cls(scaler.roots, centre, scaler.gains, axes)

    def apply(self, view: FloatArray, report: StageReport) -> tuple[FloatArray, BoolArray]:
        """Return the scaled rows, and which photos the view has."""
        is_flat = view.shape[1] <= FLAT
        points = np.empty(
            (len(view), self.axes.shape[1] or (2 * FREQUENCIES if is_flat else view.shape[1])),
            np.float32,
        )
        present = np.empty(len(view), bool)
        # Single precision is quicker, but only holds squares of moderate numbers.
        is_moderate = view.itemsize <= 4 and self.gains.max() < 1e30
        centre, gains = np.array([self.centre, self.gains], np.float32 if is_moderate else float)

        def scaled(rows: slice) -> FloatArray:
            block = np.array(view[rows], centre.dtype)
            present[rows] = _has_numbers(block) & gains.any()
            if self.roots[0]:
                np.sqrt(np.maximum(block, 0, out=block), out=block)
            with np.errstate(invalid="ignore", over="ignore"):
                block -= centre
                block *= gains
            block[~np.isfinite(block)] = 0
            if is_flat:
                block = _fourier_features(block) * present[rows, None]
            block = unit_rows(block).astype(np.float32, copy=False)
            return block @ self.axes if self.axes.size else block

        return fill_rows(points, scaled, _COST * view.shape[1], report), present


def _fourier_features(rows: FloatArray) -> FloatArray:
    """Return Fourier features, whose cosine falls with the distance between the rows."""
    directions = unit_rows(np.random.default_rng(0).standard_normal((FREQUENCIES, rows.shape[1])))
    phases = rows @ (directions.T * np.linspace(0.2, 4, FREQUENCIES))
    return np.hstack([np.cos(phases), np.sin(phases)])


def _has_numbers(rows: FloatArray) -> BoolArray:
    has = np.isfinite(rows[:, 0])
    has[~has] = np.isfinite(rows[~has]).any(axis=1)
    return np.asarray(has)


def _moments(rows: FloatArray, roots: bool) -> tuple[FloatArray, FloatArray]:
    """Return each column's mean and spread, over its finite numbers."""
    finite = np.isfinite(rows)
    values = np.where(finite, rows, 0).astype(np.float64)
    if roots:
        values = np.sqrt(values)
    counts = np.maximum(finite.sum(axis=0), 1)
    centre = values.sum(axis=0) / counts
    offsets = (values - centre) * finite
    largest = np.abs(offsets).max(axis=0, initial=0)
    varies = largest > 1e-12 * np.abs(centre)
    spread = largest * np.sqrt(((offsets / np.where(varies, largest, 1)) ** 2).sum(axis=0) / counts)
    return centre, spread * varies


def _gains(spread: FloatArray) -> FloatArray:
    varies = spread > 0
    if not varies.any():
        return np.zeros_like(spread)
    if len(spread) <= tuning.MIXED_UNITS:
        return np.asarray(1 / np.where(varies, spread, np.inf))
    # How much a learned feature varies says how much it matters, so this is no z-score.
    return np.asarray(1 / np.maximum(np.median(spread[varies]), spread / tuning.WIDEST_SPREAD))
