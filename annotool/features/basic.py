"""Five classic descriptors, which need no download: the views that every photo has."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.arrays import FloatArray, IntArray, Pixels
from annotool.features.cache import FeatureCache

KIND = "basic descriptors 1"
"""Change this whenever `describe` would give other numbers."""

WIDTHS = {
    "colour histogram": 116,
    "colour moments": 81,
    "edge directions": 112,
    "texture": 133,
    "layout": 162,
}

_SIDE = 96
_HUES = 12
_DIRECTIONS = 8
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def basic_cache(cache: Path) -> FeatureCache:
    """Return the store of `describe`'s rows under a collection's cache folder."""
    return FeatureCache(cache, KIND, sum(WIDTHS.values()))


def split_views(rows: FloatArray) -> dict[str, FloatArray]:
    """Return each descriptor's columns of `rows` (photos, all numbers), without copying."""
    ends = list(accumulate(WIDTHS.values()))
    return dict(zip(WIDTHS, np.split(rows, ends[:-1], axis=1), strict=True))


def describe(frames: Sequence[Image.Image]) -> FloatArray:
    """Return all the descriptors of a photo in one float32 row; for a video, its frames' mean."""
    return np.asarray(np.mean([_describe(frame) for frame in frames], axis=0), np.float32)


def _describe(picture: Image.Image) -> FloatArray:
    square = picture.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    small, grey = square.reduce(2), square.convert("L")
    scales = [np.asarray(grey.reduce(factor), np.float32) for factor in (1, 2, 4)]
    return np.concatenate(
        [
            _colour_histogram(np.asarray(small.convert("HSV"))),
            _colour_moments(np.asarray(small.convert("YCbCr"))),
            _edge_directions(scales[:2]),
            _texture(scales),
            _layout(scales[1]),
        ]
    )


def _root_shares(bins: IntArray, count: int) -> FloatArray:
    """Return the roots of a histogram, between which Euclidean distance is Hellinger's."""
    return np.sqrt(np.bincount(bins.ravel(), minlength=count) / bins.size)


def _colour_histogram(hsv: Pixels) -> FloatArray:
    """12 hues × 3 saturations × 3 values, and 8 greys for the pixels whose hue means nothing."""
    hue, saturation, value = hsv.astype(np.int32).transpose(2, 0, 1)
    hue = (hue * _HUES + 128) // 256 % _HUES
    colours = (hue * 3 + (saturation > 80) + (saturation > 160)) * 3 + (value > 100) + (value > 180)
    greys = _HUES * 9 + value // 32
    return _root_shares(np.where((saturation < 28) | (value < 36), greys, colours), _HUES * 9 + 8)


def _cells(planes: FloatArray) -> FloatArray:
    """Cut planes (k, side, side) into a 3 × 3 grid, giving (k, 9, pixels)."""
    count, side = len(planes), planes.shape[1] // 3
    return planes.reshape(count, 3, side, 3, side).swapaxes(2, 3).reshape(count, 9, -1)


def _colour_moments(ycc: Pixels) -> FloatArray:
    """Mean, spread and skew of brightness and two chroma channels, in each cell of the grid."""
    cells = _cells(ycc.transpose(2, 0, 1).astype(np.float32) / 128 - 1)
    cells[1:] *= 4
    mean = cells.mean(axis=2)
    offsets = cells - mean[..., None]
    squares = offsets * offsets
    skew = np.cbrt((squares * offsets).mean(axis=2))
    return np.concatenate([np.tanh(mean), 2 * np.sqrt(squares.mean(axis=2)), skew], axis=None)


def _edge_directions(scales: Sequence[FloatArray]) -> FloatArray:
    """At two scales: directions by edge strength, and by top, middle and bottom of the picture."""
    parts = []
    for grey in scales:
        down, across = grey[2:, 1:-1] - grey[:-2, 1:-1], grey[1:-1, 2:] - grey[1:-1, :-2]
        strength = np.sqrt(down * down + across * across)
        turns = np.arctan2(down, across) * (_DIRECTIONS / np.pi) + (_DIRECTIONS + 0.5)
        direction = turns.astype(np.intp) % _DIRECTIONS
        level = sum(strength > step for step in (4, 12, 32))
        band = np.arange(len(strength))[:, None] * 3 // len(strength)
        by_band = np.bincount((band * _DIRECTIONS + direction).ravel(), strength.ravel())
        by_band = np.pad(by_band, (0, 3 * _DIRECTIONS - len(by_band)))
        parts.append(_root_shares(level * _DIRECTIONS + direction, 4 * _DIRECTIONS))
        parts.append(np.sqrt(by_band / (by_band.sum() + 1)))
    return np.concatenate(parts)


@cache
def _pattern_bins() -> tuple[IntArray, IntArray]:
    """Map 8-bit patterns to the 58 uniform ones and a rest; and the same ignoring rotation."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes << 1 | codes >> 7)) <= 2
    return (
        np.where(uniform, np.cumsum(uniform) - 1, 58),
        np.where(uniform, np.bitwise_count(codes), 9),
    )


def _patterns(grey: FloatArray, margin: float) -> Pixels:
    """Return for each pixel which of its 8 neighbours are brighter by more than `margin`."""
    side, limit = len(grey) - 2, grey[1:-1, 1:-1] + margin
    codes = np.zeros((side, side), np.uint8)
    for bit, (row, column) in enumerate(_RING):
        codes |= (grey[row : row + side, column : column + side] > limit).view(np.uint8) << bit
    return codes


def _texture(scales: Sequence[FloatArray]) -> FloatArray:
    """Local binary patterns (Ojala et al., 2002) at three scales and several contrasts."""
    oriented, unoriented = _pattern_bins()
    parts = [_root_shares(oriented[_patterns(scales[0], 2)], 59)]
    for grey, margin in zip(
        [*scales, *scales, scales[0]], (8, 3, 3, -8, -12, -12, 24), strict=True
    ):
        parts.append(_root_shares(unoriented[_patterns(grey, margin)], 10))
    return np.concatenate([*parts, _root_shares(scales[0].astype(np.intp) // 64, 4)])


@cache
def _gabor_bank(side: int) -> FloatArray:
    """Frequency responses of 3 scales × 6 directions, shape (18, side, side)."""
    down, across = np.meshgrid(np.fft.fftfreq(side), np.fft.fftfreq(side), indexing="ij")
    radius, angle = np.hypot(down, across) + 1e-9, np.arctan2(down, across)
    bank = [
        np.exp(-2 * np.log2(radius / centre) ** 2)
        * np.exp(-6 * ((angle - step * np.pi / 6 + np.pi) % (2 * np.pi) - np.pi) ** 2)
        for centre in (0.32, 0.16, 0.08)
        for step in range(6)
    ]
    return np.array(bank, np.float32)


def _layout(grey: FloatArray) -> FloatArray:
    """GIST (Oliva and Torralba, 2001): Gabor energy in each cell of the grid."""
    # Mirrored borders keep the transform from seeing an edge between opposite sides.
    padded = np.pad(np.sqrt(grey), 6, mode="reflect")
    responses = np.fft.ifft2(np.fft.fft2(padded) * _gabor_bank(len(padded)))
    energy = _cells(np.abs(responses[:, 6:-6, 6:-6])).mean(axis=2).ravel()
    return np.asarray(np.sqrt(energy / (energy.mean() + 0.02)) / 4)
