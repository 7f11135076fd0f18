"""The fitting model's kernel: the α-weighted views at two widths, and the graph view."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models.evidence import MOST_PHOTOS, Batch, best_mixture, named_share
from annotool.models.points import Points
from annotool.progress import Report

PRIOR = (1.0, 0.3, 1.5)
TRUST = 60.0
LEAST_NOISE = 0.06
NAMED_NOISE = 1.0
"""What good names leave unexplained is mostly noise, more so than the likelihood finds."""


def bend(cosines: FloatArray, broad: float = 1.0, sharp: float = 0.0) -> FloatArray:
    """Turn cosines, in place, into a sum of the RBF kernels exp(cos) and exp(4 cos).

    Each is shifted and scaled to be 0 for unrelated photos and 1 for equal ones.
    """
    broad, sharp = broad / (np.e - 1), sharp / (np.e**4 - 1)
    rising = np.exp(cosines, out=cosines)
    factor = rising * sharp
    factor *= rising
    factor *= rising
    factor += broad
    rising *= factor
    rising -= broad + sharp
    return rising


@dataclass(frozen=True)
class Kernel:
    """How alike the tags of two photos are expected to be.

    broad, sharp, graph: the parts' weights, which sum to 1.
    noise: the variance that the kernel leaves unexplained, which is the ridge penalty.
    """

    alpha: FloatArray
    broad: float
    sharp: float
    graph: float
    noise: float

    @classmethod
    def learn(
        cls, points: Points, alpha: FloatArray, data: list[Batch], labelled: float, report: Report
    ) -> Self:
        """Learn from the batches, which are a sample of `labelled` photos a tag."""

        def parts(photos: IntArray) -> list[FloatArray]:
            some = points[photos]
            return [cls(alpha, a, b, c, 0)(some, some) for a, b, c in np.eye(3).tolist()]

        prior = np.array(PRIOR) * [1, 1, points.graph_view is not None]
        weights, noise = best_mixture(parts, data, prior / prior.sum(), TRUST, report)
        # Some of what is noise in the sample is detail that all the labels can resolve.
        noise = (noise + LEAST_NOISE) * np.clip(MOST_PHOTOS / max(labelled, 1), 0.05, 1) ** 0.6
        broad, sharp, graph = weights.tolist()
        return cls(alpha, broad, sharp, graph, float(noise) + NAMED_NOISE * named_share(data))

    def __call__(self, these: Points, those: Points) -> FloatArray:
        """Return shape (these, those)."""
        total = self.of_graph(these, those)
        for view in np.flatnonzero(self.alpha).tolist():
            total += self.of_view(view, these, those)
        return total

    def of_view(self, view: int, these: Points, those: Points) -> FloatArray:
        """Return one view's term of the kernel."""
        weight = float(self.alpha[view])
        cosines = these.views[view] @ those.views[view].T
        term = bend(cosines, weight * self.broad, weight * self.sharp)
        if not (these.present.all() and those.present.all()):
            term *= these.gains(self.alpha)[:, None]
            term *= those.gains(self.alpha)
        return term

    def of_graph(self, these: Points, those: Points) -> FloatArray:
        """Return the graph view's term of the kernel."""
        if these.graph_view is None or those.graph_view is None:
            return np.zeros((len(these), len(those)), np.float32)
        return (self.graph * these.graph_view) @ those.graph_view.T
