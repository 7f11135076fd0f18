"""The themes of a collection: terms that many photos match, or clusters without a name."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models import tuning
from annotool.models.numerics.blocks import StageReport, blocks, sample
from annotool.models.preprocessing.geometry import Geometry
from annotool.models.preprocessing.points import Embedding
from annotool.models.text_prior.matching import AS_THING, RegionIndex

SAMPLE = 3_000
MOST_TERMS = 600
CANDIDATES = 180
CLUSTER_WIDTH = 64
FEWEST_PHOTOS = 3
SURE_PHOTOS = 60


@dataclass(frozen=True)
class Group:
    """Photos, the most typical first. A named group has its term's number and its direction."""

    photos: IntArray
    term: int | None = None
    direction: FloatArray | None = None


def named_groups(
    index: RegionIndex,
    terms: FloatArray,
    everyday: FloatArray,
    covered: BoolArray,
    count: int,
    report: StageReport,
) -> list[Group]:
    """Return up to `count` terms with their photos, the most useful first.

    terms, everyday: text embeddings. A photo has a term if it matches that far better than it
        does most everyday subjects. A term is useful if it is many photos' best.
    covered: shape (tags, sampled photos), for `index.some_photos(SAMPLE)`: what has a tag already.
    """
    photos = index.some_photos(SAMPLE)
    centre = (terms if len(terms) > CANDIDATES else everyday).mean(axis=0)
    terms, everyday = _unit(terms - centre), _unit(everyday - everyday.mean(axis=0))
    kept = _likeliest(index, terms, photos, report)
    # Both lists are often the same.
    queries, places = np.unique(np.vstack([terms[kept], everyday]), axis=0, return_inverse=True)
    found = index.scan(queries[:, None] * AS_THING, report, photos)
    own, usual = np.split((found - np.median(found, axis=0) / 2)[:, places], [len(kept)], axis=1)
    own = (own - usual.mean(axis=1, keepdims=True)) / (usual.std(axis=1, keepdims=True) + 1e-9)
    sizes = np.sum(own > tuning.THEME_MATCH, axis=0)
    votes = softmax(tuning.THEME_CONTEST * own, axis=1) * (own > tuning.THEME_MATCH - 1)
    usefulness = votes.sum(axis=0) * (sizes >= FEWEST_PHOTOS)

    best = np.argsort(-usefulness)[: min(CANDIDATES, np.count_nonzero(usefulness))]
    if not len(best):
        return []
    directions = index.of_texts(terms[kept[best]], report=report)
    ranks = np.argsort(
        np.argsort(-index.scan(directions[:, None] * AS_THING, report, photos), 0), 0
    )
    chosen = _varied((ranks < sizes[best]).T, usefulness[best], covered, count)
    columns = index.columns(directions[chosen, None] * AS_THING, report)
    scale = np.count_nonzero(index.regions.encoded) / len(photos)
    groups = []
    for n, column in zip(chosen, columns, strict=True):
        members = np.argsort(-column)[: round(sizes[best[n]] * scale)]
        # Of the sure ones, those that show it large make the best examples.
        sure = members[: min(len(members) // 2, SURE_PHOTOS)]
        sure[:] = sure[np.argsort(-index.regions[sure].means() @ directions[n])]
        groups.append(Group(members, int(kept[best[n]]), directions[n]))
    return groups


def clusters(
    geometry: Geometry, alpha: FloatArray, photos: IntArray, count: int, report: StageReport
) -> list[Group]:
    """Return up to `count` k-means clusters of these photos, the large and tight ones first."""
    if (count := min(count, int((len(photos) / 2) ** 0.5))) < 2:
        return []
    points = geometry.points
    z = Embedding.fit(points, alpha, CLUSTER_WIDTH, report).apply(points, report)[photos]
    known = np.unique(z[sample(len(z), 2 * SAMPLE)], axis=0)
    means = KMeans(min(count, len(known)), max_iter=30, random_state=0).fit(known)
    distances = means.transform(z)
    nearest, distance = distances.argmin(axis=1), distances.min(axis=1)
    order = np.argsort(distance)
    members = [order[nearest[order] == cluster] for cluster in range(distances.shape[1])]
    members = [rows for rows in members if len(rows) >= FEWEST_PHOTOS]
    members.sort(key=lambda rows: -(len(rows) ** 0.5) / (distance[rows].mean() + 1e-3))
    return [Group(photos[rows]) for rows in members]


def overlaps(some: BoolArray, others: BoolArray) -> FloatArray:
    """Return the F1 of each row of `some` with each row of `others`."""
    shared = some.astype(np.float32) @ others.T.astype(np.float32)
    return np.asarray(2 * shared / np.maximum(some.sum(axis=1)[:, None] + others.sum(axis=1), 1))


def _varied(
    members: BoolArray, usefulness: FloatArray, covered: BoolArray, count: int
) -> list[int]:
    """Choose greedily by usefulness × (1 − the largest overlap with what is there already)²."""
    mutual, largest = overlaps(members, members), overlaps(members, covered).max(axis=1, initial=0)
    chosen: list[int] = []
    while len(chosen) < count and (is_new := largest < tuning.THEME_OVERLAP).any():
        chosen.append(int(np.argmax(is_new * usefulness * (1 - largest) ** 2)))
        largest = np.maximum(largest, mutual[chosen[-1]])
    return chosen


def _likeliest(
    index: RegionIndex, terms: FloatArray, photos: IntArray, report: StageReport
) -> IntArray:
    """Return the terms of a long list that are worth looking for in regions."""
    if len(terms) <= MOST_TERMS:
        return np.arange(len(terms))
    some, votes = index.regions[photos], np.zeros(len(terms))
    rows = some.wholes() + some.means()
    rows -= rows.mean(axis=0) / 2
    for part in blocks(len(rows), terms.size, report):
        best = np.argpartition(rows[part] @ terms.T, -10, axis=1)[:, -10:]
        votes += np.bincount(best.ravel(), minlength=len(terms))
    return np.argsort(-votes, kind="stable")[:MOST_TERMS]


def _unit(rows: FloatArray) -> FloatArray:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)
