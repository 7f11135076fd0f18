"""What a model has learned of a tag, as a small function that another collection can apply.

    score = Σ views x · w  +  b  +  c · σ(gain · match − level)

It is fitted to the model's own scores (OGL Eq. 16 and 17), so it holds nothing of any one photo.
`match` is how well a photo's regions match the direction that the tag is seen in.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from annotool.arrays import FloatArray
from annotool.models import tuning
from annotool.models.numerics.algebra import gram, sigmoid


@dataclass(frozen=True)
class TaughtTag:
    """weights: w, by the view's name. direction: shape (d,), or (0,) without regions.

    curve: (b, c, gain, level).
    """

    weights: dict[str, FloatArray]
    direction: FloatArray
    curve: tuple[float, ...]

    def scores(self, linear: FloatArray, match: FloatArray | None) -> FloatArray:
        """Return the scores of photos, given their Σ x · w and their match with the direction."""
        b, c, gain, level = self.curve
        return linear + b if match is None else linear + b + c * sigmoid(gain * match - level)


def distil(
    views: Mapping[str, FloatArray],
    alpha: FloatArray,
    scores: FloatArray,
    directions: FloatArray,
    matches: FloatArray,
) -> list[TaughtTag]:
    """Fit each column of `scores` (photos, tags) from those photos' views and matches.

    directions: shape (tags, d), zero where there is none. matches: like scores, NaN for those.
    """
    centres = [view.mean(axis=0) for view in views.values()]
    parts = [view - centre for view, centre in zip(views.values(), centres, strict=True)]
    gains = np.sqrt(alpha / alpha.sum() * len(scores)) / [np.linalg.norm(p) + 1e-30 for p in parts]
    x = np.hstack([part * gain for part, gain in zip(parts, gains, strict=True)], dtype=np.float32)
    penalty = tuning.TAUGHT_PENALTY * np.eye(x.shape[1])
    solver = np.linalg.solve(gram(x) + penalty, x.T).astype(np.float32)

    steepness = np.nan_to_num(tuning.STEEPNESS / (matches.std(axis=0) + 1e-9))
    levels = np.nan_to_num(steepness * matches.mean(axis=0) + tuning.STEEPNESS * tuning.EVEN_MATCH)
    squashed = np.nan_to_num(sigmoid(steepness * matches - levels))
    f, u = scores - scores.mean(axis=0), squashed - squashed.mean(axis=0)
    # c has no penalty, so it comes from what ridge regression leaves of both (Frisch and Waugh).
    left = u - x @ (solver @ u)
    c = np.maximum(np.sum(left * f, axis=0) / (np.sum(left * u, axis=0) + 1e-9), 0)
    splits = np.cumsum([len(centre) for centre in centres])[:-1]
    weights = [
        w * gain for w, gain in zip(np.split(solver @ (f - c * u), splits), gains, strict=True)
    ]
    b = (scores - c * squashed).mean(axis=0) - sum(map(np.matmul, centres, weights))
    return [
        TaughtTag(
            {name: own[:, tag] for name, own in zip(views, weights, strict=True)},
            direction if direction.any() else direction[:0],
            tuple(float(each[tag]) for each in (b, c, steepness, levels)),
        )
        for tag, direction in enumerate(directions)
    ]
