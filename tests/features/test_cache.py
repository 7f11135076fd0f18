import shutil
from dataclasses import replace

import numpy as np
import pytest

from annotool.errors import AnnotoolError
from annotool.features.cache import FeatureCache
from annotool.features.encoders import photos
from annotool.features.encoders.published import SIGLIP2
from annotool.models.text_prior.matching import RegionIndex
from annotool.models.text_prior.regions import Regions


def rows(*numbers):
    return np.array([[number, -number] for number in numbers], np.float32)


def test_rows_come_in_the_order_asked_with_nan_for_unknown_keys(tmp_path):
    cache = FeatureCache(tmp_path, "kind", 2)
    cache.add(["b", "z"], rows(2, 26))
    cache.add(["a"], rows(1))
    keys = ["z", "x", "a", "z", "", "x", "b"]
    np.testing.assert_equal(cache.rows(keys), rows(26, np.nan, 1, 26, np.nan, np.nan, 2))
    assert cache.missing(keys).tolist() == [False, True, False, False, True, True, False]
    assert cache.rows([]).shape == (0, 2)


def test_kinds_are_never_mixed(tmp_path):
    FeatureCache(tmp_path, "model/a", 2).add(["a"], rows(1))
    assert FeatureCache(tmp_path, "model-a", 2).missing(["a"]).all()
    assert not FeatureCache(tmp_path, "model/a", 2).missing(["a"]).any()


def test_many_small_additions_end_in_few_files(tmp_path):
    cache, versions = FeatureCache(tmp_path, "kind", 2), set()
    for number in range(40):
        cache.add([str(number)], rows(number))
        versions.add(cache.version())
    np.testing.assert_equal(cache.rows(list(map(str, range(40)))), rows(*range(40)))
    assert len(list(tmp_path.rglob("*.rows"))) <= 16
    assert len(versions) == 40


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:-1] + b"\1"])
def test_damaged_piece_costs_only_its_rows_which_can_be_added_again(tmp_path, damage):
    cache = FeatureCache(tmp_path, "kind", 2)
    cache.add(["a"], rows(1))
    (piece,) = tmp_path.rglob("*.rows")
    cache.add(["b"], rows(2))
    piece.write_bytes(damage(piece.read_bytes()))
    np.testing.assert_equal(cache.rows(["a", "b"]), rows(np.nan, 2))
    assert cache.missing(["a", "b"]).tolist() == [True, False]
    cache.add(["a"], rows(1))
    np.testing.assert_equal(cache.rows(["a", "b"]), rows(1, 2))


def test_cache_may_be_deleted_while_in_use(tmp_path):
    cache = FeatureCache(tmp_path / "cache", "kind", 2)
    cache.add(["a"], rows(1))
    shutil.rmtree(tmp_path / "cache")
    cache.add(["b"], rows(2))
    assert cache.missing(["a", "b"]).tolist() == [True, False]


def test_regions_left_on_disk_equal_those_in_memory(tmp_path, monkeypatch):
    model, random = replace(SIGLIP2, width=16), np.random.default_rng(0)
    parts = random.normal(size=(2100, 32, 16)).astype(np.float32)
    records = Regions.pack(parts[:, 0], parts, np.zeros((2100, 14, 14), int)).records
    keys, cache = [f"key {number}" for number in range(2100)], photos.encoder_cache(tmp_path, model)
    for piece in (slice(2050), slice(2050, None)):
        cache.add(keys[piece], records[piece].view(np.uint8).reshape(-1, cache.width))
    asked = [*keys[::-1], "unknown", "", keys[7]]
    expected = Regions(np.concatenate([records[::-1], np.zeros(2, records.dtype), records[7:8]]))

    monkeypatch.setattr(photos, "MOST_IN_MEMORY", 0)
    stored = photos.load_regions(tmp_path, model, asked)
    np.testing.assert_array_equal(stored.encoded, expected.encoded)
    np.testing.assert_array_equal(stored.means(), expected.means())
    found = [RegionIndex(regions).match(parts[0, 0]) for regions in (stored, expected)]
    # On disk, the query is rounded to eight bits.
    np.testing.assert_array_equal(*np.isnan(found))
    assert np.nanmean((found[0] - found[1]) ** 2) < 0.01**2 * np.nanvar(found[1])
    shutil.rmtree(tmp_path / "features")
    with pytest.raises(AnnotoolError, match="index again"):
        stored.wholes()
