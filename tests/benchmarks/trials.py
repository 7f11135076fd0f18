"""Fitting one method on one split, with the label-free work shared and the results kept."""

from functools import cache

import numpy as np

from annotool.evaluation.variants import model_named
from annotool.models import Geometry, metrics, protocols
from annotool.models.splits import per_tag_split, random_split
from tests.benchmarks.datasets import class_set, photo_set
from tests.benchmarks.peers import PEERS, tuned_scores
from tests.benchmarks.shared_work import SharedWork, standardised

OURS = ("ogl", "context")
SCALED = " (scaled)"
"""After a peer's name: it gets the views as annotool scales them, not standardised."""


@cache
def shared_work(dataset, our_scaling):
    if our_scaling:
        return SharedWork(task_of(dataset).geometry.points.views)
    return SharedWork(standardised(dataset.views))


@cache
def task_of(dataset):
    return protocols.Task(Geometry.of(dataset.views), dataset.labels)


def fitted(method, dataset, split):
    """Return one of annotool's models, named as in `annotool evaluate --model`, after fitting."""
    return protocols.fit_split(model_named(method), task_of(dataset), split)


def held_out_scores(method, dataset, split):
    """Return the test photos' labels and a peer's or model's scores, for the tags it was shown."""
    taught = split.taught(dataset.labels)
    labels = dataset.labels[:, taught]
    if (peer := method.removesuffix(SCALED)) in PEERS:
        shared = shared_work(dataset, method.endswith(SCALED))
        scores = tuned_scores(peer, shared, split.train, labels[split.train])
    else:
        scores = fitted(method, dataset, split).predict_proba()[:, taught]
    return labels[split.test], scores[split.test]


class Trials:
    def __init__(self, data, results, splits=5):
        self.seeds = range(splits)
        self.data = data
        self.results = results

    def over_splits(self, method, case, measure):
        """Return `measure(seed)` for every seed."""
        return [
            self.results.get(method, f"{case} split {seed}", lambda seed=seed: measure(seed))
            for seed in self.seeds
        ]

    def mean_map(self, method, case):
        """Return mAP over the splits. A case is a size of mirflickr3k, or a set of classes."""
        if isinstance(case, int):
            dataset, draw, size = photo_set(self.data, "mirflickr3k"), random_split, case
        else:
            dataset, draw, size = class_set(self.data, case), per_tag_split, 3

        def measure(seed):
            scored = held_out_scores(method, dataset, draw(dataset.labels, size, seed))
            return {"mAP": 100 * metrics.mean_average_precision(*scored)}

        return mean_of(self.over_splits(method, f"{dataset.name} {size}", measure), "mAP")


def mean_of(results, key):
    return float(np.mean([np.nan if result is None else result[key] for result in results]))
