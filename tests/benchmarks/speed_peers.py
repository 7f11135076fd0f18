"""How long the usual ways take on the same features and labels, each at its best thread count."""

import os
import time

import graphlearning
import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from annotool.models import Geometry


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def fastest(timing):
    """Return the least of `timing()` with one thread and with one for each core."""
    times = []
    for threads in {1, os.cpu_count()}:
        with threadpool_limits(threads):
            times.append(timing())
    return min(times)


def measure(views, labels, graph=True):
    """Return seconds by peer. `labels` are those of the first rows.

    The views are scaled as ours are, which is not timed. graph: also time the slowest peer.
    """
    features = Geometry.of(views).points.joined(np.full(len(views), 1 / len(views)))
    tagged, columns = features[: len(labels)], list(labels.T)

    def logistic(column):
        model = LogisticRegression(max_iter=1000)
        return seconds(lambda: model.fit(tagged, column).predict_proba(features))

    def logistic_for_all():
        weights = [LogisticRegression(max_iter=1000).fit(tagged, c).coef_[0] for c in columns]
        return features @ np.array(weights, np.float32).T

    def ridge():
        return seconds(lambda: Ridge().fit(tagged, labels).predict(features))

    def propagate():
        weights = graphlearning.weightmatrix.knn(features, 10)
        for column in columns:
            graphlearning.ssl.laplace(weights).fit(np.arange(len(column)), column)

    times = {
        "logistic, one tag": fastest(lambda: np.median([logistic(c) for c in columns[::4]])),
        "logistic, all tags": fastest(lambda: seconds(logistic_for_all)),
        "ridge": fastest(lambda: np.median([ridge() for _ in range(5)])),
    }
    if graph:
        times["graphlearning"] = fastest(lambda: seconds(propagate))
    return times
