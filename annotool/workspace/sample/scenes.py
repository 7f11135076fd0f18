"""The sample's landscapes, each drawn from a seed together with its true tags."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from PIL import Image

from annotool.arrays import FloatArray
from annotool.workspace.sample.canvas import Canvas, Colour, Point, colours, height_at, mix

Option = TypeVar("Option")

_SKIES = {
    "day": ("2477cf 6db6ee d8f0fb", "3f9fd8 93d5ec f4f6e4", "4a7fd6 9cc3f2 f3e9ee"),
    "sunset": ("43307a d9587b ffc36b", "7a2f66 f2703f ffdc86", "33407f e57f8a ffcf9a"),
    "night": ("050a24 14245c 35508f", "0b0826 261c5a 5b468f", "03121f 0b3050 24688a"),
}
_SHADES = {"day": ("ffffff", 0.0), "sunset": ("431c45", 0.55), "night": ("08102c", 0.74)}
_WHITE, _LAMP, _BARK, _PINE, _LEAF = colours("ffffff ffd98a 6b4a33 14503c 22834a")
_BRIGHT = colours("e8453c f7b32b ffffff f078a8 8a5fd3 ff8a3d")


def draw_scene(number: int) -> tuple[Image.Image, set[str]]:
    """Return the picture with this number, which is always the same, and what it shows."""
    # The two cycles have coprime lengths, so every place comes in every light, early on.
    scene = _Scene(number, ("day", "sunset", "day", "night", "day", "sunset", "day")[number % 7])
    scene.sky()
    _PLACES[number % len(_PLACES)](scene)
    return scene.canvas.picture(), scene.tags


class _Scene:
    def __init__(self, seed: int, light: str) -> None:
        self.random = np.random.default_rng(seed)
        self.canvas = Canvas(self.random)
        self.light = light
        self.tags = {light} - {"day"}
        self.horizon = self.between(0.56, 0.68)
        self.sun = (self.between(0.2, 0.8), self.between(0.12, 0.26) + 0.2 * (light == "sunset"))
        self.air = colours(self.pick(_SKIES[light]))

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def pick(self, options: Sequence[Option]) -> Option:
        return options[int(self.random.integers(len(options)))]

    def spots(self, count: int, top: float, bottom: float) -> list[Point]:
        """Return random places, from the farthest to the nearest."""
        rows = np.sort(self.random.uniform(top, bottom, count)).tolist()
        return list(zip(self.random.random(count).tolist(), rows, strict=True))

    def lit(self, colour: Colour, distance: float = 0) -> Colour:
        """Return a daylight colour as it looks at this hour, through this much haze."""
        shade, share = _SHADES[self.light]
        haze = mix(self.air[1], self.air[2], 0.55)
        return mix(mix(colour, colours(shade)[0], share), haze, distance)

    def sky(self) -> None:
        canvas = self.canvas
        canvas.band(0, self.horizon, self.air)
        canvas.band(self.horizon, 1, self.air[2:])
        if self.light == "night":
            for at in self.spots(130, 0, self.horizon):
                canvas.oval(at, self.between(0.001, 0.0035), (*_WHITE, int(self.between(90, 255))))
        low = self.light == "sunset"
        canvas.glow(self.sun, 0.5 if low else 0.22, _LAMP if low else _WHITE, 0.9 if low else 0.5)
        canvas.oval(self.sun, self.between(0.035, 0.05) + 0.03 * low, mix(_WHITE, _LAMP, 0.3))
        for x, y in self.spots(0 if self.light == "night" else self.pick(range(1, 5)), 0.1, 0.36):
            size, colour = self.between(0.02, 0.04), mix(self.air[1], _WHITE, 0.3 if low else 0.85)
            canvas.oval((x, y), size * 0.45, colour, 11 if low else 6.5)
            for shift, puff in ((-0.8, 0.65), (0, 1), (0.85, 0.6)):
                puff *= size * (0.45 if low else 1)
                canvas.oval((x + shift * size, y - puff * 0.7), puff, colour, 5 if low else 1.35)

    def hills(self, level: float, height: float, codes: str, distance: float) -> FloatArray:
        line = self.canvas.skyline(level, height, 0, self.pick((2, 3, 4)))
        self.canvas.land(line, [self.lit(colour, distance) for colour in colours(codes)])
        return line

    def peaks(self, level: float, codes: str, layers: int) -> None:
        self.tags.add("mountains")
        for layer in range(layers):
            base, distance = level + 0.11 * layer, 0.5 * (1 - layer / max(1, layers - 1.5))
            line = self.canvas.skyline(base, 0.36 - 0.05 * layer, 0.42, self.pick((4, 5, 7)))
            top, rock = colours(codes)
            summit = self.lit(top if layer == 0 else rock, max(0, distance - 0.3))
            foot = self.lit(rock, max(0, distance) + 0.25)
            self.canvas.land(line, [summit, self.lit(rock, max(0, distance)), foot, foot])

    def pine(self, at: Point, size: float, distance: float = 0, snowy: bool = False) -> None:
        colour = self.lit(mix(_PINE, _LEAF, self.between(0, 0.5)), distance)
        self.canvas.box(at, size * 0.05, size * 0.2, self.lit(_BARK, distance))
        for tier in range(4):
            base, reach = -0.12 - 0.19 * tier, 0.25 - 0.048 * tier
            tip = (0, base - 0.33)
            self.canvas.shape(at, size, [(-reach, base), (reach, base), tip], colour)
            side = self.lit(_WHITE) if snowy else mix(colour, self.air[2], 0.1)
            self.canvas.shape(at, size, [(-reach, base), (-reach / 4, base - 0.06), tip], side)

    def ripples(self) -> None:
        for x, y in self.spots(70, self.horizon + 0.01, 1):
            near = y - self.horizon
            self.canvas.oval((x, y), 0.001 + near * 0.006, (*self.air[2], 70), self.between(9, 25))
            if self.light != "day":
                glint = (self.sun[0] + (x - 0.5) * (0.04 + near * 0.4), y)
                self.canvas.oval(glint, 0.002 + near * 0.004, (*_LAMP, 150), self.between(5, 16))

    def water(self, codes: str) -> None:
        self.tags.add("sea")
        stops = [self.lit(colour, 0.25 * (self.light != "day")) for colour in colours(codes)]
        self.canvas.band(self.horizon, 1, stops)
        self.ripples()

    def boat(self, at: Point, size: float) -> None:
        self.tags.add("boats")
        sail, jib = (mix(c, self.lit(c), 0.5) for c in (_WHITE, self.pick(_BRIGHT)))
        self.canvas.oval(at, size * 0.025, (0, 20, 50, 70), 18)
        hull = [(-0.4, -0.11), (0.44, -0.12), (0.28, 0), (-0.32, 0)]
        self.canvas.shape(at, size, hull, self.lit(self.pick(colours("b8322f 1d2f55 7a4a2b"))))
        self.canvas.box(at, size * 0.014, size * 1.04, self.lit(_BARK))
        self.canvas.shape(at, size, [(-0.02, -1), (-0.02, -0.16), (-0.38, -0.16)], sail)
        self.canvas.shape(at, size, [(0.02, -0.88), (0.02, -0.16), (0.38, -0.16)], jib)

    def palm(self, at: Point, size: float) -> None:
        lean, steps = self.between(-0.3, 0.3), np.linspace(0, 1, 9).tolist()
        left = [(lean * t * t - 0.03 + 0.015 * t, -t) for t in steps]
        right = [(lean * t * t + 0.03 - 0.015 * t, -t) for t in reversed(steps)]
        self.canvas.shape(at, size, left + right, self.lit(_BARK))
        for angle in np.linspace(-0.25, math.pi + 0.25, 8).tolist():
            dx, dy = 0.42 * math.cos(angle), -0.42 * math.sin(angle)
            spine = [(lean + dx * t, -1 + dy * t + 0.2 * t * t) for t in steps]
            edge = [
                (x + 0.1 * dy * math.sin(math.pi * t), y + 0.07 * math.sin(math.pi * t))
                for t, (x, y) in zip(steps, spine, strict=True)
            ]
            colour = self.lit(mix(_LEAF, _PINE, self.between(0, 0.7)))
            self.canvas.shape(at, size, spine + edge[::-1], colour)


def _beach(scene: _Scene) -> None:
    scene.tags.add("beach")
    scene.horizon -= 0.08
    scene.water("1479b8 2cc4c9 9ff0dc 9ff0dc")
    shore = scene.canvas.skyline(scene.horizon + 0.26, 0.09, 0, 2)
    scene.canvas.land(shore - 0.014, [scene.lit(_WHITE, 0.2)])
    scene.canvas.land(shore, [scene.lit(colour) for colour in colours("e3c48c fbe7b9 f5d9a0")])
    for at in scene.spots(scene.pick((1, 2, 3)), 0.88, 0.99):
        scene.palm(at, scene.between(0.4, 0.62))


def _open_sea(scene: _Scene) -> None:
    scene.water(scene.pick(("3d93cf 14589c 0b3a73", "3aa5c4 12709c 0a4670")))
    for x, y in scene.spots(scene.pick((1, 2, 3, 4)), scene.horizon + 0.06, 0.93):
        scene.boat((0.12 + 0.76 * x, y), 0.1 + 1.1 * (y - scene.horizon))


def _mountains(scene: _Scene) -> None:
    scene.peaks(scene.horizon - 0.04, scene.pick(("ffffff 44597f", "f6efe9 5c5673")), 4)


def _lake(scene: _Scene) -> None:
    scene.tags.add("lake")
    scene.peaks(scene.horizon - 0.08, "ffffff 3f5f80", 2)
    for x, _ in scene.spots(60, 0, 1):
        scene.pine((x, scene.horizon + 0.01), scene.between(0.04, 0.07) + abs(x - 0.5) * 0.2, 0.1)
    scene.canvas.reflect(scene.horizon, scene.lit(colours("12708a")[0]))
    scene.ripples()
    if scene.between(0, 1) < 0.3:
        scene.boat((scene.between(0.2, 0.8), 0.9), 0.26)


def _forest(scene: _Scene) -> None:
    scene.tags.add("forest")
    for layer, distance in enumerate((0.6, 0.38, 0.16, 0)):
        line = scene.hills(scene.horizon + 0.13 * layer, 0.1, "2f7d4a 17563a", distance)
        for x, _ in scene.spots(46 - 11 * layer, 0, 1):
            size = scene.between(0.7, 1.2) * (0.13 + 0.1 * layer)
            scene.pine((x, height_at(line, x) + 0.03), size, distance)


def _city(scene: _Scene) -> None:
    scene.tags.add("city")
    ground = scene.between(0.78, 0.86)
    for distance, tallest in ((0.6, 0.56), (0.3, 0.46), (0, 0.32)):
        for x in (np.linspace(0, 1, 13) + scene.random.uniform(-0.03, 0.03, 13)).tolist():
            columns, floors = scene.pick((3, 4, 5)), int(scene.between(0.3, 1) * tallest / 0.03)
            wall = scene.lit(scene.pick(colours("4a5f80 6b7f99 37476b a0877d")), distance)
            scene.canvas.box((x, ground), columns * 0.021 + 0.014, floors * 0.03 + 0.02, wall)
            pane = mix(wall, _WHITE, 0.45) if scene.light == "day" else mix(_LAMP, wall, distance)
            lit = scene.random.random((floors, columns)) < 0.55
            for floor, column in np.argwhere(lit).tolist():
                at = (x + (column - (columns - 1) / 2) * 0.014, ground - 0.012 - floor * 0.03)
                scene.canvas.box(at, 0.01, 0.014, pane)
    scene.canvas.reflect(ground, scene.lit(colours("1d4f7c")[0]))


def _winter(scene: _Scene) -> None:
    scene.tags.add("snow")
    if scene.between(0, 1) < 0.5:
        scene.peaks(scene.horizon, "ffffff 9db4d6", 1)
    for layer in range(3):
        line = scene.canvas.skyline(scene.horizon + 0.04 + 0.13 * layer, 0.1, 0, 3)
        snow = [mix(colour, scene.lit(colour, 0.3), 0.55) for colour in colours("ffffff b4cdee")]
        scene.canvas.land(line, snow)
        for x, _ in scene.spots(7 - 2 * layer, 0, 1):
            size = scene.between(0.1, 0.16) * (1 + 0.8 * layer)
            scene.pine((x, height_at(line, x) + 0.04), size, 0.3 - 0.15 * layer, snowy=True)
    for at in scene.spots(160, 0, 1):
        scene.canvas.oval(at, scene.between(0.002, 0.006), (*_WHITE, 210))


def _desert(scene: _Scene) -> None:
    scene.tags.add("desert")
    for layer in range(4):
        sand = scene.pick(("f6c173 c9702f", "f2ac5c b85a2b"))
        scene.hills(scene.horizon + 0.11 * layer, 0.12, sand, 0.3 - 0.1 * layer)
    for x, y in scene.spots(scene.pick((1, 2, 3)), 0.84, 0.98):
        size, green = scene.between(0.18, 0.32), scene.lit(colours("3d7a4a")[0])
        for dx, foot, top in ((0, 0, 1), (-0.15, 0.35, 0.7), (0.15, 0.48, 0.82)):
            at = (x + dx * size, y - foot * size)
            scene.canvas.box(at, size * 0.12, (top - foot) * size, green)
            scene.canvas.oval((at[0], y - top * size), size * 0.06, green)
            scene.canvas.oval((x + dx * size * 0.55, at[1]), size * 0.055, green, 2.8 if dx else 1)


def _meadow(scene: _Scene) -> None:
    scene.tags.add("flowers")
    for layer in range(3):
        scene.hills(scene.horizon + 0.09 * layer, 0.11, "a5d65a 3f9440", 0.36 - 0.18 * layer)
    petals = [scene.pick(_BRIGHT) for _ in range(2)]
    for x, y in scene.spots(170, scene.horizon + 0.15, 1):
        size, petal = 0.055 * (y - scene.horizon), scene.pick(petals)
        scene.canvas.box((x, y + 3 * size), size / 5, 3 * size, scene.lit(_LEAF))
        for turn in np.linspace(0, 2 * math.pi, 5, endpoint=False).tolist():
            at = (x + 0.45 * size * math.cos(turn), y + 0.67 * size * math.sin(turn))
            scene.canvas.oval(at, size * 0.5, mix(petal, scene.lit(petal), 0.5))
        scene.canvas.oval((x, y), size * 0.35, _LAMP)


_PLACES: tuple[Callable[[_Scene], None], ...] = (
    _beach,
    _mountains,
    _meadow,
    _city,
    _forest,
    _open_sea,
    _desert,
    _lake,
    _winter,
)
