"""Names for the kinds of array that cross layers, and what they all need of arrays."""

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
