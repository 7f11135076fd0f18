"""From scores to confidences: Platt scaling on held-out scores, each tag shrunk to a pooled fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from annotool.arrays import FloatArray
from annotool.models.labels import Labels

PRIOR = np.array([8.0, -3.8])
SPREADS = np.array([3.0, 1.0])


@dataclass(frozen=True)
class Calibration:
    pooled: FloatArray

    @classmethod
    def learn(cls, labels: Labels, held_out: FloatArray) -> Self:
        pooled = PRIOR
        for _ in range(3):
            lines = cls(pooled).lines(labels, held_out)
            pooled = (lines.sum(axis=0) + PRIOR) / (len(lines) + 1)
        return cls(pooled)

    def lines(self, labels: Labels, held_out: FloatArray) -> FloatArray:
        w = _weights(labels)
        lines = np.tile(self.pooled, (len(w), 1))
        for _ in range(8):
            p = expit(held_out * lines[:, :1] + lines[:, 1:])
            r, c = w * (p - labels.yes), w * p * (1 - p)
            g = np.stack([(r * held_out).sum(1), r.sum(1)], 1) + (lines - self.pooled) / SPREADS**2
            h = np.stack([(c * held_out**k).sum(1) for k in (2, 1, 1, 0)], 1).reshape(-1, 2, 2)
            step = np.linalg.solve(h + np.diag(SPREADS**-2), g[..., None])[..., 0]
            lines -= step / np.maximum(np.abs(step / [4, 2]).max(axis=1, keepdims=True), 1)
            lines[:, 0] = np.maximum(lines[:, 0], 1)
        return lines

    def confidences(self, scores: FloatArray, line: FloatArray) -> FloatArray:
        return np.asarray(expit(scores * float(line[0]) + float(line[1])))


def _weights(labels: Labels) -> FloatArray:
    weights = labels.observed.astype(np.float32)
    given = labels.observed & ~labels.reviewed
    share = (given & ~labels.yes).sum(axis=1) / np.maximum((given & labels.yes).sum(axis=1), 1)
    return np.where(given & labels.yes, np.minimum(share, 1)[:, None], weights)
