"""What holds for every panel, in the whole window."""

import subprocess
import sys
from dataclasses import replace

import pytest
from lxml import etree
from PIL import Image
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from annotool.errors import AnnotoolError
from annotool.gui.panels import pictures
from annotool.gui.panels.chart import Chart
from annotool.gui.review.by_tag import ReviewByTag
from annotool.gui.widgets.theme import DARK, theme
from annotool.terms import Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.privacy import CONCEALED
from tests.gui.driving import click, focused, press
from tests.gui.panels.pointing import export
from tests.media.pictures import save_photo

MARKUP = "<b>R&D</b>"


@pytest.fixture
def bring_up(qtbot, rest, window):
    """`bring_up(title)` clicks a tab of the inspector and gives its panel."""
    press("Ctrl+I")

    def click_tab(title):
        tabs, loader = window.inspector.tabs.tabBar(), window.inspector.panels[title]
        click(tabs, tabs.tabRect(titles(window).index(title)).center())
        qtbot.waitUntil(lambda: bool(loader.panel and loader.panel.isVisible()), timeout=60_000)
        rest(loader.panel)
        return loader.panel

    return click_tab


def titles(window):
    return list(window.inspector.panels)


def titles_with_content(window):
    return [title for title in titles(window) if title not in ("Tidy", "Compare")]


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
    assert not any(loader.panel for loader in list(window.inspector.panels.values())[1:])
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
    for title in titles_with_content(window):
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
    for title in titles_with_content(window):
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


def test_a_graph_has_the_centre_with_its_photos_beside_it_until_esc(window, bring_up):
    view, browsing, width = (
        bring_up("Concept graph").view,
        window.browsing,
        window.photos.grid.cell_width,
    )
    assert view.width() > window.width() / 2
    assert view.height() > window.height() / 2
    view.setFocus()
    press("+", "Right", "Return")
    assert view.zoom > 1
    assert window.photos.grid.cell_width == width
    beside = window.inspector.photos
    with_tag = window.collection.labels.column(browsing.tag) == Verdict.YES
    assert view.isVisible()
    assert beside.isVisible()
    assert sorted(beside.photos) == with_tag.nonzero()[0].tolist()

    click(beside.viewport(), beside.cell_area(1).center())
    view.setFocus()
    press("Esc")
    assert focused() is window.photos.grid
    assert browsing.current == beside.photos[1]


def test_the_window_comes_without_importing_the_charts_or_the_models():
    code = "import sys, annotool.gui.window.parts; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"pyqtgraph", b"networkx", b"sklearn", b"annotool.models.base"} & set(
        modules.split()
    )
