"""The values that a fitted model hands out."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.models.concepts import ConceptGraph


@dataclass(frozen=True)
class Refined:
    """What a model's graph makes of the fitting model's scores.

    scores: shape (tags, photos).
    held_out: shape (tags, labelled photos): each photo's scores when its labels are hidden.
    graph: S, shape (photos, photos), each row on the simplex.
    objective: its value after each round of the alternation.
    strength: the graph strength that was used.
    concepts: the concept graph, if the model has learned it on the way.
    alpha: the view weights, if the model has changed them.
    """

    scores: FloatArray
    held_out: FloatArray
    graph: csr_array
    objective: tuple[float, ...]
    strength: float
    concepts: ConceptGraph | None = None
    alpha: FloatArray | None = None


@dataclass(frozen=True)
class HeldOut:
    """One tag's decided photos, each with the confidence it gets when its labels are hidden."""

    photos: IntArray
    yes: BoolArray
    confidences: FloatArray


@dataclass(frozen=True)
class Explanation:
    """Why a pair has its score. Every term is a part of the score:

        score = base + name + graph + recent + photo_terms.sum() + tag_terms.sum()

    base: how common the tag is.
    name: how well the photo fits the tag's name.
    graph: what smoothing over similar photos adds.
    recent: what the decisions since the last full fit add.
    photos, photo_terms: the photos that were learned from, the strongest support first.
    view_terms: shape (views,): the sum of `photo_terms` again, split by view.
    tags, tag_terms: the related tags, the strongest support first.
    """

    score: float
    confidence: float
    base: float
    name: float
    graph: float
    recent: float
    photos: IntArray
    photo_terms: FloatArray
    view_terms: FloatArray
    tags: IntArray
    tag_terms: FloatArray
