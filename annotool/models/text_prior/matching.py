"""How well photos match a query: a direction in the space of texts and regions."""

import numpy as np

from annotool.arrays import FloatArray
from annotool.models.text_prior.regions import Regions
from annotool.progress import Report, silent

STAGE = "Looking inside photos"
SHARPNESS = 150.0
WHOLE_WEIGHT = 0.5

_PHOTOS_AT_ONCE = 16


def matches(regions: Regions, queries: FloatArray, report: Report = silent) -> FloatArray:
    """Return the soft maximum over each photo's regions plus a part of its whole's similarity.

    queries: shape (m, d). The result is (photos, m), and NaN for photos that are not encoded.
    """
    found = np.empty((len(regions), len(queries)), np.float32)
    for first in range(0, len(regions), _PHOTOS_AT_ONCE):
        report(STAGE, first, len(regions))
        some = regions[first : first + _PHOTOS_AT_ONCE]
        best = np.log(np.exp(SHARPNESS * some.similarities(queries), dtype=float).mean(axis=1))
        found[first : first + len(some)] = (
            best / SHARPNESS + WHOLE_WEIGHT * some.wholes() @ queries.T
        )
    return found
