"""Boxes in the loupe, and showing where a tag is seen."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from annotool.gui.widgets.boxes import box_area
from annotool.terms import Box, Verdict
from annotool.workspace.curating import locating, searching
from tests.gui.driving import click, focused, messages, press, verdict, write
from tests.gui.test_review import wait_for_page

CORNER = Box(0.1, 0.2, 0.4, 0.5)


@pytest.fixture
def view(window, qtbot):
    press("E")
    view = window.photos.loupe.view
    qtbot.waitUntil(lambda: not view.drawn.isEmpty())
    return view


@pytest.fixture
def seen_in_the_corner(monkeypatch):
    def where(workspace, suggestions, tag, photos):
        return [CORNER] * len(photos)

    monkeypatch.setattr(locating, "where", where)


def drag(view, box):
    area, left = box_area(box, view.drawn).toRect(), Qt.MouseButton.LeftButton
    QTest.mousePress(view, left, pos=area.bottomRight())
    QTest.mouseMove(view, area.topLeft())
    QTest.mouseRelease(view, left, pos=area.topLeft())


def brightness(view, x, y):
    point = box_area(Box(x, y, x, y), view.drawn).topLeft().toPoint()
    return view.grab().toImage().pixelColor(point).value()


def test_a_dragged_box_is_tagged_drawn_removed_and_brought_back(window, view):
    def boxes():
        return [each.box for each in window.collection.workspace.labels.boxes_on(0)]

    drag(view, CORNER)
    write("logo\r")
    assert verdict(window, 0, "logo") is Verdict.YES
    assert boxes() == [pytest.approx(CORNER, abs=0.01)]
    assert focused() is view
    assert not view.zoomed

    view.repaint()
    click(view, view.names[0][0].center())
    click(view.remove_button)
    assert (boxes(), verdict(window, 0, "logo")) == ([], Verdict.YES)
    press("Ctrl+Z")
    assert len(boxes()) == 1


def test_a_box_is_let_go_by_esc_or_a_click_and_a_plain_click_still_zooms(window, view):
    for let_go in (lambda: press("Esc"), lambda: click(view, QPoint(3, 3))):
        drag(view, Box(-0.01, 0.2, 0.4, 0.5))
        assert view.chosen[1].left == pytest.approx(0)
        let_go()
        assert (view.chosen, view.zoomed, focused()) == (None, False, view)
    click(view)
    assert view.zoomed


def test_enter_finds_more_or_says_what_that_needs(window, view, qtbot, monkeypatch):
    drag(view, CORNER)
    press("Return")
    qtbot.waitUntil(lambda: any("best" in message for message in messages(window)))
    asked = []
    monkeypatch.setattr(
        searching, "like_box", lambda _, *box: asked.append(box) or np.array([7, 3])
    )
    press("Return")
    qtbot.waitUntil(window.photos.grid.isVisible)
    assert asked == [(0, pytest.approx(CORNER, abs=0.01))]
    assert window.browsing.shown.tolist() == [7, 3]


def test_h_lights_the_place_in_the_loupe(window, view, qtbot, seen_in_the_corner):
    qtbot.waitUntil(lambda: view.pictures.settled)
    inside, outside = brightness(view, 0.25, 0.35), brightness(view, 0.8, 0.1)
    press("H")
    qtbot.waitUntil(lambda: brightness(view, 0.8, 0.1) < 0.7 * outside)
    assert brightness(view, 0.25, 0.35) == inside
    press("H")
    assert brightness(view, 0.8, 0.1) == outside


def test_h_crops_each_page_and_keeps_its_marks(window, qtbot, seen_in_the_corner):
    press("R")
    page = window.reviews.by_tag
    wall, first = page.wall, wait_for_page(qtbot, page).tolist()
    press("Space")
    whole, marks = wall.grab().toImage(), wall.marks
    press("H")
    qtbot.waitUntil(lambda: wall.grab().toImage() != whole)
    assert (wall.photos.tolist(), wall.marks) == (first, marks)
    press("H")
    assert wall.grab().toImage() == whole

    press("H", "Return")
    second = wait_for_page(qtbot, page).tolist()
    qtbot.waitUntil(lambda: [photo for photo, _ in wall.locator.boxes] == second)


def test_a_box_can_be_made_with_keys_alone(window, view):
    press("B", *["Left"] * 20, "Down", "Shift+Right", *["Shift+Up"] * 20)
    write("roof\r")
    (saved,) = window.collection.workspace.labels.boxes_on(0)
    assert saved.box == pytest.approx((0, 0.375, 0.325, 0.4))
    press("B")
    assert view.remove_button.isVisible()
