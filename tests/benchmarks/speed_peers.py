"""How long the usual ways take, with their default settings, on the same features and labels."""

import time

import graphlearning
import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler, normalize
from threadpoolctl import threadpool_limits


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(views, labels):
    """Return seconds by peer. `labels` are those of the first rows. Scaling is not timed."""
    features = np.hstack([normalize(StandardScaler().fit_transform(view)) for view in views])
    tagged, columns = features[: len(labels)], list(labels.T)

    def logistic(column):
        return LogisticRegression(max_iter=1000).fit(tagged, column).predict_proba(features)

    def propagate():
        graph = graphlearning.weightmatrix.knn(features, 10)
        for column in columns:
            graphlearning.ssl.laplace(graph).fit(np.arange(len(column)), column)

    by_tag = [seconds(lambda column=column: logistic(column)) for column in columns]
    ridge = [seconds(lambda: Ridge().fit(tagged, labels).predict(features)) for _ in range(5)]
    with threadpool_limits(1):
        alone = [seconds(lambda column=column: logistic(column)) for column in columns[::4]]
    return {
        "logistic, one tag, held to one thread": np.median(alone),
        "logistic, one tag": np.median(by_tag),
        "logistic, all tags": sum(by_tag),
        "ridge": np.median(ridge),
        "graphlearning": seconds(propagate),
    }
