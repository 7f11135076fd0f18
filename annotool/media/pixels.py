"""From whatever a decoder gives to an upright 8-bit sRGB picture."""

import io
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from annotool.media.formats import Unreadable
from annotool.media.samples import eight_bit

MAX_PIXELS = 300_000_000
MAX_BASELINE_JPEG_PIXELS = 1_000_000_000
"""Higher, because these decode straight to a reduced size."""

_LONGEST_SIDE = 16_384
_STRIP_ROWS = 32
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def check_size(size: tuple[int, int], limit: int = MAX_PIXELS) -> None:
    """Refuse a picture that is too large, before any memory is spent on it."""
    if size[0] * size[1] > limit:
        raise Unreadable(
            f"at {size[0]} × {size[1]} pixels it is over the limit of {limit // 10**6} megapixels"
        )


def reduced_size(size: tuple[int, int], side: int) -> tuple[int, int]:
    """Return the size whose short side is `side`, or `size` itself if that is smaller."""
    scale = min(1, side / min(size), _LONGEST_SIDE / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation >= 5 else size


def finish(image: Image.Image, size: tuple[int, int], orientation: int) -> Image.Image:
    """Return a decoded image at `size`, in sRGB over white, and then turned upright."""
    profile = image.info.get("icc_profile")
    image = _roughly_reduced(image, size).resize(size, Image.Resampling.BICUBIC)
    alpha = image.getchannel("A") if image.mode in ("RGBA", "LA") else None
    if alpha:
        image = image.convert(image.mode[:-1])
    if isinstance(profile, bytes) and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", size, "white"), alpha)
    image.info = {}
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def _roughly_reduced(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Average blocks of pixels down to about three times `size`.

    Strip by strip, since converting a panorama's mode all at once would double its memory.
    """
    factor = min(image.width // size[0], image.height // size[1]) // 3
    if factor < 2 or image.mode == "F":  # Floats are scaled as a whole.
        return _eight_bit(image)
    step, width, height = factor * _STRIP_ROWS, image.width, image.height
    strips = [
        _eight_bit(image.crop((0, top, width, min(top + step, height)))).reduce(factor)
        for top in range(0, height, step)
    ]
    reduced = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for number, strip in enumerate(strips):
        reduced.paste(strip, (0, number * _STRIP_ROWS))
    return reduced


def _eight_bit(image: Image.Image) -> Image.Image:
    """Return the image in a mode that can be resampled: L, RGB, CMYK, LA or RGBA."""
    if image.mode.startswith(("I;16", "F")):
        return Image.fromarray(eight_bit(np.asarray(image)))
    if image.mode in ("L", "RGB", "CMYK", "LA", "RGBA") and "transparency" not in image.info:
        return image
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image.convert("L" if image.mode == "1" else "RGB")


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return None for sRGB itself, and for a profile that is damaged or does not fit the mode."""
    with suppress(OSError, ValueError, ImageCms.PyCMSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None
