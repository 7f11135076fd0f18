import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from natsort import natsort_keygen, ns

from annotool.path_order import natural_order


def ordered(paths):
    return [paths[at] for at in natural_order(np.array(paths, dtype=object))]


def test_numbers_count_and_a_folder_stays_together():
    paths = ["a/IMG_2.jpg", "a/img_009.jpg", "a/IMG_10.jpg", "a b/1.jpg", "é\udce9.jpg"]
    assert ordered(paths[::-1]) == paths
    assert ordered([]) == []


@given(st.lists(st.text("aB0019", min_size=1, max_size=30)))
def test_the_order_is_natsorts(names):
    assert ordered(names) == sorted(names, key=natsort_keygen(alg=ns.IGNORECASE))
