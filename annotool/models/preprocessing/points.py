"""Photos as points: every view on one scale, and all views in one narrow space."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.numerics.algebra import principal_axes
from annotool.models.numerics.blocks import StageReport, blocks, quiet, sample

LEAST_COVER = 0.25
"""A photo that has only the weakest views must not have them magnified without bound."""
SAMPLE = 4_000


@dataclass(frozen=True)
class Points:
    """Some photos in every view, each view centred and scaled to rows of length 1 at most.

    views: one (photos, d) float32 array a view, with zero rows where it lacks the photo.
    present: shape (views, photos).
    """

    views: tuple[FloatArray, ...]
    present: BoolArray

    def __len__(self) -> int:
        return int(self.present.shape[1])

    def __getitem__(self, photos: IntArray | slice) -> Self:
        return type(self)(tuple(view[photos] for view in self.views), self.present[:, photos])

    @property
    def width(self) -> int:
        """The number of coordinates in all views together."""
        return sum(view.shape[1] for view in self.views)

    def weighted(self, alpha: FloatArray) -> list[FloatArray]:
        """Return each view whose α is not 0, times √α. A photo's views make up for any it lacks."""
        gains = np.maximum(alpha @ self.present, LEAST_COVER).astype(np.float32)[:, None] ** -0.5
        weighed = zip(self.views, alpha.tolist(), strict=True)
        return [view * (gains * weight**0.5) for view, weight in weighed if weight > 0]

    def joined(self, alpha: FloatArray) -> FloatArray:
        """Return rows whose squared distances are Σ α_t ‖x_i − x_j‖², which is OGL's b_ij."""
        return np.hstack(self.weighted(alpha))


@dataclass(frozen=True)
class Embedding:
    """The principal axes of the α-weighted views together, the leading ones first."""

    alpha: FloatArray
    axes: FloatArray

    @classmethod
    def fit(
        cls, points: Points, alpha: FloatArray, width: int, report: StageReport, seed: int = 0
    ) -> Self:
        rows = points[sample(len(points), SAMPLE, seed)].joined(alpha)
        return cls(alpha, principal_axes(rows, width, report))

    def apply(self, points: Points, report: StageReport = quiet) -> FloatArray:
        """Return shape (photos, width)."""
        result = np.empty((len(points), self.axes.shape[1]), np.float32)
        for rows in blocks(len(points), self.axes.size + 1_000 * points.width, report):
            np.matmul(points[rows].joined(self.alpha), self.axes, out=result[rows])
        return result

    def by_view(self, point: Points) -> FloatArray:
        """Return shape (views, width): the rows whose sum is one photo's embedding."""
        views, parts = point.weighted(self.alpha), np.zeros((len(self.alpha), self.axes.shape[1]))
        axes = np.split(self.axes, np.cumsum([view.shape[1] for view in views])[:-1])
        parts[self.alpha > 0] = [view[0] @ own for view, own in zip(views, axes, strict=True)]
        return parts
