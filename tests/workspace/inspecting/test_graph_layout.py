import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from annotool.workspace.inspecting.graph_layout import NO_CLUSTER, arrange, find_clusters


def communities(count=4, size=10, seed=0):
    group = np.repeat(np.arange(count), size)
    chance = np.where(group[:, None] == group, 0.7, 0.02)
    links = np.triu(np.random.default_rng(seed).random(chance.shape) < chance, 1) * 0.3
    return links + links.T, group


def afresh(weights):
    return arrange(weights, np.full((len(weights), 2), np.nan), np.zeros(len(weights), bool))


def test_linked_nodes_lie_together_but_never_on_each_other():
    weights, group = communities()
    distances = squareform(pdist(afresh(weights))) + 9 * np.eye(len(group))
    assert np.mean(group[distances.argmin(axis=1)] == group) > 0.9
    assert distances.min() > 0.08


def test_changed_weights_move_known_nodes_little_and_pinned_ones_not_at_all():
    before = afresh(communities()[0])
    pinned = np.arange(len(before)) == 3
    after = arrange(communities(seed=1)[0], before, pinned)
    assert 0 < np.linalg.norm(after - before, axis=1).max() < 0.07
    assert np.array_equal(after[3], before[3])


def test_new_node_joins_its_neighbours():
    weights, group = communities()
    earlier = afresh(weights)
    earlier[0] = np.nan
    places = arrange(weights, earlier, np.zeros(len(group), bool))
    assert group[1 + np.linalg.norm(places[1:] - places[0], axis=1).argmin()] == group[0]


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_nodes_without_edges_get_distinct_places_and_no_cluster(count):
    weights = np.zeros((count, count))
    places = afresh(weights)
    assert np.isfinite(places).all()
    assert (pdist(places) > 0.3).all()
    assert find_clusters(weights, np.full(count, NO_CLUSTER)).tolist() == [NO_CLUSTER] * count


def test_clusters_are_the_communities_and_keep_their_earlier_numbers():
    weights, group = communities()
    found = find_clusters(weights, np.full(len(group), NO_CLUSTER))
    assert np.array_equal(found[:, None] == found, group[:, None] == group)
    earlier = np.array([5, 0, 2, 1])[group]
    assert np.array_equal(find_clusters(weights, earlier), earlier)
