import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from annotool.gui.widgets.grid import ThumbnailGrid
from annotool.gui.widgets.theme import theme


def shown_grid(qtbot, collection, photos):
    grid = ThumbnailGrid(collection, "Photos")
    qtbot.addWidget(grid)
    grid.set_photos(photos)
    grid.resize(720, 400)
    grid.show()
    return grid


def test_thumbnails_replace_their_placeholders(qtbot, collection):
    grid = shown_grid(qtbot, collection, np.arange(8))
    middle = grid.cell_area(0).center()
    assert grid.grab().toImage().pixelColor(middle) == QColor(theme().colours.hover)
    qtbot.waitUntil(lambda: grid.thumbnails.settled)
    assert grid.grab().toImage().pixelColor(middle) != QColor(theme().colours.hover)


def test_the_end_of_a_quarter_million_photos_can_be_clicked(qtbot, collection):
    grid = shown_grid(qtbot, collection, np.arange(250_000) % 64)
    grid.set_cursor(249_999)
    assert 249_999 in grid.visible
    assert len(grid.visible) <= 20
    with qtbot.waitSignal(grid.clicked) as click:
        point = grid.cell_area(249_999).center()
        qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert click.args[0] == 249_999
