import numpy as np
import pytest
from matplotlib.path import Path
from sklearn.neighbors import NearestNeighbors

from annotool.workspace.inspecting import photo_map


def test_similar_photos_lie_together_whether_landmarks_or_not(monkeypatch):
    monkeypatch.setattr(photo_map, "LANDMARKS", 150)
    rng = np.random.default_rng(0)
    kind = rng.integers(6, size=900)
    rows = rng.normal(size=(6, 20))[kind] + 0.5 * rng.normal(size=(900, 20))
    places = photo_map.map_photos(rows.__getitem__, 900)
    assert np.abs(places).max() == pytest.approx(1)
    assert np.mean(kind[NearestNeighbors().fit(places).kneighbors()[1]] == kind[:, None]) > 0.97


@pytest.mark.parametrize("count", [1, 2, 3, 20])
def test_few_or_identical_photos_get_finite_places(count):
    places = photo_map.map_photos(np.ones((count, 4)).__getitem__, count)
    assert places.shape == (count, 2)
    assert np.isfinite(places).all()


@pytest.mark.parametrize("seed", range(5))
def test_lasso_agrees_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    places, outline = rng.random((500, 2)), rng.random((9, 2))
    assert np.array_equal(
        photo_map.enclosed(places, outline), Path(outline).contains_points(places)
    )
