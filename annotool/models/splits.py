"""Which photos a model may learn from, and which it is measured on."""

from dataclasses import dataclass

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.terms import Verdict


@dataclass(frozen=True)
class Split:
    """The rows whose labels a model sees (`train`), and those that it is measured on (`test`)."""

    train: IntArray
    test: IntArray

    def shown(self, labels: IntArray) -> IntArray:
        """Return `labels`, shape (photos, tags), with everything outside `train` unknown."""
        shown = np.full(labels.shape, Verdict.UNKNOWN, dtype=np.int8)
        shown[self.train] = labels[self.train]
        return shown

    def taught(self, labels: IntArray) -> BoolArray:
        """Return which tags have a yes in `train`. Only those are measured."""
        return np.asarray((labels[self.train] == Verdict.YES).any(axis=0))


def labelled_rows(labels: IntArray) -> IntArray:
    """Return the rows that have a verdict on any tag."""
    return np.flatnonzero((labels != Verdict.UNKNOWN).any(axis=1))


def random_split(labels: IntArray, size: int, seed: int) -> Split:
    """Train on a uniform sample of the labelled rows, and test on the others.

    With one seed, a larger sample contains each smaller one, which steadies a learning curve.
    """
    order = np.random.default_rng(seed).permutation(labelled_rows(labels))
    return Split(np.sort(order[:size]), np.sort(order[size:]))


def per_tag_split(labels: IntArray, size: int, seed: int) -> Split:
    """Train on `size` random yeses of each tag, and test on the other labelled rows."""
    order = np.random.default_rng(seed).permutation(labelled_rows(labels))
    yes = labels[order] == Verdict.YES
    chosen = (yes & (np.cumsum(yes, axis=0) <= size)).any(axis=1)
    return Split(np.sort(order[chosen]), np.sort(order[~chosen]))


def group_folds(labels: IntArray, groups: IntArray, count: int, seed: int = 0) -> list[Split]:
    """Hold out each labelled row once, in `count` folds that never part a group.

    groups: shape (photos,); near-duplicates share a number.
    """
    rows = labelled_rows(labels)
    distinct, group = np.unique(groups[rows], return_inverse=True)
    fold = np.random.default_rng(seed).permutation(len(distinct))[group] % count
    return [Split(rows[fold != held], rows[fold == held]) for held in np.unique(fold)]
