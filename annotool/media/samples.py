"""From the samples of a master file, of any depth and colour space, to an 8-bit picture."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Samples: TypeAlias = NDArray[Any]
Mode: TypeAlias = Literal["L", "RGB", "CMYK", "LAB"]

_SAMPLES_PER_STRIP = 1 << 22


def eight_bit(samples: Samples, bits: float | None = None) -> Samples:
    """Scale the whole range of an integer of `bits`, or a float's 0 to 1, to 0 to 255.

    Measurements are scaled by their extremes: floats that are mostly outside that range, and signed
    or 32-bit integers that use little of theirs.
    """
    if samples.dtype.kind == "f":
        low, high = _range_of(samples)
    else:
        bits = bits or (1 if samples.dtype == bool else 8 * samples.itemsize)
        if samples.dtype == np.uint8 and bits == 8:
            return samples
        low = -(2.0 ** (bits - 1)) if samples.dtype.kind == "i" else 0.0
        high = low + 2.0**bits - 1
        if (bits > 16 or low) and 1 < max(float(samples.max()), -float(samples.min())) < high / 4:
            low, high = min(float(samples.min()), 0), max(float(samples.max()), 1)
    scaled = np.empty(samples.shape, np.uint8)
    step = max(1, _SAMPLES_PER_STRIP * len(samples) // samples.size)
    for top in range(0, len(samples), step):
        strip = (samples[top : top + step].astype(np.float32) - low) * (255 / (high - low))
        scaled[top : top + step] = np.nan_to_num(strip, copy=False).clip(0, 255).round()
    return scaled


def picture_of(bands: Samples, mode: Mode, alpha: Samples | None = None) -> Image.Image:
    """Join 8-bit bands, of shape (height, width, bands). Lab's a and b have their zero at 128."""
    count = Image.getmodebands(mode)
    image = Image.merge(mode, [Image.fromarray(bands[..., band]) for band in range(count)])
    if alpha is not None:
        image = image if mode in ("L", "RGB") else image.convert("RGB")
        image.putalpha(Image.fromarray(alpha))
    return image


def _range_of(samples: Samples) -> tuple[float, float]:
    finite = np.isfinite(samples)
    outside = np.count_nonzero(finite & ((samples < 0) | (samples > 1.001)))
    if 2 * outside <= np.count_nonzero(finite):
        return 0.0, 1.0
    low, high = samples.min(where=finite, initial=0), samples.max(where=finite, initial=0)
    return float(low), float(high)
