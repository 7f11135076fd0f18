"""Names for the kinds of array that cross layers, and what they all need of arrays."""

import ctypes
import mmap
import sys
from tokenize import TokenError
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8]

LOADING_ERRORS = (OSError, ValueError, LookupError, TypeError, EOFError, SyntaxError, TokenError)
"""What reading a missing or damaged `.npy` file can raise."""


def distinct(*ids: IntArray) -> IntArray:
    """Return the ids in any of these, ascending. `np.unique` hashes, which is far slower."""
    ordered = np.sort(np.concatenate(ids))
    return np.compress(np.diff(ordered, prepend=ordered[:1] - 1) != 0, ordered)


def page_out(array: NDArray[Any]) -> None:
    """Give back the memory that reading a mapped array took. It can still be read.

    Any other array is left alone. Windows has no such call, and trims idle pages by itself.
    """
    owner: Any = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if sys.platform != "win32" and isinstance(owner.base, mmap.mmap) and not owner.flags.writeable:
        owner.base.madvise(mmap.MADV_DONTNEED)


def trim_heap() -> None:
    """Give back the memory of freed arrays, which glibc keeps for those below 32 MB."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
