"""Everything that the models take from the views before they see a label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from annotool.arrays import FloatArray, IntArray
from annotool.errors import AnnotoolError
from annotool.models.limits import Limits
from annotool.models.numerics.blocks import StageReport, quiet
from annotool.models.preprocessing.duplicates import duplicate_groups
from annotool.models.preprocessing.points import Points
from annotool.models.preprocessing.scaling import Scaler
from annotool.models.preprocessing.view_weights import prior_weights
from annotool.progress import Report, silent

STAGE = "Reading features"


@dataclass(frozen=True)
class Geometry:
    """A collection's views, prepared once for any number of fits of either model.

    prior: the view weights α before there is any label.
    groups: shape (photos,). Near-duplicates share a number, that of the first of them.
    """

    scalers: tuple[Scaler, ...]
    points: Points
    prior: FloatArray
    groups: IntArray

    @classmethod
    def of(
        cls, views: Sequence[FloatArray], report: Report = silent, limits: Limits | None = None
    ) -> Self:
        """Prepare views of shape (photos, d), of any scale, with NaN rows for missing photos."""
        views = _checked(views)
        width = (limits or Limits.for_size(len(views[0]))).view_width
        scalers = tuple(Scaler.fit(view, width, partial(report, STAGE)) for view in views)
        return cls._of_points(scalers, _place(scalers, views, partial(report, STAGE)), report)

    @classmethod
    def _of_points(cls, scalers: tuple[Scaler, ...], points: Points, report: Report) -> Self:
        prior = prior_weights(points, [len(scaler.centre) for scaler in scalers])
        groups = duplicate_groups(points, prior, partial(report, "Finding similar photos"))
        return cls(scalers, points, prior, groups)

    def __len__(self) -> int:
        return len(self.points)

    def place(self, views: Sequence[FloatArray], report: StageReport = quiet) -> Points:
        """Return other photos on this collection's scale."""
        views = _checked(views)
        widths = [len(scaler.centre) for scaler in self.scalers]
        if [view.shape[1] for view in views] != widths:
            raise AnnotoolError(f"The new photos need views of widths {widths}, like the others.")
        return _place(self.scalers, views, report)

    def extended(self, views: Sequence[FloatArray], report: Report = silent) -> Self:
        """Return this geometry with more photos after its own. `views` holds only the new ones."""
        new = self.place(views, partial(report, STAGE))
        points = Points(
            tuple(np.vstack(pair) for pair in zip(self.points.views, new.views, strict=True)),
            np.hstack([self.points.present, new.present]),
        )
        return self._of_points(self.scalers, points, report)

    def similarities(self, photos: IntArray, alpha: FloatArray) -> FloatArray:
        """Return every photo's mean α-weighted cosine with the given ones, shape (photos,)."""
        total = np.zeros(len(self), np.float32)
        for view, weight in zip(self.points.views, alpha.tolist(), strict=True):
            if weight:
                total += view @ (weight * view[photos].mean(axis=0))
        return total

    def view_neighbours(self, photo: int, view: int, count: int) -> tuple[IntArray, FloatArray]:
        """Return a photo's nearest photos in one view and their cosines, the nearest first."""
        present, points = self.points.present[view], self.points.views[view]
        others = np.flatnonzero(present & present[photo] & (np.arange(len(self)) != photo))
        cosines = (points @ points[photo])[others]
        best = np.argsort(-cosines)[:count]
        return others[best], cosines[best]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return plain arrays for a cache. The keys serve as file names."""
        arrays: dict[str, NDArray[Any]] = {"groups": self.groups, "prior": self.prior}
        arrays["present"] = self.points.present
        for number, scaler in enumerate(self.scalers):
            arrays[f"points{number}"] = self.points.views[number]
            arrays |= {f"{f.name}{number}": getattr(scaler, f.name) for f in fields(Scaler)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild a geometry from `to_arrays`, without copying: the arrays may be mapped."""
        numbers = range(len(arrays["present"]))
        scalers = tuple(
            Scaler(*(arrays[f"{f.name}{number}"] for f in fields(Scaler))) for number in numbers
        )
        points = Points(tuple(arrays[f"points{number}"] for number in numbers), arrays["present"])
        return cls(scalers, points, arrays["prior"], arrays["groups"])


def _checked(views: Sequence[FloatArray]) -> list[FloatArray]:
    views = [np.asarray(view) for view in views]
    if not len(views) or any(
        view.ndim != 2 or not view.size or view.dtype.kind not in "biuf" for view in views
    ):
        raise AnnotoolError("The views must be a list of arrays of shape (photos, features).")
    counts = [len(view) for view in views]
    if len(set(counts)) > 1:
        raise AnnotoolError(f"The views differ in their number of photos: {counts}.")
    return views


def _place(scalers: Sequence[Scaler], views: Sequence[FloatArray], report: StageReport) -> Points:
    placed = [scaler.apply(view, report) for scaler, view in zip(scalers, views, strict=True)]
    return Points(tuple(points for points, _ in placed), np.array([has for _, has in placed]))
