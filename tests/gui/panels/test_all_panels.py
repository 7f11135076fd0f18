"""What holds for every panel, in the whole window."""

import subprocess
import sys
from dataclasses import replace

import pytest
from lxml import etree
from PIL import Image
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QTabBar, QWidget

from annotool.errors import AnnotoolError
from annotool.gui.panels import pictures
from annotool.gui.panels.chart import Chart
from annotool.gui.review.by_tag import ReviewByTag
from annotool.gui.widgets.theme import DARK, theme
from annotool.workspace.curating import organising, tagging
from annotool.workspace.privacy import CONCEALED
from tests.gui.driving import click, press
from tests.gui.panels.pointing import export
from tests.media.pictures import save_photo

MARKUP = "<b>R&D</b>"


@pytest.fixture
def bring_up(qtbot, rest, window):
    """`bring_up(title)` clicks a dock's tab and gives its panel."""

    def click_tab(title):
        dock = next(dock for dock in window.docks.lower if dock.windowTitle() == title)
        for tabs in filter(QWidget.isVisible, window.findChildren(QTabBar)):
            for tab in range(tabs.count()):
                if tabs.tabText(tab) == title:
                    click(tabs, tabs.tabRect(tab).center())
        qtbot.waitUntil(lambda: dock.panel is not None and dock.panel.isVisible(), timeout=60_000)
        rest(dock.panel)
        return dock.panel

    return click_tab


def titles(window):
    return [dock.windowTitle() for dock in window.docks.lower]


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def test_each_panel_comes_to_rest_fits_the_window_and_names_its_controls(window, bring_up, qtbot):
    for title in titles(window):
        panel, painting = bring_up(title), PaintCounter()
        qtbot.waitUntil(lambda: window.collection.thumbnails.settled)
        widgets = [*panel.findChildren(QWidget), *panel.header.findChildren(QWidget)]
        for chart in panel.findChildren(Chart):
            chart.viewport().installEventFilter(painting)
        for _ in range(20):
            QApplication.processEvents()
        assert painting.count < 6, title
        assert window.minimumSizeHint().width() <= 1366
        for widget in filter(QWidget.isVisible, widgets):
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
                text = widget.text() if isinstance(widget, QAbstractButton) else ""
                assert widget.accessibleName() or text, (title, widget)


def test_panels_behind_other_tabs_do_no_work_and_catch_up_when_shown(window, bring_up, rest):
    assert not any(dock.panel for dock in window.docks.lower[1:])
    hidden = [bring_up(title) for title in titles(window)[1:]]
    front, collection, asked = bring_up("Feature weights"), window.collection, []
    for panel in hidden:
        panel.question = lambda ask=panel.question: asked.append(ask) or ask()
    collection.write(tagging.add_tags, collection.workspace, [2, 3], [("mine",)])
    window.browsing.select(7)
    rest(front)
    assert not asked
    assert "mine" in bring_up("Concept graph").view.names


def test_without_tags_each_panel_says_what_to_do(window, bring_up):
    while window.collection.workspace.catalog.undo():
        pass
    with window.collection.workspace.catalog.action("Delete") as edit:
        for tag in edit.before.vocabulary.children(None):
            edit.tags.delete(tag)
    for title in ("Concept graph", "Why", "Progress", "Compare"):
        panel = bring_up(title)
        assert panel.empty.isVisible(), title
        assert panel.empty.advice.text()
        assert not panel.export_button.isEnabled()
    click(panel.compare_button)
    assert "mark some photos done" in bring_up("Compare").empty.advice.text()


def test_exports_are_pictures_in_which_names_stay_text(window, bring_up, rest, tmp_path):
    collection = window.collection
    collection.write(tagging.add_tags, collection.workspace, [1, 2, 3], [(MARKUP,)])
    window.browsing.set_tag(collection.labels.vocabulary.find((MARKUP,)))
    for title in titles(window)[:-1]:
        panel, path = bring_up(title), tmp_path / f"{title}.svg"
        size = panel.body.size()
        export(panel, path)
        rest(panel)
        assert panel.body.size() == size
        texts = [text.text or "" for text in etree.parse(path).iter("{*}text")]
        assert panel.caption.text() in texts
        assert len(texts) > 5
        assert any(MARKUP in text for text in texts) or title in ("Feature weights", "Photo graph")
    assert not list(etree.parse(tmp_path / "Concept graph.svg").iter("{*}image"))

    panel = bring_up("Feature weights")
    theme().choose(DARK)
    try:
        export(panel, tmp_path / "weights.png")
        rest(panel)
    finally:
        theme().choose(None)
    with Image.open(tmp_path / "weights.png") as picture:
        colours = {f"#{bytes(colour).hex()}" for _, colour in picture.getcolors(1 << 24)}
    assert {DARK.panel, *DARK.series[:5]} <= colours


def test_exported_pictures_name_no_private_tag_and_replace_no_photo(
    window, bring_up, rest, tmp_path
):
    collection, workspace = window.collection, window.collection.workspace
    collection.write(tagging.add_tags, workspace, [1, 2, 3], [("secret",)])
    secret = collection.labels.vocabulary[collection.labels.vocabulary.find(("secret",))]
    collection.write(organising.change_tag, workspace, replace(secret, private=True))
    window.browsing.set_tag(secret.id)
    for title in titles(window)[:-1]:
        export(panel := bring_up(title), path := tmp_path / f"{title}.svg")
        rest(panel)
        assert "secret" not in path.read_text(encoding="utf-8")
    assert CONCEALED in (tmp_path / "Concept graph.svg").read_text(encoding="utf-8")

    photo = save_photo(tmp_path / "photo.png")
    before = photo.read_bytes()
    save = pictures.draw(panel.body, "", pictures.PictureFormat.PNG, str)
    with pytest.raises(AnnotoolError, match="is a photo"):
        save(photo)
    assert photo.read_bytes() == before
    for _ in range(2):
        save(tmp_path / "own.png")


def test_progress_leads_to_the_review_of_the_neediest_tag(window, bring_up):
    panel = bring_up("Progress")
    click(panel.next_button)
    assert window.browsing.tag == panel.table.rows[0].tag
    assert window.findChild(ReviewByTag).isVisible()


def test_a_charts_keys_win_over_the_windows_and_the_others_still_tag(window, bring_up):
    view, width = bring_up("Concept graph").view, window.photos.grid.cell_width
    view.setFocus()
    press("+", "D")
    assert view.zoom > 1
    assert window.photos.grid.cell_width == width
    assert window.collection.labels.done[window.browsing.current]


def test_enlarged_panel_floats_and_goes_back_to_its_tab(window, bring_up):
    panel, dock = bring_up("Concept graph"), window.docks.lower[1]
    buttons = panel.header.findChildren(QAbstractButton)
    enlarge = next(each for each in buttons if each.accessibleName().startswith("Enlarge"))
    click(enlarge)
    assert dock.isFloating()
    assert dock.height() > window.height() * 0.7
    click(enlarge)
    assert dock in window.tabifiedDockWidgets(window.docks.lower[0])
    assert bring_up("Concept graph").isVisible()


def test_the_docks_come_without_importing_the_charts_or_the_models():
    code = "import sys, annotool.gui.window.parts; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"pyqtgraph", b"networkx", b"annotool.models"} & set(modules.split())
