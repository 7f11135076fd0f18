"""Ridge regression on what the tags' names leave unexplained."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.labels import Labels
from annotool.models.name_slopes import NameBelief, SlopeEvidence
from annotool.models.ridge import Ridge
from annotool.progress import Report

INTERCEPT = 0.3**0.5
"""A constant feature. It is penalised like the rest, or one yes would make every photo a yes."""


@dataclass(frozen=True)
class Regression:
    """A tag's score is its slope times the name's fit, plus coefficients times whitened features.

    coefficients: shape (tags, m). slopes: shape (tags,). held_out: (tags, labelled photos).
    """

    coefficients: FloatArray
    slopes: FloatArray
    held_out: FloatArray
    belief: NameBelief


def regress(
    ridge: Ridge,
    noise: float,
    labels: Labels,
    fits: FloatArray | None,
    belief: NameBelief | None,
    report: Report,
    steady: FloatArray | None = None,
    offsets: FloatArray | float = 0.0,
) -> Regression:
    """Fit all tags. Without a `belief` about names, one is learned from these tags.

    steady: slopes to keep if the labels hardly move them, which saves a pass over the photos.
    offsets: like the labels: a part of each target that is explained already.
    """
    targets = np.array([labels.targets] if fits is None else [labels.targets, fits])
    targets[0] -= offsets
    solution = ridge.solve(labels.weights / noise, targets, labels.groups, report)
    if fits is None:
        slopes = np.zeros(len(labels.weights), np.float32)
        return Regression(
            solution.coefficients[0], slopes, solution.held_out[0], belief or NameBelief()
        )
    # Everything is linear in the targets, so the slopes can be chosen after the solve.
    errors, name_errors = targets - solution.held_out
    evidence = SlopeEvidence.of(labels.yes, errors, name_errors, labels.weights * labels.observed)
    belief = belief or NameBelief.learn(evidence)
    slopes = belief.slopes(evidence)
    if steady is not None:
        slopes = np.where(np.abs(slopes - steady) < 0.03 * steady + 1e-3, steady, slopes)
    return Regression(
        solution.coefficients[0] - slopes[:, None] * solution.coefficients[1],
        slopes,
        solution.held_out[0] + slopes[:, None] * name_errors,
        belief,
    )
