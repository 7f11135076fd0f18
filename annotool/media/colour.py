"""ICC profiles for pictures whose colour space is only named: in EXIF, or in HEIF's `colr` box."""

from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

from annotool.arrays import FloatArray

# By their numbers in ITU-T H.273: the x and y of red, green and blue. All have D65 as white.
_PRIMARIES = {
    1: ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
_D65 = (0.3127, 0.3290, 1.0)
_LINEAR, _PQ, _HLG = 8, 16, 18
_ADOBE_RGB, _UNCALIBRATED = 2, 0xFFFF
_KNEE = 0.5


def exif_profile(exif: Image.Exif) -> bytes | None:
    """Cameras mark Adobe RGB as uncalibrated, with the interoperability index R03."""
    with suppress(Exception):
        space = exif.get_ifd(IFD.Exif).get(Base.ColorSpace)
        if space == _ADOBE_RGB or (
            space == _UNCALIBRATED and exif.get_ifd(IFD.Interop)[Interop.InteropIndex] == "R03"
        ):
            return _adobe_rgb()
    return None


@cache
def coded_profile(primaries: int, transfer: int) -> bytes | None:
    """Return the profile for H.273's code points, or None where they are as good as sRGB."""
    primaries = primaries if primaries in _PRIMARIES else 1
    if primaries == 1 and transfer not in (_LINEAR, _PQ, _HLG):
        return None
    from imagecodecs import cms_profile

    curve = _light(np.linspace(0, 1, 1024), transfer).astype(np.float32)
    corners = [value for corner in _PRIMARIES[primaries] for value in (*corner, 1.0)]
    return cms_profile("rgb", whitepoint=_D65, primaries=corners, transferfunction=curve)


@cache
def _adobe_rgb() -> bytes:
    from imagecodecs import cms_profile

    return cms_profile("adobergb")


def _light(signal: FloatArray, transfer: int) -> FloatArray:
    """Return linear light from 0 to 1. HDR is scaled to its reference white, and rolls off."""
    if transfer == _LINEAR:
        return signal
    if transfer == _PQ:  # ITU-R BT.2100, table 4; white is 203 of 10,000 cd/m².
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = ratio ** (1 / 0.1593017578125) * 10_000 / 203
    elif transfer == _HLG:  # Table 5, with the system gamma of 1.2; white is 203 of 1,000 cd/m².
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2 * 1000 / 203
    else:
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh(light / (1 - _KNEE) - 1))
