import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from annotool.errors import AnnotoolError
from annotool.models import Geometry, OptimalGraph
from annotool.models.limits import Limits
from annotool.models.numerics.neighbours import nearest_others
from tests.models.scenes import SCENES, Scenes

VIEW = SCENES.views[0]


def rows_of(view):
    return Geometry.of([view]).points.views[0]


@pytest.mark.parametrize("view", [VIEW, np.abs(VIEW), VIEW[:, :8], VIEW[:, :1]])
@pytest.mark.parametrize(
    ("factor", "kind"), [(1e-200, "f8"), (1e200, "f8"), (1e-33, "f4"), (1e33, "f4"), (100, "f2")]
)
def test_scale_of_a_view_changes_nothing(view, factor, kind):
    scaled = (view * factor).astype(kind)

    assert_allclose(rows_of(scaled), rows_of(view), atol=2e-3 if kind == "f2" else 1e-4)


def test_integer_counts_are_a_view():
    counts = np.abs(10 * VIEW).astype(np.uint16)

    assert_allclose(rows_of(counts), rows_of(counts.astype(float)), atol=1e-5)


def test_missing_rows_and_empty_views_are_absent_and_stray_cells_are_not():
    holed = VIEW.copy()
    holed[:100], holed[:, 0], holed[200, 5] = np.nan, np.nan, np.inf

    geometry = Geometry.of([holed, np.full((400, 3), 0.1), np.full((400, 50), np.nan)])

    assert list(geometry.points.present.sum(axis=1)) == [300, 0, 0]
    assert list(geometry.prior) == [1, 0, 0]
    assert_allclose(np.linalg.norm(geometry.points.views[0], axis=1), np.arange(400) >= 100, 1e-5)
    assert geometry.view_neighbours(150, 0, 20)[0].min() >= 100
    assert not len(geometry.view_neighbours(0, 0, 20)[0])


def test_a_view_of_one_number_tells_near_from_far():
    times = np.linspace(0, 1, 400)[:, None]
    y = np.full((400, 1), -1)
    y[::10, 0] = np.abs(times[::10, 0] - 0.7) < 0.1

    confidences = OptimalGraph().fit([times], y).predict_proba()[:, 0]

    assert confidences[285] > 0.5 > max(confidences[185], confidences[385])


def test_cached_and_extended_geometries_place_photos_alike():
    first = Geometry.of([view[:300] for view in SCENES.views], limits=Limits(view_width=30))

    whole = Geometry.from_arrays(first.to_arrays()).extended([v[250:] for v in SCENES.views])

    assert whole.points.views[0].shape == (450, 30)
    assert_allclose(whole.points.views[0][300:350], first.points.views[0][250:], atol=1e-5)
    assert_array_equal(whole.groups[300:350], np.arange(250, 300))


def test_bursts_are_grouped_and_look_alikes_are_not():
    burst = VIEW[7] + 0.2 * np.random.default_rng(0).normal(size=(9, 40))

    groups = Geometry.of([np.vstack([VIEW, burst])]).groups

    assert_array_equal(groups, [*range(400), *[7] * 9])


def test_search_in_cells_finds_most_true_neighbours():
    points = Scenes.draw(4000, blur=1).views[1].astype(np.float32)
    truth = np.argsort(cdist(points[:200], points), axis=1)[:, 1:11]

    exact, rough = (nearest_others(points, 10, exact_up_to=size)[0][:200] for size in (4000, 0))

    assert_array_equal(exact, truth)
    assert (rough[:, :, None] == truth[:, None]).any(axis=2).mean() > 0.95


def test_search_in_cells_copes_with_identical_photos():
    found, distances = nearest_others(np.ones((600, 4), np.float32), 5, exact_up_to=0)

    assert (found >= 0).all()
    assert (found != np.arange(600)[:, None]).all()
    assert_allclose(distances, 0, atol=1e-5)


@pytest.mark.parametrize(
    ("views", "cause"),
    [([], "list of arrays"), (VIEW, "list of arrays"), ([VIEW, VIEW[:9]], "number of photos")],
)
def test_bad_views_are_refused_with_the_cause(views, cause):
    with pytest.raises(AnnotoolError, match=cause):
        Geometry.of(views)
