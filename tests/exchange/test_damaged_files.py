from random import Random

import pytest

from tests.exchange.damage import SAMPLES, damaged, read_or_refuse


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_cleanly(tmp_path, name):
    path, random = tmp_path / name, Random(0)
    outcomes = set()
    for _ in range(150):
        path.write_bytes(damaged(SAMPLES[name], random))
        outcomes.add(read_or_refuse(path))
    assert outcomes == {True, False}
