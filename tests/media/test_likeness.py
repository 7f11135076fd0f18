import numpy as np
from PIL import Image, ImageDraw

from annotool.media.likeness import is_copy, is_edit
from tests.media.pictures import picture


def scanned_page(seed):
    random, page = np.random.default_rng(seed), Image.new("RGB", (850, 1100), (60, 50, 40))
    pen = ImageDraw.Draw(page)
    pen.rectangle((40, 50, 810, 1050), "white")
    for top in range(100, 1000, 28):
        line = "".join(random.choice(list("abcdefghimnopt   "), 75))
        pen.text((80, top), line, fill="black", font_size=18)
    return page.resize((256, 331))


def test_two_pages_from_one_scanner_are_two_pictures():
    first, second = scanned_page(0), scanned_page(1)
    assert not is_copy(first, second)
    assert not is_edit(first, second)
    assert is_edit(first, first.point(lambda level: 0.8 * level).rotate(180))


def test_blurs_that_agree_by_chance_are_two_pictures():
    assert not is_edit(picture(0, (240, 160)), picture(16, (240, 160)))
