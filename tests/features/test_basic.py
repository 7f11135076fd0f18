import numpy as np
import pytest
from PIL import Image

from annotool.features.basic import WIDTHS, describe, split_views
from tests.media.pictures import picture


def views(image):
    return {name: rows[0] for name, rows in split_views(describe([image])[None]).items()}


def stripes(light, dark=(0, 0, 0), upright=True):
    pixels = np.where((np.arange(96) // 4 % 2)[:, None, None], light, dark).repeat(96, axis=1)
    return Image.fromarray((pixels.swapaxes(0, 1) if upright else pixels).astype(np.uint8))


def distances(first, second):
    first, second = views(first), views(second)
    return {name: np.linalg.norm(first[name] - second[name]) for name in WIDTHS}


@pytest.mark.parametrize(
    "image", [Image.new("RGB", (1, 1)), Image.new("RGB", (900, 2), "white"), picture()]
)
def test_any_picture_gives_finite_views_of_the_stated_widths(image):
    described = views(image)
    assert {name: len(row) for name, row in described.items()} == WIDTHS
    assert all(np.isfinite(row).all() for row in described.values())


def test_colour_and_structure_are_told_apart_by_different_views():
    red, green_as_bright = (255, 0, 0), (0, 130, 0)
    recoloured = distances(stripes(red), stripes(green_as_bright))
    turned = distances(stripes(red), stripes(red, upright=False))
    for name in ("colour histogram", "colour moments"):
        assert recoloured[name] > 10 * turned[name]
    for name in ("edge directions", "texture", "layout"):
        assert turned[name] > 10 * recoloured[name]


def test_video_is_the_mean_of_its_frames():
    frames = [picture(0), picture(1)]
    expected = (describe(frames[:1]) + describe(frames[1:])) / 2
    np.testing.assert_allclose(describe(frames), expected, atol=1e-6)
