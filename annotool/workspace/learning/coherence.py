"""Making the confidences of a tree of tags agree with each other."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from annotool.arrays import FloatArray
from annotool.catalog.vocabulary import TagId, Vocabulary


def coherent(
    vocabulary: Vocabulary, root: TagId, confidences: Mapping[TagId, FloatArray]
) -> dict[TagId, FloatArray]:
    """Return confidences for the tree under `root` that respect its shape.

    A parent is at least as likely as each child, and an exclusive group's tags share at most 1.
    A parent with no confidences of its own is as likely as its likeliest child, and is left out
    if none has any.
    """
    result: dict[TagId, FloatArray] = {}
    for child in vocabulary.children(root):
        result |= coherent(vocabulary, child, confidences)
    children = [child for child in vocabulary.children(root) if child in result]
    if vocabulary[root].exclusive and children:
        excess = np.maximum(reduce(np.add, (result[child] for child in children)), 1)
        result = {tag: column / excess for tag, column in result.items()}
    own = [confidences[root]] if root in confidences else []
    if own or children:
        result[root] = reduce(np.maximum, own + [result[child] for child in children])
    return result
