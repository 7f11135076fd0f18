"""The values that the steps of a fit hand on: the problem, the base scores and the solution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from annotool.arrays import FloatArray
from annotool.models.context.concepts import ConceptGraph
from annotool.models.labels import TrainingLabels
from annotool.models.limits import Limits
from annotool.models.numerics.blocks import StageReport
from annotool.models.preprocessing.geometry import Geometry


@dataclass(frozen=True)
class Problem:
    """What a model's graph is built from.

    z: shape (photos, d): the α-weighted views' principal axes, the leading ones first.
    stage: gives the report for a stage of the work.
    """

    geometry: Geometry
    labels: TrainingLabels
    z: FloatArray
    limits: Limits
    seed: int
    stage: Callable[[str], StageReport]


@dataclass(frozen=True)
class BaseScores:
    """The fitting model's scores G, and the labelled photos' when their labels are hidden."""

    scores: FloatArray
    held_out: FloatArray

    def held_out_after(self, smoothed: FloatArray) -> FloatArray:
        """Return held-out scores for a smoothed G, by regressing it on G, which leaks no label."""
        before, after = self.scores.astype(np.float32), smoothed.astype(np.float32)
        centre = before.mean(axis=0)
        before -= centre
        slopes = np.sum(before * after, axis=0) / (np.sum(before**2, axis=0) + 1e-9)
        return np.asarray(after.mean(axis=0) + slopes * (self.held_out - centre))


@dataclass(frozen=True)
class Solution:
    """What a model's graph makes of the base scores.

    scores: F, which may have been written over G.
    graph: S, shape (photos, photos), each row on the simplex.
    objective: its value after each round of the alternation.
    strength: the graph strength that was used.
    concepts, alpha, held_out: the concept graph, the view weights and the held-out scores, if the
        model worked them out on the way.
    """

    scores: FloatArray
    graph: csr_array
    objective: tuple[float, ...] = ()
    strength: float = 0.0
    concepts: ConceptGraph | None = None
    alpha: FloatArray | None = None
    held_out: FloatArray | None = None
