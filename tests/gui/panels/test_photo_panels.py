import numpy as np
import pytest
from PySide6.QtCore import Qt

from annotool.gui.panels.photo_graph import PhotoGraphPanel
from annotool.gui.panels.photo_map import MapPanel
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.inspecting.collection_map import Kind, thinned
from tests.gui.driving import click, press, write
from tests.gui.panels.pointing import click_cell, drag, point


def test_photo_graph_shows_the_row_of_s_and_each_view_and_can_be_walked(
    show, rest, collection, browsing
):
    browsing.select(5)
    panel, learned = show(PhotoGraphPanel), collection.suggestions.learned
    combined, *views = panel.photos.rows
    row = learned.model.graph_[[5]].toarray()[0]
    assert row[combined.photos[0]] == row.max() > 0
    assert combined.captions == [f"{weight:.2f}" for weight in row[combined.photos]]
    assert {view.name for view in views} == set(learned.views)
    for view in views:
        points = learned.model.geometry_.points.views[learned.views.index(view.name)]
        cosines = np.where(np.arange(len(points)) == 5, -1, points @ points[5])
        assert view.photos[0] == cosines.argmax()

    click_cell(panel.photos, 0, 1)
    press("Right", "Return")
    rest(panel)
    assert browsing.current == combined.photos[1]
    assert collection.workspace.name(browsing.current) in panel.caption.text()
    click_cell(panel.photos, 1, 0)
    press("Return")
    assert browsing.shown.tolist() == panel.photos.rows[1].photos.tolist()


def test_map_follows_a_tag_and_keeps_its_places_after_a_decision(show, rest, collection, tag):
    panel = show(MapPanel)
    panel.tags.setFocus()
    write("beach")
    press("Return")
    rest(panel)
    before, confidences = panel.view.map, collection.suggestions.by_tag[tag("beach")].confidences
    unknown = np.flatnonzero(collection.labels.column(tag("beach")) == Verdict.UNKNOWN)
    ranked = unknown[np.argsort(confidences[unknown])]
    assert (np.diff(before.kinds[ranked]) >= 0).all()
    assert before.kinds[ranked[0]] < before.kinds[ranked[-1]] < Kind.YES

    collection.write(tagging.decide, collection.workspace, ranked[-1], tag("beach"), Verdict.NO)
    rest(panel)
    assert panel.view.map.kinds[ranked[-1]] == Kind.NO
    assert np.array_equal(panel.view.map.places, before.places)


def test_lasso_selects_the_photos_inside_it_and_a_click_goes_to_one(show, rest, browsing):
    panel = show(MapPanel)
    view = panel.view
    pixels, middle, bottom = view.to_pixels(view.map.places), view.width() // 2, view.area.bottom()
    drag(view, [(1, 1), (middle, 1), (middle, bottom), (1, bottom)])
    rest(panel)
    inside = np.flatnonzero(pixels[:, 0] < middle)
    assert 0 < len(inside) < len(pixels)
    assert set(browsing.selected) == set(browsing.shown) == set(inside)

    rightmost = pixels[:, 0].argmax()
    click(view.viewport(), point(pixels[rightmost] + [1, 0]))
    assert np.linalg.norm(pixels[browsing.current] - pixels[rightmost]) < 2


def test_map_can_be_zoomed_moved_and_lassoed_with_keys(show, rest, browsing):
    panel = show(MapPanel)
    view = panel.view
    view.setFocus()
    target = view.to_pixels(view.map.places[7])
    across, down = np.rint((target - view.focus_point()) / 16).astype(int)
    press(*["Right" if across > 0 else "Left"] * abs(across))
    press(*["Down" if down > 0 else "Up"] * abs(down), "Return")
    rest(panel)
    assert 7 in browsing.selected
    assert (
        np.linalg.norm(view.to_pixels(view.map.places[browsing.selected]) - target, axis=1).max()
        < 40
    )

    press("+", "+")
    selected, before = browsing.selected, view.to_pixels([0, 0])
    shift = np.sign(before - [view.width() / 2, view.height() / 2]) * -10
    drag(view, [(50, 50), 50 + shift], Qt.KeyboardModifier.ShiftModifier)
    assert view.to_pixels([0, 0]) - before == pytest.approx(shift)
    assert browsing.selected is selected


def test_thinning_a_crowded_map_keeps_every_region_and_the_photos_drawn_last():
    places = np.random.default_rng(0).normal(0, 0.2, (50_000, 2))
    places[0] = 0.95, 0.95
    kept = thinned(places, [[-1, 1], [-1, 1]], 2.0, 1000)
    assert len(kept) < 1500
    assert {0, len(places) - 1} <= set(kept)
