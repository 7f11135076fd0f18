"""The methods that annotool is compared with, each tuned on its training labels alone.

A peer is a function of (shared work, training rows, their 0/1 labels, *setting) that scores every
photo for every tag, and a grid of settings.
"""

import warnings
from functools import partial
from itertools import product

import graphlearning
import numpy as np
from scipy.special import softmax
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.semi_supervised import LabelSpreading

from annotool.models.linear import FastTag
from annotool.models.metrics import mean_average_precision
from annotool.models.svm import SupportVectors
from annotool.models.tagprop import TagProp

FOLDS = 5
ENOUGH_HELD_OUT = 400


def logistic(shared, rows, labels, c):
    features = shared.features
    if len(rows) < features.shape[1] // 2:
        # The solution lies in the span of the training rows, where it is found much sooner.
        features = features @ np.linalg.qr(features[rows].T)[0]
    scores = np.zeros((len(features), labels.shape[1]))
    for tag in np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)):
        model = LogisticRegression(C=c).fit(features[rows], labels[:, tag])
        scores[:, tag] = features @ model.coef_[0] + model.intercept_
    return scores


def ridge(shared, rows, labels, penalty):
    return Ridge(penalty).fit(shared.features[rows], labels).predict(shared.features)


def smoothed_ridge(shared, rows, labels, penalty):
    return Ridge(penalty).fit(shared.smoothed[rows], labels).predict(shared.smoothed)


def kernel_ridge(shared, rows, labels, gamma, penalty):
    kernel = np.exp(-gamma * shared.squared_distances[:, rows])
    mean = labels.mean(axis=0)
    model = KernelRidge(alpha=penalty, kernel="precomputed").fit(kernel[rows], labels - mean)
    return model.predict(kernel) + mean


def forest(shared, rows, labels, leaf):
    # On 0/1 targets squared error splits as Gini does, and one forest serves all tags.
    model = RandomForestRegressor(200, max_features="sqrt", min_samples_leaf=leaf, random_state=0)
    return model.fit(shared.features[rows], labels).predict(shared.features)


def fitting_model(kind, shared, rows, labels, *setting):
    return kind(*setting).fit(shared.features[rows], labels).predict(shared.features)


def consistency(kind, shared, rows, labels, k, alpha):
    """LGC (Zhou et al.) over a graph of the given kind. Centred labels rank better than 0/1."""
    return shared.diffusion(kind, k, alpha)[:, rows] @ (labels - labels.mean(axis=0))


def mbrm(shared, rows, labels, sharpness):
    """Feng et al., with one region a photo: a kernel density estimate of each tag's Bernoulli."""
    return softmax(-sharpness * shared.squared_distances[:, rows], axis=1) @ labels


def jec(shared, rows, labels, k):
    """Makadia et al.: the nearest photo's tags come first, then those frequent among k."""
    distances = shared.equal_contribution_distances[:, rows]
    nearest = np.argsort(distances, axis=1)[:, :k]
    votes = sum(labels[column] for column in nearest.T)
    return votes + labels[nearest[:, 0]] * 1.5


def _tag_sets(labels):
    """Make each distinct set of tags a class, for packages that allow one class a photo.

    Their scores are linear in the labels, so this equals running them for each tag in turn.
    """
    return np.unique(labels, axis=0, return_inverse=True)


def label_spreading(shared, rows, labels, k, alpha):
    sets, classes = _tag_sets(labels)
    given = np.full(len(shared.features), -1)
    given[rows] = classes
    model = LabelSpreading(lambda *_: shared.graph("gaussian", k), alpha=alpha)
    return model.fit(shared.features, given).label_distributions_ @ sets


def graph_package(method, shared, rows, labels, k):
    model = method(shared.graph("gaussian", k))
    if len(rows) <= 2 * labels.shape[1]:
        sets, classes = _tag_sets(labels)
        return model.fit(rows, classes) @ sets
    scores = np.zeros((len(shared.features), labels.shape[1]))
    for tag in np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)):
        scores[:, tag] = model.fit(rows, labels[:, tag].astype(int))[:, 1]
    return scores


GRAPH_GRID = [(10, 30), (0.5, 0.8, 0.95)]
PEERS = {
    "logistic regression": (logistic, [(1, 10, 100, 1000)]),
    "ridge": (ridge, [(0.1, 0.3, 1, 3, 10)]),
    # Like our own constants, its settings were chosen on mirflickr3k. Cross-validation does worse.
    "smoothing and ridge": (smoothed_ridge, [(1,)]),
    "kernel ridge": (kernel_ridge, [(0.25, 0.5, 1, 2), (0.03, 0.3, 1)]),
    "random forest": (forest, [(1, 3)]),
    "LabelSpreading": (label_spreading, [(10, 30), (0.5, 0.9)]),
    "graphlearning Laplace": (partial(graph_package, graphlearning.ssl.laplace), [(10, 30)]),
    "graphlearning Poisson": (partial(graph_package, graphlearning.ssl.poisson), [(10, 30)]),
    "LGC": (partial(consistency, "gaussian"), GRAPH_GRID),
    "LLE": (partial(consistency, "lle"), GRAPH_GRID),
    "L2Graph": (partial(consistency, "l2"), GRAPH_GRID),
    "MBRM": (mbrm, [(2, 5, 10, 20)]),
    "JEC": (jec, [(5, 15, 40)]),
    "TagProp": (partial(fitting_model, TagProp), [(20, 200)]),
    "FastTag": (partial(fitting_model, FastTag), [(0.3, 1, 3), (1, 10), (0.1, 0.4)]),
    "SVM": (partial(fitting_model, SupportVectors), [(1, 10), (0.25, 1)]),
}


def tuned_scores(name, shared, rows, labels):
    """Return a peer's scores for all photos, at the setting with the best cross-validated mAP."""
    method, axes = PEERS[name]
    labels = labels.astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        best = max(product(*axes), key=partial(_validate, method, shared, rows, labels))
        return method(shared, rows, labels, *best)


def _validate(method, shared, rows, labels, setting):
    order = np.random.default_rng(0).permutation(len(rows))
    truth, ranks = [], []
    for held in np.array_split(order, FOLDS):
        kept = np.setdiff1d(order, held)
        scores = method(shared, rows[kept], labels[kept], *setting)
        # Ranks among the photos not trained on can be pooled over folds; raw scores cannot.
        others = np.concatenate([rows[held], np.setdiff1d(np.arange(len(scores)), rows)[:500]])
        ranks.append(rankdata(scores[others], axis=0)[: len(held)] / len(others))
        truth.append(np.where(labels[kept].any(axis=0), labels[held], -1))
        if sum(map(len, truth)) >= ENOUGH_HELD_OUT:
            break
    return mean_average_precision(np.vstack(truth), np.vstack(ranks))
