"""Acting on what the panels show."""

import numpy as np
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from annotool.gui.panels.concepts import ConceptsPanel
from annotool.gui.panels.tidy import TidyPanel
from annotool.gui.panels.weights import WeightsPanel
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from tests.gui.driving import click, press
from tests.gui.panels.pointing import cells, click_cell, point


def choose(menu, text):
    (action,) = [each for each in menu.actions() if each.text() == text]
    click(menu, menu.actionGeometry(action).center())


def test_proposal_shows_its_photos_and_is_done_by_enter_or_dismissed(show, rest, collection, tag):
    workspace = collection.workspace
    for name, photos in {
        "bear": range(20, 50),
        "grizzly": range(20, 32),
        "cub": range(36, 46),
        "other": range(50, 64),
    }.items():
        collection.write(tagging.add_tags, workspace, list(photos), [(name,)])
    panel = show(TidyPanel)
    click_cell(panel.table, cells(panel.table, 0).index("Put “grizzly” inside “bear”"))
    rest(panel)
    assert [(row.name, row.photos[0]) for row in panel.photos.rows] == [
        ("grizzly", 20),
        ("bear", 32),
    ]
    press("Return")
    rest(panel)
    assert tag("bear", "grizzly") is not None
    click_cell(panel.table, cells(panel.table, 0).index("Put “cub” inside “bear”"))
    click(panel.dismiss)
    rest(panel)
    assert not [title for title in cells(panel.table, 0) if "inside “bear”" in title]
    assert workspace.catalog.undo().title == "Put “grizzly” inside “bear”"


def test_menus_of_a_node_and_of_a_link_change_the_vocabulary(show, rest, collection, tag):
    for name in ("auto", "car"):
        collection.write(tagging.add_tags, collection.workspace, np.arange(20, 32), [(name,)])
    panel = show(ConceptsPanel)
    view, car = panel.view, tag("car")
    place = point(view.to_pixels(view.concepts.places[view.concepts.node(car)]))
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, view.mapToGlobal(place))
    QApplication.sendEvent(view.viewport(), event)
    offers = [action.text() for action in panel.menu.actions()]
    assert "Merge “auto” into “car”" in offers and "Put inside" in offers
    panel.menu.close()

    view.alternate()
    QApplication.sendEvent(view, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, place, place))
    choose(panel.menu, "Merge “auto” into “car”")
    assert tag("auto") == car


def test_view_is_switched_from_its_bar_and_one_tag_has_its_own_bars(show, rest, collection, tag):
    panel = show(WeightsPanel)
    chart = panel.weights

    def switch(view, word):
        place = [bar.name for bar in chart.bars].index(view)
        click(chart.viewport(), point(chart.to_pixels([0, -place - 0.5])))
        choose(panel.switches, f"Switch {word} “{view}”")
        rest(panel)

    panel.resize(800, 500)
    best = chart.bars[0].name
    switch(best, "off")
    assert best not in collection.suggestions.learned.views
    assert (chart.bars[-1].name, chart.bars[-1].text) == (best, "off")
    switch(best, "on")
    assert best in collection.suggestions.learned.views

    collection.write(tagging.add_tags, collection.workspace, [9, 17, 25], [("sea",)])
    rest(panel)
    panel.tags.set_value(tag("sea"))
    rest(panel)
    assert "sea" in chart.title and int(chart.bars[0].text[:-1]) > 50


def test_x_rejects_a_neighbour_for_the_tag_at_hand(qtbot, window, rest):
    labels = window.collection.labels
    tag = labels.vocabulary.find(("sea",))
    window.browsing.select(2)
    window.browsing.set_tag(tag)
    press("Ctrl+I")
    loader = window.inspector.panels["Photo graph"]
    window.inspector.tabs.setCurrentWidget(loader)
    qtbot.waitUntil(lambda: bool(loader.panel and loader.panel.photos.rows), timeout=60_000)
    rest(loader.panel)
    rows = loader.panel.photos
    place = labels.column(tag)[rows.rows[1].photos].tolist().index(Verdict.UNKNOWN)
    neighbour = rows.rows[1].photos[place]
    click_cell(rows, 1, place + 1)
    press("X")
    changed = window.collection.labels.verdicts() != labels.verdicts()
    assert np.flatnonzero(changed.any(axis=1)).tolist() == [neighbour]
    assert window.collection.labels.column(tag)[neighbour] == Verdict.NO
    assert rows.rows[1].captions[place].startswith("✗")
