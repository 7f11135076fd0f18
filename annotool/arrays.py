"""Names for the kinds of array that cross layers."""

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
