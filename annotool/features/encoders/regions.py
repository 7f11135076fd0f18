"""Embedding the parts of a photo, from the one pass that embeds the whole.

SigLIP ends in an attention layer that pools its patches. With the attention held to one cluster of
patches, the same layer gives an embedding of that region, which can be compared with text.
"""

import math

import numpy as np

from annotool.arrays import FloatArray, IntArray, Pixels
from annotool.features.encoders.runtime import Tower
from annotool.models.text_prior.regions import GRID, REGIONS

_NEARNESS = 4.0
"""The weight of the squared distance in the picture, beside that of the patches' directions."""


def embed_regions(
    pixels: Pixels, patches: Tower, head: Tower
) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return unit rows for the whole (d,) and the regions (REGIONS, d), and each cell's region.

    patches, head: the photo tower before and after the pooling.
    """
    width = head.input_shape[-1]
    values, logits = np.split(patches(pixels), [width], axis=1)
    side, heads = math.isqrt(len(values)), logits.shape[1]
    clusters = _clusters(values, side)
    members = clusters == np.arange(REGIONS)[:, None]
    # Ties can leave a region empty. It then repeats the first.
    members[~members.any(axis=1)] = members[0]
    masks = np.vstack([np.ones(len(values), bool), members])
    attention = np.exp(np.maximum(logits - logits.max(axis=0), -60)).T[:, None] * masks
    attention /= attention.sum(axis=2, keepdims=True)
    pooled = attention @ values.reshape(len(values), heads, -1).swapaxes(0, 1)
    rows = head(pooled.swapaxes(0, 1).reshape(1, len(masks), width))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    nearest = ((np.arange(GRID) + 0.5) * side / GRID).astype(int)
    return rows[0], rows[1:], clusters.reshape(side, side)[np.ix_(nearest, nearest)]


def _clusters(values: FloatArray, side: int) -> IntArray:
    """Group patches that are alike and near each other, by Ward's method."""
    from scipy.cluster.hierarchy import fcluster, linkage

    places = np.mgrid[:side, :side].reshape(2, -1).T.astype(np.float32) * (_NEARNESS**0.5 / side)
    points = np.hstack([values / np.linalg.norm(values, axis=1, keepdims=True), places])
    products = points @ points.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    distances = np.sqrt(squares[np.triu_indices(len(points), 1)].clip(min=0), dtype=float)
    return np.asarray(fcluster(linkage(distances, "ward"), REGIONS, "maxclust") - 1)
