"""Brushes for the sample's scenes. Places run from 0 to 1; sizes are shares of the height."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from annotool.arrays import FloatArray

Colour: TypeAlias = tuple[int, ...]
Point: TypeAlias = tuple[float, float]

_WIDTH, _HEIGHT = 1200, 800
_ACROSS = np.linspace(0, 1, 129)


def colours(codes: str) -> list[Colour]:
    """Return the colours of a row of hexadecimal codes."""
    return [ImageColor.getrgb(f"#{code}") for code in codes.split()]


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """Return `first`, moved by `share` of the way to `second`."""
    return tuple(round(a + (b - a) * share) for a, b in zip(first, second, strict=True))


def _gradient(stops: Sequence[Colour], height: int) -> Image.Image:
    places = np.linspace(0, len(stops) - 1, height)
    column = [np.interp(places, range(len(stops)), values) for values in zip(*stops, strict=True)]
    strip = Image.fromarray(np.stack(column, axis=1)[:, None].astype(np.uint8))
    return strip.resize((_WIDTH, height), Image.Resampling.NEAREST)


class Canvas:
    """A picture drawn at twice its size, which smooths the edges."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._image = Image.new("RGB", (_WIDTH, _HEIGHT))
        self._pen = ImageDraw.Draw(self._image, "RGBA")

    def picture(self) -> Image.Image:
        return self._image.reduce(2)

    def band(self, top: float, bottom: float, stops: Sequence[Colour]) -> None:
        """Fill the whole width with a gradient from top to bottom."""
        start = int(top * _HEIGHT)
        self._image.paste(_gradient(stops, int(bottom * _HEIGHT) + 1 - start), (0, start))

    def skyline(self, level: float, height: float, roughness: float, bends: int) -> FloatArray:
        """Return a random line across the picture, between `level` and `height` above it."""
        line = np.zeros(len(_ACROSS))
        if roughness:
            for octave in range(5):
                knots = self._random.random(bends * 2**octave + 1)
                line += roughness**octave * np.interp(_ACROSS, np.linspace(0, 1, len(knots)), knots)
        else:
            for wave in (1, 1.7):
                line += np.sin(_ACROSS * bends * wave * 2 + self._random.uniform(0, 7)) / wave**2
        return np.asarray(level - height * (line - line.min()) / np.ptp(line))

    def land(self, line: FloatArray, stops: Sequence[Colour]) -> None:
        """Fill what lies under a skyline with a gradient."""
        top = int(line.min() * _HEIGHT)
        height = max(1, _HEIGHT + 1 - top)
        mask = Image.new("L", (_WIDTH, height))
        edge = zip((_ACROSS * _WIDTH).tolist(), (line * _HEIGHT - top).tolist(), strict=True)
        ImageDraw.Draw(mask).polygon([*edge, (_WIDTH, _HEIGHT), (0, _HEIGHT)], 255)
        self._image.paste(_gradient(stops, height), (0, top), mask)

    def shape(self, at: Point, size: float, points: Iterable[Point], colour: Colour) -> None:
        """Fill a polygon whose points are measured from `at`, in units of `size`."""
        x, y, scale = at[0] * _WIDTH, at[1] * _HEIGHT, size * _HEIGHT
        self._pen.polygon([(x + dx * scale, y + dy * scale) for dx, dy in points], colour)

    def box(self, at: Point, width: float, height: float, colour: Colour) -> None:
        """Fill a rectangle that stands with its middle on `at`."""
        corners = [(-width / 2, 0), (width / 2, 0), (width / 2, -height), (-width / 2, -height)]
        self.shape(at, 1, corners, colour)

    def oval(self, at: Point, radius: float, colour: Colour, stretch: float = 1) -> None:
        x, y, down = at[0] * _WIDTH, at[1] * _HEIGHT, radius * _HEIGHT
        self._pen.ellipse((x - down * stretch, y - down, x + down * stretch, y + down), colour)

    def glow(self, at: Point, radius: float, colour: Colour, strength: float) -> None:
        reach = int(radius * _HEIGHT)
        axis = np.linspace(-1, 1, 48)
        fade = (1 - np.hypot(axis, axis[:, None])).clip(0) ** 2 * strength * 255
        mask = Image.fromarray(fade.astype(np.uint8)).resize(
            (2 * reach, 2 * reach), Image.Resampling.BILINEAR
        )
        self._image.paste(colour, (int(at[0] * _WIDTH) - reach, int(at[1] * _HEIGHT) - reach), mask)

    def reflect(self, level: float, tint: Colour) -> None:
        """Fill what lies under `level` with a soft mirror image of what stands above it."""
        top = int(level * _HEIGHT)
        mirror = self._image.crop((0, 0, _WIDTH, top)).reduce(6)
        mirror = mirror.transpose(Image.Transpose.FLIP_TOP_BOTTOM).filter(ImageFilter.BoxBlur(1))
        mirror = Image.blend(mirror, Image.new("RGB", mirror.size, tint), 0.4)
        size = (_WIDTH, _HEIGHT - top)
        self._image.paste(mirror.resize(size, Image.Resampling.BILINEAR), (0, top))


def height_at(line: FloatArray, x: float) -> float:
    """Return where a skyline passes `x`."""
    return float(np.interp(x, _ACROSS, line))
