import numpy as np
from scipy.spatial.distance import cdist

from annotool.models.context.exemplars import AnchorGraph, choose_exemplars
from annotool.models.numerics.blocks import quiet
from annotool.models.reconstruction import lle_graph

POINTS = np.random.default_rng(0).normal(size=(40, 4)).astype(np.float32)
EXEMPLARS = np.arange(0, 40, 4)


def test_each_exemplar_is_the_photo_nearest_the_middle_of_its_cluster():
    points = POINTS[:20] + np.repeat([[0], [50]], 10, axis=0).astype(np.float32)
    middles = points.reshape(2, 10, 4).mean(axis=1)

    assert list(choose_exemplars(points, 2)) == list(cdist(middles, points).argmin(axis=1))


def test_photos_are_rebuilt_from_their_nearest_exemplars():
    anchors = AnchorGraph.of(POINTS, EXEMPLARS, 3, 0.1, quiet)

    near = cdist(POINTS, POINTS[EXEMPLARS]).argsort(axis=1)[:, :3]
    expected = np.zeros((40, 10))
    np.put_along_axis(expected, near, lle_graph(POINTS, EXEMPLARS[near], 0.1), axis=1)
    np.testing.assert_allclose(anchors.coefficients.toarray(), expected, atol=1e-5)


def test_roughness_is_the_sum_over_the_dense_photo_graph():
    anchors = AnchorGraph.of(POINTS, EXEMPLARS, 3, 0.1, quiet)
    a, h = anchors.coefficients.toarray().T, np.random.default_rng(1).normal(size=10)

    graph = a.T @ np.diag(1 / a.sum(axis=1)) @ a
    expected = np.sum(graph * np.subtract.outer(h @ a, h @ a) ** 2) / 2
    np.testing.assert_allclose(h @ anchors.laplacian @ h, expected, rtol=1e-4)


def test_photo_graph_links_each_photo_to_other_exemplars():
    graph = AnchorGraph.of(POINTS, EXEMPLARS, 3, 0.1, quiet).photo_graph()

    assert set(graph.indices) <= set(EXEMPLARS)
    assert not graph.diagonal().any()
    np.testing.assert_allclose(graph.sum(axis=1), 1, atol=1e-5)


def test_smoothing_and_blending_match_the_dense_form():
    anchors = AnchorGraph.of(POINTS, EXEMPLARS, 3, 0.1, quiet)
    a = anchors.coefficients.toarray()

    blended = anchors.blend(
        POINTS.copy(), anchors.smoothed(anchors.means(POINTS, quiet), 5), 0.75, quiet
    )

    smooth = a @ np.linalg.solve(np.diag(a.sum(axis=0)) + 5 * anchors.laplacian, a.T @ POINTS)
    np.testing.assert_allclose(blended, 0.25 * POINTS + 0.75 * smooth, atol=2e-3)
