"""Photos as points, with every view on one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray

# A photo that has only the weakest views must not have them magnified without bound.
LEAST_COVER = 0.25


@dataclass(frozen=True)
class Points:
    """Some photos in every view, each view centred and scaled to rows of length 1 at most.

    views: one (photos, d) float32 array a view, with zero rows where it lacks the photo.
    present: shape (views, photos).
    graph_view: shape (photos, d): coordinates that were smoothed over a model's photo graph.
    """

    views: tuple[FloatArray, ...]
    present: BoolArray
    graph_view: FloatArray | None = None

    def __len__(self) -> int:
        return int(self.present.shape[1])

    def __getitem__(self, photos: IntArray | slice) -> Self:
        return type(self)(
            tuple(view[photos] for view in self.views),
            self.present[:, photos],
            None if self.graph_view is None else self.graph_view[photos],
        )

    @property
    def width(self) -> int:
        """The number of coordinates in all views together."""
        return sum(view.shape[1] for view in self.views)

    def with_graph_view(self, rows: FloatArray | None) -> Self:
        """Return these points with a graph view, which is scaled like the other views."""
        if rows is not None:
            length = float(np.linalg.norm(rows)) / len(rows) ** 0.5
            rows = np.asarray(rows / max(length, 0.1), np.float32)
        return type(self)(self.views, self.present, rows)

    def gains(self, alpha: FloatArray) -> FloatArray:
        """Return the factor for each photo by which its views make up for those that it lacks."""
        return np.asarray(np.maximum(alpha @ self.present, LEAST_COVER) ** -0.5, np.float32)

    def joined(self, alpha: FloatArray) -> FloatArray:
        """Return rows whose squared distances are the α-weighted sum of the views' (OGL's b)."""
        gains = self.gains(alpha)[:, None]
        weighed = zip(self.views, alpha.tolist(), strict=True)
        return np.hstack([view * (gains * weight**0.5) for view, weight in weighed if weight > 0])
