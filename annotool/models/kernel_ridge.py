"""Kernel ridge regression, the default fitting model.

A photo is a row of its embedding z and its graph view g, and the kernel between two photos is

    k = broad · rbf₁(z·z') + sharp · rbf₄(z·z') + graph · g·g' + INTERCEPT

It becomes explicit features over some landmark photos (Nyström). While every labelled photo is a
landmark that is exact, and beyond that the cost grows only in step with the labels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.models import tuning
from annotool.models.labels import TrainingLabels
from annotool.models.marginal_likelihood import MOST_PHOTOS, LabelBatch, MarginalLikelihood
from annotool.models.numerics.algebra import cholesky, times_upper
from annotool.models.numerics.blocks import StageReport, blocks, product
from annotool.models.numerics.ridge import WeightedRidge
from annotool.models.text_prior.slopes import Regression, regress

JITTER = 3e-4
"""Keeps the landmarks' kernel positive definite, although some may be the same photo."""
MOST_NUMBERS = 250_000_000
"""Labelled photos times landmarks: a gigabyte of features."""


def rbf_from_cosine(cosines: FloatArray, broad: float, sharp: float) -> FloatArray:
    """Return broad · rbf₁ + sharp · rbf₄ in place; rbf_a = (exp(a cos) − 1) / (exp a − 1)."""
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
    """The weights of the kernel's parts, and the variance that it leaves: the ridge penalty."""

    broad: float
    sharp: float
    graph: float
    noise: float

    @classmethod
    def fit(
        cls,
        z: FloatArray,
        g: FloatArray,
        batches: list[LabelBatch],
        per_tag: float,
        report: StageReport,
    ) -> Self:
        """Learn from the batches, which are a sample of `per_tag` labels a tag."""

        def parts(photos: IntArray) -> list[FloatArray]:
            rows = z[photos], g[photos]
            return [cls(1 - sharp, sharp, 0, 0)(*rows, *rows), cls(0, 0, 1, 0)(*rows, *rows)]

        sharp, graph = tuning.SHARP_SHARE, tuning.GRAPH_SHARE * (g.size > 0)
        theta = np.array([1 - graph, graph, tuning.NOISE])
        if batches:
            likelihood = MarginalLikelihood(parts, batches, report)
            theta = likelihood.most_probable(theta[:-1], tuning.KERNEL_SPREAD)
        rbf, graph, noise = (theta / theta[:-1].sum()).tolist()
        # The likelihood saw only a sample of the labels. More labels call for a lower penalty.
        sampled = min(max(MOST_PHOTOS / max(per_tag, 1), 0.05), 1)
        noise = (noise + tuning.LEAST_NOISE) * sampled**tuning.NOISE_FALL
        return cls(rbf * (1 - sharp), rbf * sharp, graph, noise)

    def __call__(self, z: FloatArray, g: FloatArray, z2: FloatArray, g2: FloatArray) -> FloatArray:
        return self.rbf(z @ z2.T) + (self.graph * g) @ g2.T

    def rbf(self, cosines: FloatArray) -> FloatArray:
        return rbf_from_cosine(cosines, self.broad, self.sharp)


@dataclass(frozen=True)
class KernelRidge:
    """Scores are `kernel(photos, landmarks) @ dual + intercepts`.

    photos: the landmarks' numbers. z, g: their embedding and graph view.
    """

    kernel: Kernel
    photos: IntArray
    z: FloatArray
    g: FloatArray
    dual: FloatArray
    intercepts: FloatArray

    @classmethod
    def fit(
        cls,
        kernel: Kernel,
        z: FloatArray,
        g: FloatArray,
        labels: TrainingLabels,
        zero_shot: FloatArray,
        landmarks: int,
        seed: int,
        report: StageReport,
    ) -> tuple[Self, Regression]:
        """Learn from all photos' z and g, and the labelled photos' zero-shot scores."""
        count = min(landmarks, max(MOST_NUMBERS // len(labels.photos), 512))
        chosen = _landmarks(labels, count, seed)
        photos = labels.photos[chosen]
        basis = z[photos], g[photos]
        features = np.full((len(labels.photos), len(photos) + 1), tuning.INTERCEPT**0.5, np.float32)
        for rows in blocks(len(features), len(photos) * (z.shape[1] + 1_000), report):
            some = labels.photos[rows]
            features[rows, :-1] = kernel(z[some], g[some], *basis)
        among = features[chosen, :-1]
        among[np.diag_indices_from(among)] += JITTER
        factor, inverse = cholesky(among, report)
        features[chosen, :-1] = factor.T
        others = np.setdiff1d(np.arange(len(features)), chosen)
        for rows in blocks(len(others), inverse.size, report):
            features[others[rows], :-1] = times_upper(features[others[rows], :-1], inverse)

        ridge = WeightedRidge.of(features, labels.weights / kernel.noise, report)
        learned = regress(ridge, kernel.noise, labels, labels.targets, zero_shot, None, report)
        dual = product(inverse, learned.coefficients[:-1], report)
        intercepts = learned.coefficients[-1] * tuning.INTERCEPT**0.5
        return cls(kernel, photos, *basis, dual, intercepts), learned

    def predict(self, z: FloatArray, g: FloatArray) -> FloatArray:
        """Return shape (photos, tags). The linear part needs no kernel matrix."""
        rbf = self.kernel.rbf(z @ self.z.T) @ self.dual
        return np.asarray(rbf + g @ self._graph_weights + self.intercepts)

    @cached_property
    def _graph_weights(self) -> FloatArray:
        return self.kernel.graph * self.g.T @ self.dual

    def terms(self, z_parts: FloatArray, g_parts: FloatArray, tag: int) -> FloatArray:
        """Split a photo's score, less the intercept, by (view, landmark), given z and g by view."""
        parts = z_parts @ self.z.T
        cosines = parts.sum(axis=0) + 1e-12
        parts *= self.kernel.rbf(cosines.copy()) / cosines
        return np.asarray((parts + self.kernel.graph * g_parts @ self.g.T) * self.dual[:, tag])


def _landmarks(labels: TrainingLabels, count: int, seed: int) -> IntArray:
    """Choose among the labelled photos, favouring the yeses of rare tags."""
    rarity = np.einsum("pt,t->p", labels.yes, 1 / np.maximum(labels.yes.sum(axis=0), 1))
    chances = labels.observed.any(axis=1) * (rarity + rarity.mean() / 4 + 1e-6) + 1e-9
    waits = np.random.default_rng(seed).exponential(size=len(chances)) / chances
    return np.sort(np.argsort(waits)[:count])
