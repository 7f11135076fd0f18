"""Photos as points: every view on one scale, and all views in one narrow space."""

from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray, page_out
from annotool.models.numerics.algebra import principal_axes
from annotool.models.numerics.blocks import StageReport, quiet, sample
from annotool.models.numerics.parallel import fill_rows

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

    def page_out(self) -> None:
        """Give back the memory that reading mapped views took."""
        for view in self.views:
            page_out(view)

    def gains(self, alpha: FloatArray) -> FloatArray:
        """Return shape (photos, 1): the factor by which a photo's views make up for absent ones."""
        return np.maximum(alpha @ self.present, LEAST_COVER).astype(np.float32)[:, None] ** -0.5

    def joined(self, alpha: FloatArray) -> FloatArray:
        """Return rows whose squared distances are Σ α_t ‖x_i − x_j‖², which is OGL's b_ij."""
        gains, weighed = self.gains(alpha), zip(self.views, alpha.tolist(), strict=True)
        return np.hstack([view * (gains * weight**0.5) for view, weight in weighed if weight > 0])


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
        axes = principal_axes(rows, width, report)
        # The axes make up for the variance that they leave out, so the kernel's widths hold.
        return cls(alpha, axes * (np.linalg.norm(rows) / (np.linalg.norm(rows @ axes) + 1e-9)))

    def apply(self, points: Points, report: StageReport = quiet) -> FloatArray:
        """Return shape (photos, width)."""
        parts = self._parts(points)

        def embedded(rows: slice) -> FloatArray:
            some = points[rows]
            total = reduce(iadd, (some.views[view] @ axes for view, axes in parts.items()))
            return np.multiply(total, some.gains(self.alpha), out=total)

        result = np.empty((len(points), self.axes.shape[1]), np.float32)
        return fill_rows(result, embedded, self.axes.size + 300 * points.width, report)

    def by_view(self, point: Points) -> FloatArray:
        """Return shape (views, width): the rows whose sum is one photo's embedding."""
        rows = np.zeros((len(self.alpha), self.axes.shape[1]))
        for view, axes in self._parts(point).items():
            rows[view] = (point.gains(self.alpha) * point.views[view] @ axes)[0]
        return rows

    def _parts(self, points: Points) -> dict[int, FloatArray]:
        """Return the rows of the axes for each view whose α is not 0, times √α."""
        used = np.flatnonzero(self.alpha).tolist()
        parts = np.split(self.axes, np.cumsum([points.views[view].shape[1] for view in used])[:-1])
        return {v: part * float(self.alpha[v]) ** 0.5 for v, part in zip(used, parts, strict=True)}
