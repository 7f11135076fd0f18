import csv
import io

import numpy as np
import pytest
from PIL import Image

from annotool import open_collection
from annotool.gui.state.commands import Command
from tests.gui.driving import press, write

COLOURS = {"red": (200, 30, 30), "green": (30, 160, 60), "blue": (30, 60, 200)}


@pytest.fixture
def untagged(tmp_path):
    random = np.random.default_rng(0)
    (folder := tmp_path / "untagged").mkdir()
    for name, colour in COLOURS.items():
        pattern = np.kron(random.normal(colour, 40, (6, 8, 3)), np.ones((8, 8, 1)))
        for number in range(8):
            pixels = random.normal(pattern, 3).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / f"{name} {number}.png")
    return folder


def colours_of(files):
    return {file.split()[0] for file in files}


def test_discover_writes_clusters_until_a_tag_covers_them(annotool, untagged):
    annotool("index", untagged)
    header, *rows = csv.reader(io.StringIO(annotool("discover", untagged).stdout))
    with open_collection(untagged) as collection:
        found = collection.discover()
        assert header == ["tag", "file"]
        assert rows == [[tag, file] for tag, files in found.items() for file in files]
        assert list(found) == ["theme 1", "theme 2", "theme 3"]
        assert [len(colours_of(files)) for files in found.values()] == [1, 1, 1]

        collection.add_tags("warm", [f"red {number}.png" for number in range(8)])
        left = [file for files in collection.discover().values() for file in files]
        assert colours_of(left) == {"green", "blue"}


def test_untagged_folder_opens_on_themes_which_become_tags(qtbot, settle, open_folder, untagged):
    window = open_folder(untagged, on_overview=True)
    collection, cards = window.collection, window.overview.page.cards
    assert window.navigation.page is Command.OVERVIEW
    qtbot.waitUntil(lambda: sum(len(theme.photos) for theme in cards.themes) == 24)
    dismissed, chosen, kept = (set(theme.photos) for theme in cards.themes)

    press("X")
    press("F2")
    qtbot.waitUntil(lambda: not window.isActiveWindow())
    write("swatch")
    press("Return")
    window.activateWindow()
    qtbot.waitUntil(cards.hasFocus)
    assert not collection.labels.vocabulary
    press("Return")
    wall = window.reviews.by_tag.wall
    qtbot.waitUntil(lambda: wall.is_seen and set(wall.photos) == chosen)
    press("Shift+P")
    press("Return")
    settle(collection)
    assert collection.labels.yes_counts[collection.labels.vocabulary.find(("swatch",))] == 8

    press("Esc")
    settle(collection)
    assert window.navigation.page is Command.OVERVIEW
    assert [set(theme.photos) for theme in cards.themes] == [kept]
    assert dismissed != kept


def test_tagged_collection_opens_on_its_photos(open_folder, folder):
    assert open_folder(folder, on_overview=True).navigation.page is Command.GRID
