"""What a photo's decided tags say about its undecided ones: `beach` accepted, so `sea` rises.

A verdict counts by its held-out residual, since the views have already told it the rest.
Each tag's residuals are regressed on those of the other tags, and the concept graph is the
guess for the slopes where the labels are too few to tell.
"""

import numpy as np
from scipy.sparse import csc_array

from annotool.arrays import BoolArray, FloatArray
from annotool.models import tuning
from annotool.models.labels import TrainingLabels
from annotool.models.numerics.algebra import gram
from annotool.models.numerics.blocks import StageReport, quiet, sample

MOST_PAIRS = 5_000_000
RELATED_TAGS = 12
WEAKEST_SLOPE = 0.005


def held_out_residuals(yes: BoolArray, held_out: FloatArray) -> FloatArray:
    """Return each verdict less its held-out score: never 0, which marks a pair as undecided."""
    return np.asarray(yes - np.clip(held_out, 1e-4, 1 - 1e-4))


def known_tag_slopes(
    labels: TrainingLabels, held_out: FloatArray, concepts: FloatArray, report: StageReport = quiet
) -> csc_array:
    """Return in column t the slopes of tag t on the other tags' residuals, shape (tags, tags)."""
    used = sample(len(labels.photos), MOST_PAIRS // max(len(concepts), 1))
    errors = np.sqrt(labels.weights[used]) * held_out_residuals(labels.yes[used], held_out[used])
    products, penalty = gram(errors, report), tuning.KNOWN_TAG_PENALTY
    # One inverse gives every tag's ridge regression on all the others.
    precision = np.linalg.inv(products + penalty * np.eye(len(products)))
    slopes = -precision / np.diag(precision)
    # Among many tags most slopes are chance, so each is shrunk by its significance (James-Stein).
    squares = errors**2
    significance = products**2 / (squares.T @ squares + 1e-9)
    slopes *= np.maximum(1 - 4 / (significance + 1e-9), 0)
    slopes += tuning.SLOPE_PER_EDGE * concepts * penalty / (penalty + np.diag(products))[:, None]
    np.fill_diagonal(slopes, 0)
    strengths = np.sort(np.abs(slopes), axis=0)[-RELATED_TAGS:].min(axis=0, initial=np.inf)
    kept = np.abs(slopes) >= np.maximum(strengths, WEAKEST_SLOPE)
    return csc_array((slopes * kept).astype(np.float32))
