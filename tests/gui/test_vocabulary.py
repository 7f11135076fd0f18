import random
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from annotool.gui.vocabulary.panel import VocabularyPanel
from annotool.gui.vocabulary.tree import LEFT as LEFT_COLUMN
from annotool.gui.vocabulary.tree import NAME, left_cell
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.tag_chooser import TagChooser
from annotool.gui.widgets.text import isolated
from annotool.terms import Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.curating.review_progress import review_progress

Key, LEFT, PLAIN = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def panel(qtbot, collection, browsing):
    panel = VocabularyPanel(collection, browsing)
    qtbot.addWidget(panel)
    panel.resize(300, 600)
    with qtbot.waitActive(panel):
        panel.show()
    panel.tree.setFocus()
    return panel


@pytest.fixture
def find(collection):
    return lambda *path: collection.labels.vocabulary.find(path)


def centre(panel, tag, column=NAME):
    tree = panel.tree
    return tree.visualRect(tree.indexFromItem(tree.items_by_tag[tag], column)).center()


def click(qtbot, panel, tag, column=NAME):
    qtbot.mouseClick(panel.tree.viewport(), LEFT, pos=centre(panel, tag, column))


def add_to_selection(qtbot, panel, tag):
    control = Qt.KeyboardModifier.ControlModifier
    qtbot.mouseClick(panel.tree.viewport(), LEFT, control, centre(panel, tag))


def dialog_of(panel):
    (dialog,) = [each for each in panel.findChildren(Dialog) if each.isVisible()]
    return dialog


def test_click_shows_a_tags_photos_and_its_count_starts_a_review(
    qtbot, panel, browsing, collection, find
):
    sea, labels = find("sea"), collection.labels
    click(qtbot, panel, sea)
    assert (labels.column(sea) == Verdict.YES).nonzero()[0].tolist() == browsing.shown.tolist()
    qtbot.waitUntil(lambda: sea in panel.tree.statuses)
    low, high = review_progress(collection.workspace, collection.suggestions, sea).left_range
    assert left_cell(panel.tree.statuses[sea]) == f"{low}–{high}"
    with qtbot.waitSignal(panel.review_requested, check_params_cb=lambda tag: tag == sea):
        click(qtbot, panel, sea, LEFT_COLUMN)


def test_dialog_renames_and_sets_synonyms_and_switches(qtbot, panel, collection, find):
    sea = find("sea")
    click(qtbot, panel, sea)
    qtbot.keyClick(panel.tree, Key.Key_F2)
    dialog = dialog_of(panel)
    qtbot.keyClicks(dialog.name, "<b>ocean")
    qtbot.keyClicks(dialog.synonyms, "waves; surf")
    qtbot.keyClick(dialog.suggested, Key.Key_Space)
    qtbot.keyClick(dialog.private, Key.Key_Space)
    qtbot.keyClick(dialog, Key.Key_Return)
    assert find("Surf") == find("<b>ocean") == sea
    assert collection.labels.vocabulary[sea].private
    assert sea not in collection.suggestions.offered_tags(collection.labels)
    assert "&lt;b&gt;ocean" in panel.tree.items_by_tag[sea].toolTip(NAME)


def test_rename_to_a_siblings_name_is_refused(qtbot, panel, collection, find):
    click(qtbot, panel, find("sea"))
    qtbot.keyClick(panel.tree, Key.Key_F2)
    qtbot.keyClicks(dialog_of(panel).name, "NIGHT")
    with qtbot.waitSignal(collection.failed, check_params_cb=lambda text: "merge" in text):
        qtbot.keyClick(dialog_of(panel), Key.Key_Return)


@pytest.mark.filterwarnings("ignore:.*QDrag.*deprecated")  # Qt 6.8 takes only a QPoint.
def test_dragging_tags_onto_another_moves_them_in_one_step(qtbot, panel, collection, find):
    tree, sea, night = panel.tree, find("sea"), find("night")
    click(qtbot, panel, sea)
    add_to_selection(qtbot, panel, snow := find("snow"))
    data, point = tree.mimeData([tree.currentItem()]), centre(panel, night)
    # A made-up event has no source, and the tree takes drags from itself alone.
    tree.setDragDropMode(tree.DragDropMode.DragDrop)
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        event = kind(point, Qt.DropAction.MoveAction, data, LEFT, PLAIN)
        QApplication.sendEvent(tree.viewport(), event)
    qtbot.waitUntil(lambda: find("night", "sea") == sea)
    assert tree.items_by_tag[sea].parent() is tree.items_by_tag[night]
    assert find("night", "snow") == snow
    assert collection.workspace.catalog.undoable.title == "Move 2 tags"
    collection.write(collection.workspace.catalog.undo)
    assert (find("sea"), find("snow")) == (sea, snow)


def test_selected_tags_move_and_go_together_and_keep_what_is_inside(
    qtbot, panel, collection, browsing, find
):
    collection.write(tagging.add_tags, collection.workspace, [], [("sea", "surf")])
    click(qtbot, panel, find("sea"))
    query = browsing.query
    for tag in (find("sea", "surf"), find("snow")):
        add_to_selection(qtbot, panel, tag)
    assert browsing.query == query
    qtbot.keyClick(panel.tree, Key.Key_V)
    dialog = dialog_of(panel)
    dialog.into.setEditText("nig")
    qtbot.keyClick(dialog.into, Key.Key_Return)
    dialog.accept()
    assert None not in (find("night", "sea", "surf"), find("night", "snow"))

    count = len(collection.labels.vocabulary)
    click(qtbot, panel, find("night", "sea"))
    add_to_selection(qtbot, panel, find("night", "snow"))
    qtbot.waitUntil(panel.isActiveWindow)
    with qtbot.waitSignal(collection.noted, check_params_cb=lambda text: "3 tags" in text):
        qtbot.keyClick(panel.tree, Key.Key_Delete)
    assert len(collection.labels.vocabulary) == count - 3


def test_tags_are_sorted_as_people_count_and_spell(panel, collection, find):
    names = ["été", "Fall", "tag 02", "tag 2", "Tag 10", "tag 10b", "tag b"]
    paths = [("all", name) for name in reversed(names)]
    collection.write(tagging.add_tags, collection.workspace, [], paths)
    item = panel.tree.items_by_tag[find("all")]
    shown = [item.child(row).text(NAME) for row in range(item.childCount())]
    assert shown == list(map(isolated, names))


def test_merge_shows_conflicts_before_it_changes_anything(qtbot, panel, collection, find):
    collection.write(tagging.add_tags, collection.workspace, [0], [("ocean",)])
    sea, ocean = find("sea"), find("ocean")
    collection.write(tagging.decide, collection.workspace, 0, sea, Verdict.NO)
    click(qtbot, panel, ocean)
    qtbot.keyClick(panel.tree, Key.Key_M)
    dialog = dialog_of(panel)
    qtbot.keyClicks(dialog.into, "sea")
    dialog.into.lineEdit().editingFinished.emit()
    qtbot.mouseClick(dialog.accept_button, LEFT)
    assert "overrules 1 decision" in dialog_of(panel).summary.text()
    assert find("ocean") == ocean
    qtbot.mouseClick(dialog_of(panel).accept_button, LEFT)
    assert find("ocean") == sea
    assert ocean not in panel.tree.items_by_tag


def test_deleted_tag_comes_back_on_undo(qtbot, panel, collection, find):
    sea = find("sea")
    click(qtbot, panel, sea)
    qtbot.keyClick(panel.tree, Key.Key_Delete)
    assert find("sea") is None
    collection.write(collection.workspace.catalog.undo)
    assert panel.tree.items_by_tag[sea].text(NAME) == "sea"


def test_new_nested_tag_is_found_by_search(qtbot, panel, find):
    panel.new_tag()
    qtbot.keyClicks(dialog_of(panel).entry, "Places|Vienna, dogs")
    qtbot.keyClick(dialog_of(panel), Key.Key_Return)
    assert find("dogs") is not None
    qtbot.keyClicks(panel.search, "vien")
    shown = {tag for tag, item in panel.tree.items_by_tag.items() if not item.isHidden()}
    assert shown == {find("Places"), find("Places", "Vienna")}
    panel.tree.set_tag(find("Places"))
    qtbot.keyClick(panel.search, Key.Key_Return)
    assert panel.tree.tag == find("Places", "Vienna")


@pytest.mark.parametrize("typed", ["bear", "Animals|Bear", "s › be"])
def test_a_nested_tag_is_chosen_by_its_name_its_path_or_a_part(qtbot, collection, find, typed):
    paths = [("animals", "bear"), ("animals", "polar bear")]
    collection.write(tagging.add_tags, collection.workspace, [], paths)
    qtbot.addWidget(chooser := TagChooser(collection, "Tag"))
    chooser.show()
    chooser.setEditText(typed)
    qtbot.keyClick(chooser, Key.Key_Return)
    assert chooser.tag == find("animals", "bear")


def test_tree_follows_any_changes_to_the_vocabulary(panel, collection):
    workspace, chance = collection.workspace, random.Random(0)

    def below(item):
        for child in map(item.child, range(item.childCount())):
            assert child.isExpanded() or not child.childCount()
            yield (child.text(NAME),)
            yield from ((child.text(NAME), *path) for path in below(child))

    for step in range(40):
        vocabulary, name = collection.labels.vocabulary, f"{chance.choice('amz')}{step}"
        tag, other = (vocabulary[each] for each in chance.choices(list(vocabulary), k=2))
        parent = None if tag.id in vocabulary.lineage(other.id) else other.id
        change = chance.choice(
            [
                (tagging.add_tags, workspace, [], [(*vocabulary.path(tag.id), name), (name,)]),
                (organising.change_tag, workspace, replace(tag, name=name)),
                (organising.change_tag, workspace, replace(tag, name=name, parent=parent)),
                (organising.change_tag, workspace, replace(tag, private=not tag.private)),
                (workspace.catalog.undo,),
            ]
        )
        assert collection.write(*change)
        vocabulary = collection.labels.vocabulary
        assert list(below(panel.tree.invisibleRootItem())) == list(map(vocabulary.path, vocabulary))
