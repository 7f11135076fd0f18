"""The features, distances and graphs that the peers share, each computed once."""

from functools import cache, cached_property

import graphlearning
import numpy as np
from scipy import linalg, sparse
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler, normalize

from annotool.models.reconstruction import lle_graph

MOST_NEIGHBOURS = 50


def standardised(views):
    """Standardise each view's columns, and give its rows length one."""
    return [normalize(StandardScaler().fit_transform(view)) for view in views]


class SharedWork:
    """views: each on one scale, with rows of about unit length."""

    def __init__(self, views):
        self.features = np.hstack(views) / np.float32(np.sqrt(len(views)))
        self.view_edges = np.cumsum([view.shape[1] for view in views])[:-1]
        self.graph = cache(self._graph)
        self.diffusion = cache(self._diffusion)

    @cached_property
    def squared_distances(self):
        return euclidean_distances(self.features, squared=True)

    @cached_property
    def equal_contribution_distances(self):
        """JEC's distance: the mean over views of distances scaled to lie between 0 and 1."""
        views = np.split(self.features, self.view_edges, axis=1)
        return sum(d / d.max() for d in map(euclidean_distances, views)) / len(views)

    @cached_property
    def neighbours(self):
        """Each photo's nearest photos in order, starting with itself."""
        return np.argsort(self.squared_distances, axis=1)[:, : MOST_NEIGHBOURS + 1].copy()

    @cached_property
    def smoothed(self):
        """The features beside 2 S: ten steps of S = 0.8 A S + 0.2 Z on their 64 principal axes Z.

        A is the mean over a photo's links: to its 20 nearest, and from those that it is near to.
        """
        start = smooth = normalize(PCA(64, random_state=0).fit_transform(self.features))
        links = kneighbors_graph(start, 20)
        mean = normalize(links + links.T, "l1")
        for _ in range(10):
            smooth = 0.8 * (mean @ smooth) + 0.2 * start
        return np.hstack([self.features, 2 * smooth]).astype(np.float32)

    def _graph(self, kind, k):
        """Return symmetric sparse weights: `gaussian`, `lle` or `l2`, from k neighbours a photo."""
        if kind == "gaussian":
            squared = np.take_along_axis(self.squared_distances, self.neighbours, axis=1)
            found = self.neighbours, np.sqrt(squared).astype(float)
            return graphlearning.weightmatrix.knn(None, k, knn_data=found)
        columns, weights = self._lle_rows(k) if kind == "lle" else self._l2_rows(k)
        count = len(columns)
        rows = sparse.csr_matrix(
            (np.maximum(weights, 0).ravel(), columns.ravel(), np.arange(count + 1) * k),
            shape=(count, count),
        )
        return (rows + rows.T) / 2

    def _lle_rows(self, k):
        columns = self.neighbours[:, 1 : k + 1]
        return columns, lle_graph(self.features, columns)

    def _l2_rows(self, k):
        """L2Graph (Peng et al.): ridge-regress each photo on all others, and keep the k largest."""
        columns = np.argsort(-self._self_representation, axis=1)[:, :k]
        return columns, np.take_along_axis(self._self_representation, columns, axis=1)

    @cached_property
    def _self_representation(self):
        inverse = linalg.inv(self.features @ self.features.T + np.eye(len(self.features)))
        return (np.eye(len(inverse)) - inverse / np.diag(inverse)[:, None]).astype(np.float32)

    def _diffusion(self, kind, k, alpha):
        """Return (I − α D^-1/2 W D^-1/2)^-1, the closed form of local and global consistency."""
        weights = self.graph(kind, k).toarray().astype(np.float32)
        scale = 1 / np.sqrt(weights.sum(axis=1) + 1e-12)
        system = np.eye(len(scale), dtype=np.float32) - alpha * weights * np.outer(scale, scale)
        return linalg.inv(system, assume_a="pos")
