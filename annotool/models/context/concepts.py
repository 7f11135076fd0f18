"""The concept graph W: which tags belong together (context paper, Eq. 7, 8 and 11).

Both models learn it. It starts from the curator's yeses, and then moves towards the tags whose
scores rise and fall together over the collection, which is mostly photos that nobody has tagged.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from annotool.arrays import BoolArray, FloatArray
from annotool.models import tuning
from annotool.models.numerics.simplex import project_to_simplex

LEAST_TOTAL_PER_TAG = 0.1
"""Weight that edges may share out even when no two tags have ever been given together."""


@dataclass(frozen=True)
class ConceptGraph:
    """Edge weights between tags. Both have shape (tags, tags), symmetric with a zero diagonal."""

    weights: FloatArray
    """As learned."""
    cooccurrence: FloatArray
    """Plain Eq. 7, for comparison: 2 n_st / (n_s + n_t)."""


def count_pairs(yes: BoolArray) -> FloatArray:
    """Return n_st, the photos with a yes for both tags; the diagonal is n_s.

    yes: shape (photos, tags). Photos without a yes may be left out.
    """
    marks = sparse.csr_array(yes).astype(np.float64)
    pair_counts: FloatArray = (marks.T @ marks).toarray()
    return pair_counts


def cooccurrence(pair_counts: FloatArray, pseudo_count: float = 0.0) -> FloatArray:
    """Return the harmonic mean of p(s | t) and p(t | s) for each pair of tags (Eq. 7)."""
    uses = np.diag(pair_counts)
    weights: FloatArray = 2 * pair_counts / np.maximum(uses[:, None] + uses + pseudo_count, 1)
    np.fill_diagonal(weights, 0)
    return weights


def standardise(scores: FloatArray) -> FloatArray:
    """Give each tag's scores mean 0 and variance 1; a tag with one score throughout becomes 0."""
    centred = scores - scores.mean(axis=0, dtype=np.float64)
    spread = centred.std(axis=0)
    standard: FloatArray = centred / np.where(spread > 1e-7, spread, np.inf)
    return standard


def tag_distances(standard_scores: FloatArray, varies: BoolArray) -> FloatArray:
    """Return how much further apart each two tags' scores are than if they were unrelated.

    standard_scores: shape (photos, tags). varies: false for a tag with one score throughout,
    which says nothing about the others.
    """
    products = standard_scores.T @ standard_scores / len(standard_scores)
    squares = np.diag(products) - 1
    distances: FloatArray = (squares[:, None] + squares - 2 * products) * np.outer(varies, varies)
    return distances


def concept_cost(weights: FloatArray, start: FloatArray, distances: FloatArray) -> float:
    """Return Eq. 8 plus the penalty that ties W to its start.

    W is not normalised as the paper's W̃ is: its Laplacian is D − W, on standardised scores.
    """
    smoothness = np.sum(weights * distances)
    return float(smoothness + np.sum((weights - start) ** 2) / (2 * tuning.CONCEPT_STEP)) / 2


def update_concepts(start: FloatArray, distances: FloatArray) -> FloatArray:
    """Return the W with the least `concept_cost`: the W step, in place of Eq. 11.

    W is symmetric and non-negative, and its total is at most that of the start, so an edge grows
    at the cost of others.
    """
    upper = np.triu_indices(len(start), k=1)
    edges = np.maximum(start[upper] - tuning.CONCEPT_STEP * distances[upper], 0)
    total = max(start.sum(), LEAST_TOTAL_PER_TAG * len(start)) / 2
    if edges.sum() > total:
        edges = project_to_simplex(edges[None], total)[0]
    weights = np.zeros_like(start)
    weights[upper] = edges
    return weights + weights.T


def learn_concept_graph(yes: BoolArray, scores: FloatArray) -> ConceptGraph:
    """Run the W step on a model's scores for some photos. See `count_pairs` for `yes`."""
    pair_counts = count_pairs(yes)
    standard = standardise(scores)
    distances = tag_distances(standard, np.any(standard, axis=0))
    weights = update_concepts(cooccurrence(pair_counts, tuning.PSEUDO_COUNT), distances)
    return ConceptGraph(weights, cooccurrence(pair_counts))
