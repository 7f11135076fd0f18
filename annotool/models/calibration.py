"""From scores to confidences, learned on held-out scores.

Each tag has a line from score to log-odds (Platt scaling), shrunk towards what tags as common as
it have. One curve for all tags then corrects the shape that a line cannot give.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotool.arrays import BoolArray, FloatArray
from annotool.models.algebra import sigmoid
from annotool.models.blocks import blocks, sample
from annotool.models.labels import Labels, commonness
from annotool.progress import Report, silent

STAGE = "Checking against your tags"
PIVOT = 0.25
"""A line is its slope and its log-odds at this score."""

# What to expect before there are labels, each with its standard deviation.
POOLED = np.array([[8.5, -1.5], [-1.45, 0.0]])
POOLED_SPREADS = np.array([[1.5, 0.7], [0.3, 0.2]])
SPREADS = np.array([2.0, 0.55])
CURVE = np.array([1.0, -0.15, 0.1])
CURVE_SPREADS = np.array([0.1, 0.1, 0.2])

OMISSION = 0.6
"""Keyword lists are incomplete, so a tag that one leaves out counts as less than a no."""
KNEE = -2.0
CEILING = 6.0
"""Above these log-odds the confidence rises only slowly, so that it never rounds to 1."""
SAMPLED_PAIRS = 200_000
PLENTY_OF_LABELS = 4_000


@dataclass(frozen=True)
class Calibration:
    """What all tags share.

    pooled: shape (2, 2): the expected line is `pooled @ (1, log commonness)`.
    spreads: shape (2,): how far tags' lines stray from that.
    curve: shape (3,): the weights of `_curve_terms`.
    """

    pooled: FloatArray
    spreads: FloatArray
    curve: FloatArray

    @classmethod
    def learn(cls, labels: Labels, held_out: FloatArray, report: Report) -> tuple[Self, FloatArray]:
        """Return the calibration and each tag's line, shape (tags, 2), by empirical Bayes."""
        data = _Data.of(labels, held_out)
        shared = cls(POOLED, SPREADS, CURVE)
        lines = data.traits @ POOLED.T
        for _ in range(12):
            gradients, hessians = data.derivatives(lines, report)
            shared = shared._pooled_anew(data.traits, lines, gradients, hessians)
            lines = shared._step(data.traits, lines, gradients, hessians, shared.spreads)
        lines = shared._settle(data, lines, report)
        return replace(shared, curve=_best_curve(data, lines, report)), lines

    def lines(self, labels: Labels, held_out: FloatArray, near: FloatArray) -> FloatArray:
        """Return some tags' lines for other labels, searching from the lines `near`."""
        return self._settle(_Data.of(labels, held_out), near, silent)

    def confidences(self, scores: FloatArray, line: FloatArray) -> FloatArray:
        """Return probabilities in single precision, which rise strictly with the scores."""
        straight, bent, offset = self.curve.tolist()
        slope, level = line.tolist()
        # This runs over every photo after every decision, hence the arithmetic in place.
        odds = np.multiply(scores, slope, dtype=np.float32)
        odds += level - slope * PIVOT - KNEE
        bend = odds * odds
        bend += 1
        np.sqrt(bend, out=bend)
        bend *= -bent
        odds *= -straight
        odds += bend
        odds -= straight * KNEE + offset - bent * (KNEE**2 + 1) ** 0.5
        sure = np.flatnonzero(odds < -CEILING)
        odds[sure] = -CEILING - np.log1p(-CEILING - odds[sure]) / 2
        with np.errstate(over="ignore"):
            np.exp(odds, out=odds)
        odds += 1
        return np.asarray(np.divide(1, odds, out=odds))

    def _settle(self, data: "_Data", lines: FloatArray, report: Report) -> FloatArray:
        # Among thousands of labels, the likeliest spreads hold rare tags too close to the rest.
        # Wider ones barely change the log-loss, and put better tags first on each photo.
        plenty = np.minimum(data.weights.sum(axis=1, keepdims=True) / PLENTY_OF_LABELS, 1)
        spreads = self.spreads * (1 + 3 * plenty**2)
        for _ in range(20):
            gradients, hessians = data.derivatives(lines, report)
            before, lines = lines, self._step(data.traits, lines, gradients, hessians, spreads)
            # Newton's method squares the error, so what is left after this step is negligible.
            if np.all(np.abs(lines - before) < (0.1, 0.03)):
                break
        return lines

    def _step(
        self,
        traits: FloatArray,
        lines: FloatArray,
        gradients: FloatArray,
        hessians: FloatArray,
        spreads: FloatArray,
    ) -> FloatArray:
        """Take one damped Newton step on each line's posterior."""
        pull = gradients + (lines - traits @ self.pooled.T) / spreads**2
        steps = np.linalg.solve(hessians + np.eye(2) / spreads[..., None] ** 2, pull[..., None])[
            ..., 0
        ]
        steps /= np.maximum(np.abs(steps / (4, 1.5)).max(axis=1, keepdims=True), 1)
        return np.asarray(np.maximum(lines - steps, (1, -np.inf)))

    def _pooled_anew(
        self, traits: FloatArray, lines: FloatArray, gradients: FloatArray, hessians: FloatArray
    ) -> Self:
        """Refit what the tags share, taking each tag's likelihood as a Gaussian around its line."""
        prior = np.diag(self.spreads**-2)
        covariances = np.linalg.inv(hessians + prior)
        told = np.einsum("tij,tj->ti", hessians, lines) - gradients
        gains = prior @ covariances
        system = np.einsum("tij,ta,tb->iajb", gains @ hessians, traits, traits).reshape(4, 4)
        right = np.einsum("tij,tj,ta->ia", gains, told, traits) + POOLED / POOLED_SPREADS**2
        system += np.diag(POOLED_SPREADS.ravel() ** -2)
        pooled = np.linalg.solve(system, right.ravel()).reshape(2, 2)
        # Far from a tag's best line the Gaussian is a poor likeness, and could run away.
        pooled = pooled.clip(POOLED - 6 * POOLED_SPREADS, POOLED + 6 * POOLED_SPREADS)
        # MacKay's rule: the squared deviations over the number of them that the labels determine.
        expected = traits @ pooled.T
        deviations = np.einsum("tij,tj->ti", covariances, told + expected @ prior) - expected
        determined = np.sum(1 - np.einsum("tii->ti", gains), axis=0)
        variances = (np.sum(deviations**2, axis=0) + 8 * SPREADS**2) / (determined + 8)
        return replace(self, pooled=pooled, spreads=np.minimum(np.sqrt(variances), 4 * SPREADS))


@dataclass(frozen=True)
class _Data:
    """Held-out scores less the pivot, with their verdicts and weights, all (tags, photos)."""

    scores: FloatArray
    yes: BoolArray
    weights: FloatArray
    traits: FloatArray

    @classmethod
    def of(cls, labels: Labels, held_out: FloatArray) -> Self:
        # Typed yeses were picked for being yeses. They are a fair sample only beside noes.
        given = labels.observed & ~labels.reviewed
        typed = given & labels.yes
        yeses = np.count_nonzero(typed, axis=1)
        fairness = np.minimum((np.count_nonzero(given, axis=1) - yeses) / np.maximum(yeses, 1), 1)
        weights = labels.observed.astype(np.float32)
        weights[~labels.decided] *= OMISSION
        np.copyto(weights, fairness[:, None], where=typed)
        traits = np.column_stack([np.ones(len(weights)), np.log(commonness(labels.yes, weights))])
        return cls(held_out - np.float32(PIVOT), labels.yes, weights, traits)

    def derivatives(self, lines: FloatArray, report: Report) -> tuple[FloatArray, FloatArray]:
        """Return the gradients (tags, 2) and Hessians (tags, 2, 2) of the log-loss."""
        sums = np.empty((5, len(lines)))
        for tags in blocks(len(lines), 500 * self.scores.shape[1], report, STAGE):
            x, line = self.scores[tags], lines[tags].astype(np.float32)
            chances = sigmoid(x * line[:, :1] + line[:, 1:])
            errors = self.weights[tags] * (chances - self.yes[tags])
            curvature = self.weights[tags] * chances * (1 - chances)
            across = curvature * x
            terms = errors * x, errors, across * x, across, curvature
            sums[:, tags] = [term.sum(axis=1) for term in terms]
        return sums[:2].T, sums[[2, 3, 3, 4]].T.reshape(-1, 2, 2)


def _best_curve(data: _Data, lines: FloatArray, report: Report) -> FloatArray:
    pairs = np.flatnonzero(data.weights)
    pairs = pairs[sample(len(pairs), SAMPLED_PAIRS)]
    tags, photos = np.divmod(pairs, data.weights.shape[1])
    terms = _curve_terms(data.scores[tags, photos] * lines[tags, 0] + lines[tags, 1])
    yes, weights, curve = data.yes[tags, photos], data.weights[tags, photos], CURVE
    for _ in range(6):
        report(STAGE, 0, 0)
        chances = sigmoid(curve @ terms)
        gradient = terms @ (weights * (chances - yes)) + (curve - CURVE) / CURVE_SPREADS**2
        hessian = (terms * (weights * chances * (1 - chances))) @ terms.T
        step = np.linalg.solve(hessian + np.diag(CURVE_SPREADS**-2), gradient)
        curve = curve - step / max(np.abs(step).max() / 0.3, 1)
    # Both arms of the curve must rise.
    return np.array([max(curve[0], abs(curve[1]) + 0.2), *curve[1:]])


def _curve_terms(odds: FloatArray) -> FloatArray:
    """Return the terms of a hyperbola, which has one slope below the knee and one above."""
    bend = np.sqrt((odds - KNEE) ** 2 + 1) - (KNEE**2 + 1) ** 0.5
    return np.array([odds, bend, np.ones_like(odds)])
