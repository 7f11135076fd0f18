"""The learned concept graph in the catalog's terms, laid out for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotool.arrays import FloatArray, IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.exchange.spelling import clean_path, spell_tag
from annotool.models.context.concepts import ConceptGraph
from annotool.progress import Report, silent
from annotool.terms import Verdict
from annotool.user_files import creating
from annotool.workspace.inspecting.concept_layout import NO_LAYOUT, ConceptLayout
from annotool.workspace.inspecting.graph_layout import NO_CLUSTER, arrange, find_clusters
from annotool.workspace.learning.suggestions import Learned, Suggestions

_SHAPING_EDGES_PER_TAG = 4
_FEWEST_PHOTOS = 12


@dataclass(frozen=True, eq=False)
class Edges:
    """Pairs of nodes, shape (edges, 2), with both of their weights."""

    ends: IntArray
    learned: FloatArray
    together: FloatArray
    """Plain co-occurrence."""


@dataclass(frozen=True, eq=False)
class ConceptMap(ConceptLayout):
    """A node for each tag that some photo has."""

    uses: IntArray
    edges: Edges
    source: ConceptGraph


def map_concepts(
    learned: Learned, labels: Labels, earlier: ConceptLayout = NO_LAYOUT, report: Report = silent
) -> ConceptMap:
    """Lay out a model's concept graph, keeping the places and colours of an `earlier` layout."""
    graph = learned.model.concept_graph_
    columns, tags = learned.concepts_in_use(labels)
    uses = labels.yes_counts[tags]
    if (
        isinstance(earlier, ConceptMap)
        and earlier.source is graph
        and np.array_equal(earlier.tags, tags)
    ):
        return replace(earlier, uses=uses)

    weights, together = (m[np.ix_(columns, columns)] for m in (graph.weights, graph.cooccurrence))
    ends = np.argwhere(np.triu((weights > 0) | (together > 0), 1))
    edges = Edges(ends, weights[*ends.T], together[*ends.T])
    places, pinned = np.full((len(tags), 2), np.nan), np.zeros(len(tags), bool)
    clusters = np.full(len(tags), NO_CLUSTER)
    _, now, before = np.intersect1d(tags, earlier.tags, return_indices=True)
    places[now], pinned[now] = earlier.places[before], earlier.pinned[before]
    clusters[now] = earlier.clusters[before]
    shaping = _strongest(weights)
    found = find_clusters(shaping, clusters)
    # A tag that gets its first edge is free to go to its neighbours.
    places[(clusters == NO_CLUSTER) & (found != NO_CLUSTER) & ~pinned] = np.nan
    places = arrange(_gathered(shaping, found), places, pinned, report)
    return ConceptMap(tags, places, pinned, found, uses, edges, graph)


def _strongest(weights: FloatArray) -> FloatArray:
    """Keep each tag's strongest edges, as many weak ones would pull all tags into one heap."""
    if len(weights) <= _SHAPING_EDGES_PER_TAG:
        return weights
    least = np.partition(weights, -_SHAPING_EDGES_PER_TAG, axis=1)[:, -_SHAPING_EDGES_PER_TAG]
    kept = np.where(weights >= least[:, None], weights, 0)
    return np.asarray((kept + kept.T) / 2)


def _gathered(weights: FloatArray, clusters: IntArray) -> FloatArray:
    """Weaken the edges between clusters and tie each one together, so that it takes one patch."""
    fellows = (clusters[:, None] == clusters) & ~np.eye(len(clusters), dtype=bool)
    fellows &= clusters != NO_CLUSTER
    ties = weights.sum(axis=1) / np.maximum(fellows.sum(axis=1), 1)
    return np.where(fellows, weights + (ties[:, None] + ties) / 4, weights / 3)


def photos_behind(
    pair: Sequence[TagId], labels: Labels, suggestions: Suggestions
) -> tuple[IntArray, int]:
    """Return the photos that link two tags, and how many of them, the first, have both tags.

    The others are those to which the model would give both, the likeliest first. An edge between
    tags never given together rests on such photos alone, so then the likeliest are always there.
    """
    verdicts = labels.verdicts(tags=pair).T
    has, likely = verdicts == Verdict.YES, [suggestions.proposed(tag, labels) for tag in pair]
    confidences = [suggestions.column(tag, labels) for tag in pair]
    both = has.all(axis=0)
    weaker = np.where(verdicts == Verdict.UNKNOWN, confidences, has).min(axis=0) * ~both
    wanted = (has | likely).all(axis=0) & ~both
    order = np.argsort(-weaker, kind="stable")
    others = order[wanted[order]] if (both | wanted).any() else order[:_FEWEST_PHOTOS]
    return np.concatenate([np.flatnonzero(both), others[weaker[others] > 0]]), int(both.sum())


def write_graphml(path: Path, concepts: ConceptMap, vocabulary: Vocabulary) -> None:
    """Write all edges with both weights, for Gephi or networkx. Private tags are left out."""
    import networkx

    graph: networkx.Graph[int] = networkx.Graph()
    for node, tag in enumerate(concepts.tags.tolist()):
        if tag in vocabulary and not vocabulary.is_private(tag):
            x, y = concepts.places[node].tolist()
            graph.add_node(
                tag,
                label=spell_tag(clean_path(vocabulary.path(tag))),
                photos=int(concepts.uses[node]),
                cluster=int(concepts.clusters[node]),
                x=x,
                y=y,
            )
    edges = concepts.edges
    rows = concepts.tags[edges.ends].tolist(), edges.learned.tolist(), edges.together.tolist()
    for (first, second), learned, together in zip(*rows, strict=True):
        if first in graph and second in graph:
            graph.add_edge(first, second, weight=learned, cooccurrence=together)
    with creating(path) as draft:
        networkx.write_graphml(graph, draft, named_key_ids=True)
