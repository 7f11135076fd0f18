"""Telling from two thumbnails whether they show one picture.

Both measures compare detail, the grey picture less its blur, since unrelated photos often agree
in the broad shapes of sky and ground. `tests/benchmarks/likeness.py` measures the thresholds.
"""

import numpy as np
import scipy  # It loads a subpackage on first use, and most scans compare no pictures.
from PIL import Image

from annotool.arrays import FloatArray

_SIDE = 64
_BLOCK = 4
_COPY_BLOCK_DIFFERENCE = 10
"""In levels of 255. Frames of a burst agree on the whole, but differ in some block."""
_COPY_DETAIL_DIFFERENCE = 0.2
_COMPRESSION_NOISE = 4
_EDIT_CORRELATIONS = ((0.82, 0.0), (0.62, 0.96))
"""Of detail and of grey levels; either pair is enough. Unrelated photos stay under 0.6 in detail,
but blurs with hardly any have come to 0.78."""
_TILE, _SLACK = 32, 6
_TILE_CORRELATION = 0.8
_CROPS = 0.95 ** np.arange(15)
_TILTS = (-4, -2, 2, 4)


def is_copy(one: Image.Image, other: Image.Image) -> bool:
    """Tell whether the two differ in size and compression alone."""
    small = [
        p.convert("YCbCr").resize((_SIDE,) * 2, Image.Resampling.BICUBIC) for p in (one, other)
    ]
    blocks = [np.asarray(picture.reduce(_BLOCK), np.float32) for picture in small]
    details = [_detail(picture.getchannel("Y"), _COMPRESSION_NOISE) for picture in small]
    return bool(
        np.abs(blocks[0] - blocks[1]).max() <= _COPY_BLOCK_DIFFERENCE
        and np.std(details[0] - details[1]) <= _COPY_DETAIL_DIFFERENCE
    )


def is_edit(one: Image.Image, other: Image.Image) -> bool:
    """Tell whether one is the other after toning, turning, mirroring or cropping to half."""
    one, other = one.convert("L"), other.convert("L")
    turns = [other, *(other.transpose(turn) for turn in Image.Transpose)]
    tilts = [other.rotate(angle, Image.Resampling.BILINEAR) for angle in _TILTS]
    return (
        any(_is_part(turned, one, _CROPS[:1]) for turned in turns)
        or _is_part(other, one, _CROPS)
        or _is_part(one, other, _CROPS)
        or any(_is_part(_middle(tilted), one, _CROPS[1:6]) for tilted in tilts)
    )


def _middle(picture: Image.Image) -> Image.Image:
    margin = min(picture.size) // 16
    return picture.crop((margin, margin, picture.width - margin, picture.height - margin))


def _is_part(part: Image.Image, whole: Image.Image, shares: FloatArray) -> bool:
    """Look for `part` in `whole`, at these shares of the largest size at which it fits."""
    scale = 1.5 * _SIDE / max(whole.size)
    largest = scale * min(whole.width / part.width, whole.height / part.height)
    ground = _scaled(whole, scale)
    detail = _detail(ground)
    for share in shares:
        small = _scaled(part, largest * share)
        small = small.crop((0, 0, min(small.width, ground.width), min(small.height, ground.height)))
        correlations = _correlations(detail, _detail(small))
        top, left = divmod(int(correlations.argmax()), correlations.shape[1])
        place = ground.crop((left, top, left + small.width, top + small.height))
        found = correlations.max(), _grey_correlation(place, small)
        if np.greater_equal(found, _EDIT_CORRELATIONS).all(axis=1).any():
            box = np.array([left, top, left + small.width, top + small.height]) / scale
            if _agree_closely(whole.crop(box.tolist()), part):
                return True
    return False


def _agree_closely(one: Image.Image, other: Image.Image) -> bool:
    """Compare fine detail tile by tile, as scans of different pages agree in frame and lines."""
    size = min(one.size, other.size)
    ground, part = (
        _bandpass(picture.resize(size, Image.Resampling.BICUBIC), 0.6, 1.6)
        for picture in (one, other)
    )
    ground, matches = np.pad(ground, _SLACK), []
    for top in range(0, size[1] - _TILE + 1, _TILE):
        for left in range(0, size[0] - _TILE + 1, _TILE):
            tile = part[top : top + _TILE, left : left + _TILE]
            if tile.std() > _COMPRESSION_NOISE:
                around = ground[top : top + _TILE + 2 * _SLACK, left : left + _TILE + 2 * _SLACK]
                matches.append(_correlations(around, tile).max())
    return not matches or bool(np.median(matches) >= _TILE_CORRELATION)


def _grey_correlation(one: Image.Image, other: Image.Image) -> float:
    x, y = (levels - levels.mean() for levels in map(np.asarray, (one, other)))
    return float(np.sum(x * y) / np.sqrt(np.sum(x**2) * np.sum(y**2) + 1))


def _scaled(picture: Image.Image, scale: float) -> Image.Image:
    width, height = (max(1, round(side * scale)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BOX)


def _bandpass(picture: Image.Image, fine: float, coarse: float) -> FloatArray:
    grey = np.asarray(picture, np.float32)
    blurred = [scipy.ndimage.gaussian_filter(grey, sigma) for sigma in (fine, coarse)]
    return np.asarray(blurred[0] - blurred[1])


def _detail(picture: Image.Image, noise: float = 1) -> FloatArray:
    """Return the difference of Gaussians, levelled so that no single edge outweighs the rest."""
    detail = _bandpass(picture, 0.8, 2.5)
    return np.asarray(detail / np.sqrt(scipy.ndimage.gaussian_filter(detail**2, 3) + noise**2))


def _correlations(ground: FloatArray, part: FloatArray) -> FloatArray:
    """Return the normalised cross-correlation at each place where `part` fits."""
    rows, columns = np.subtract(ground.shape, part.shape) + 1

    def slide(image: FloatArray, kernel: FloatArray) -> FloatArray:
        product = scipy.fft.rfft2(image) * scipy.fft.rfft2(kernel, image.shape).conj()
        return np.asarray(scipy.fft.irfft2(product, image.shape)[:rows, :columns])

    energy = slide(ground**2, np.ones_like(part)).clip(0) * np.sum(part**2)
    return np.asarray(slide(ground, part) / np.sqrt(energy + 1e-3))
