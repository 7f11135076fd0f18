"""What a photo's decided tags say about its undecided ones: `beach` accepted, so `sea` rises.

A verdict counts as far as it surprised the model, since the views have already told it the rest.
Each tag's held-out errors are regressed on those of the other tags, and the concept graph is the
guess for the slopes where the labels are too few to tell.
"""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models import concepts
from annotool.models.algebra import gram
from annotool.models.blocks import product, sample
from annotool.models.concepts import STAGE
from annotool.models.labels import Labels
from annotool.progress import Report, silent
from annotool.terms import Verdict

MOST_PAIRS = 5_000_000
PENALTY = 30.0
"""The squared error that a tag must have made before its slopes half outweigh the guess."""
SLOPE_PER_WEIGHT = 0.1
"""The guess for a slope, for each unit of weight in the concept graph."""
RELATED_TAGS = 12
DOUBT = 0.02
"""How much evidence the belief that related tags help is worth, in cross-validation's units."""


@dataclass(frozen=True)
class KnownTags:
    """For each tag, the few tags that inform it. Both have shape (tags, related)."""

    related: IntArray
    slopes: FloatArray

    def informed_by(self, tags: IntArray) -> IntArray:
        """Return the tags whose terms depend on the verdicts of any of these."""
        return np.flatnonzero((np.isin(self.related, tags) & (self.slopes != 0)).any(axis=1))


def surprises(verdicts: IntArray, held_out: FloatArray) -> FloatArray:
    """Return each verdict less its held-out score, and 0 where there is no verdict."""
    errors = (verdicts == Verdict.YES) - np.clip(held_out, 0, 1)
    return np.where(verdicts == Verdict.UNKNOWN, 0, errors)


def learn_known_tags(
    labels: Labels, held_out: FloatArray, graph: FloatArray, report: Report = silent
) -> KnownTags:
    """Learn the slopes, and weaken them as far as cross-validation fails to bear them out.

    held_out: shape (tags, labelled photos). graph: the concept graph's weights.
    """
    used = sample(len(labels.photos), MOST_PAIRS // max(len(graph), 1))
    yes, roots, folds = labels.yes[:, used], np.sqrt(labels.weights[:, used]), labels.folds[used]
    errors = roots * (yes - np.clip(held_out[:, used], 0, 1))
    products, pair_counts = gram(errors.T, report, STAGE), concepts.count_pairs(labels.yes.T)
    learned = graph - concepts.cooccurrence(pair_counts, concepts.PSEUDO_COUNT)
    agreement = spread = DOUBT
    for fold in np.unique(folds):
        unseen = errors[:, folds == fold]
        # The graph must forget which tags the hidden photos had together.
        counts = pair_counts - concepts.count_pairs(yes[:, folds == fold].T)
        guess = np.maximum(learned + concepts.cooccurrence(counts, concepts.PSEUDO_COUNT), 0)
        slopes = _slopes(products - gram(unseen.T, report, STAGE), guess)
        told = roots[:, folds == fold] * product(slopes, unseen, report, STAGE)
        agreement += float(np.sum(told * unseen))
        spread += float(np.sum(told**2))
    report(STAGE, 0, 0)
    # Least squares often asks for more than 1, which spoils the ranking.
    slopes = _slopes(products, graph) * np.clip(agreement / spread, 0, 1)
    related = np.argsort(-np.abs(slopes), axis=1, kind="stable")[:, :RELATED_TAGS]
    return KnownTags(related, np.take_along_axis(slopes, related, axis=1).astype(np.float32))


def _slopes(products: FloatArray, graph: FloatArray) -> FloatArray:
    """Return in row t the ridge regression of tag t's errors on all the other tags' errors."""
    precision = np.linalg.inv(products + PENALTY * np.eye(len(products)))
    slopes: FloatArray = -precision / np.diag(precision)[:, None]
    slopes += SLOPE_PER_WEIGHT * graph * PENALTY / (PENALTY + np.diag(products))
    np.fill_diagonal(slopes, 0)
    return slopes
