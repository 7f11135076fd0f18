"""Sorting paths as people count: `IMG_2` before `IMG_10`."""

import numpy as np
from numpy.typing import NDArray

from annotool.arrays import IntArray


def natural_order(paths: NDArray[np.object_]) -> IntArray:
    """Return the positions of paths in order, folder by folder and without regard to case.

    Each number loses its leading zeros and gains its length as a first digit. This is done on all
    paths at once: natsort takes four times as long, all of it in Python, and the window waits.
    """
    text = "\0".join(paths.tolist()).casefold().replace("/", "\1")
    codes = np.frombuffer(f"\0{text}\0".encode(errors="surrogatepass"), np.uint8)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    starts, ends = (np.flatnonzero(np.diff(is_digit)) + 1).reshape(-1, 2).T
    nonzero = np.flatnonzero(codes != ord("0"))
    firsts = nonzero[np.searchsorted(nonzero, starts)]
    zeros = np.zeros(len(codes), np.int8)
    zeros[starts] = 1
    zeros[firsts] -= 1
    kept = zeros.cumsum(dtype=np.int8) == 0
    places = starts - (np.cumsum(firsts - starts) - (firsts - starts))
    # The mark sorts where digits do, and the length is never taken for the end of a path.
    marks = np.column_stack(np.broadcast_arrays(ord("0"), np.minimum(ends - firsts, 250) + 2))
    keys = np.insert(codes[kept], places.repeat(2), marks.ravel()).tobytes().split(b"\0")
    return np.argsort(np.array(keys[1 : len(paths) + 1], dtype=object), kind="stable")
