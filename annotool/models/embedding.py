"""All views in one narrow space: the principal axes of the α-weighted views together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.algebra import principal_axes
from annotool.models.blocks import blocks, sample
from annotool.models.points import Points
from annotool.progress import Report

STAGE = "Combining features"
SAMPLE = 4_000


@dataclass(frozen=True)
class Embedding:
    """A map from photos to rows whose leading columns matter most."""

    alpha: FloatArray
    axes: FloatArray

    @classmethod
    def learn(cls, points: Points, alpha: FloatArray, width: int, report: Report) -> Self:
        rows = points[sample(len(points), SAMPLE)].joined(alpha)
        return cls(alpha, principal_axes(rows, width, report, STAGE))

    def apply(self, points: Points, report: Report) -> FloatArray:
        """Return shape (photos, width)."""
        used = np.flatnonzero(self.alpha).tolist()
        parts = np.split(self.axes, np.cumsum([points.views[view].shape[1] for view in used])[:-1])
        parts = [
            part * float(self.alpha[view]) ** 0.5 for view, part in zip(used, parts, strict=True)
        ]
        result = np.zeros((len(points), self.axes.shape[1]), np.float32)
        for rows in blocks(len(points), self.axes.size + 30 * points.width, report, STAGE):
            for view, part in zip(used, parts, strict=True):
                result[rows] += points.views[view][rows] @ part
            result[rows] *= points[rows].gains(self.alpha)[:, None]
        return result
