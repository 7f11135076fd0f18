import shutil

import numpy as np
import pytest

from annotool.features.cache import FeatureCache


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
