"""A small made-up collection: a few kinds of scene, each tag on some of them."""

from dataclasses import dataclass

import numpy as np

from annotool.models.metrics import mean_average_precision


@dataclass(frozen=True)
class Scenes:
    views: list[np.ndarray]
    truth: np.ndarray

    @classmethod
    def draw(cls, photos=400, blur=2.0, seed=0):
        random = np.random.default_rng(seed)
        kinds = np.arange(photos) % 6
        views = [
            random.normal(size=(6, width))[kinds] + blur * random.normal(size=(photos, width))
            for width in (40, 24)
        ]
        tags = [(0,), (1,), (2, 3), (0, 4)]
        return cls(views, np.column_stack([np.isin(kinds, kind) for kind in tags]))

    def labels(self, count):
        """Return labels in which the first photos are tagged in full."""
        y = np.full(self.truth.shape, -1, np.int8)
        y[:count] = self.truth[:count]
        return y

    def precision(self, model, skipped):
        return mean_average_precision(self.truth[skipped:], model.predict_proba()[skipped:])


SCENES = Scenes.draw()
