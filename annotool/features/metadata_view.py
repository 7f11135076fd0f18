"""The view of when and where a photo was taken, and which folder it was put in.

Times and places become waves of many lengths. Two photos differ in the waves that are shorter
than the gap between them, so their squared distance grows with its logarithm: a minute, an
afternoon, a holiday and a decade are all told apart, as are a street, a town and a country.
What a photo lacks is zero, which is equally far from every time or place.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import xxhash

from annotool.arrays import FloatArray

VIEW = "time, place and folder"

_DAY = 86_400.0
_YEAR = 365.2425 * _DAY
_EARTH_RADIUS = 6_371_000.0
_WAVES = 24
# The last two repeat on purpose: they are the time of day and the season.
_PERIODS = np.append(np.geomspace(600, 100 * _YEAR, _WAVES - 2), [_DAY, _YEAR])
_WAVELENGTHS = np.geomspace(500, 5 * _EARTH_RADIUS, _WAVES)
_FOLDER_WIDTH = 32


def describe_metadata(
    taken: FloatArray, latitudes: FloatArray, longitudes: FloatArray, folders: Sequence[str]
) -> FloatArray:
    """Return float32 rows, shape (photos, 128), from seconds, degrees and `a/b` folder paths."""
    latitude, longitude = np.radians(latitudes), np.radians(longitudes)
    places = _EARTH_RADIUS * _on_sphere(np.sin(latitude), longitude)
    # Irrational steps turn each wave well away from those of similar length.
    steps = np.arange(_WAVES)
    directions = _on_sphere(2 * (steps * 0.7548776662 % 1) - 1, 2 * np.pi * steps * 0.5698402910)
    numbers = {folder: number for number, folder in enumerate(dict.fromkeys(folders))}
    codes = np.reshape([_folder_code(folder) for folder in numbers], (-1, _FOLDER_WIDTH))
    return np.hstack(
        [
            _waves(taken[:, None] / _PERIODS),
            _waves(places @ directions.T / _WAVELENGTHS),
            codes[list(map(numbers.__getitem__, folders))],
        ],
        dtype=np.float32,
    )


def _on_sphere(heights: FloatArray, angles: FloatArray) -> FloatArray:
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


def _waves(turns: FloatArray) -> FloatArray:
    """Return rows of length one, or zero where the turns are NaN."""
    angles = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
    waves: FloatArray = np.hstack([np.cos(angles), np.sin(angles)]) / _WAVES**0.5
    return np.nan_to_num(waves)


@lru_cache(maxsize=1 << 15)
def _folder_code(folder: str) -> FloatArray:
    """Return a direction made of one random code for each level, so that kin folders are near."""
    parts = folder.split("/")
    levels = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    digests = b"".join(xxhash.xxh32_digest(ascii(level).encode()) for level in levels)
    signs = 2.0 * np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(levels), -1) - 1
    code: FloatArray = signs.sum(axis=0) / np.sqrt(signs.size)
    return code
