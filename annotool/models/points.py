"""Photos as points: every view on one scale, and the kernel between photos."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Points:
    """Some photos in every view, each view centred and scaled to rows of about unit length.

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

    def joined(self, alpha: FloatArray) -> FloatArray:
        """Return rows whose squared distances are the α-weighted sum of the views' (OGL's b)."""
        weighed = zip(self.views, alpha.tolist(), strict=True)
        return np.hstack([view * weight**0.5 for view, weight in weighed if weight > 0])

    def view_kernel(self, view: int, others: "Points") -> FloatArray:
        """Return one view's RBF kernel, shape (these photos, the others)."""
        kernel: FloatArray = self.views[view] @ others.views[view].T
        return np.exp(kernel - 1, out=kernel)

    def kernel(self, others: "Points", alpha: FloatArray) -> FloatArray:
        """Return the α-weighted sum of the views' kernels, shape (these photos, the others)."""
        total = np.zeros((len(self), len(others)), np.float32)
        for view in np.flatnonzero(alpha).tolist():
            total += float(alpha[view]) * self.view_kernel(view, others)
        return total
