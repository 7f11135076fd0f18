"""The review page in the whole window: its ways out, its tools, and who has the keyboard."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from annotool.gui.review.bulk_dialog import BulkDialog
from annotool.gui.vocabulary.dialogs import MergeDialog
from annotool.gui.widgets.dialog import TextDialog
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace
from tests.fixed_suggestions import fixed_by_tag
from tests.gui.driving import click, focused, press, write
from tests.gui.test_navigation import reviewed_name
from tests.gui.test_review import wait_for_page


@pytest.fixture
def page(window, qtbot):
    press("R")
    wait_for_page(qtbot, page := window.reviews.by_tag)
    return page


def verdicts(page, tag, photos):
    return page.collection.labels.column(tag)[photos].tolist()


def only_first_rejected(photos):
    return [Verdict.NO] + [Verdict.UNKNOWN] * (len(photos) - 1)


@pytest.mark.parametrize("key", ["Esc", "N", "R", "G", "C", "Ctrl+F", "Ctrl+0", "Ctrl+Shift+A"])
def test_every_way_off_a_page_keeps_the_curators_marks_and_decides_nothing_else(page, qtbot, key):
    tag, photos = page.tag, page.wall.photos
    press("X", key)
    qtbot.waitUntil(lambda: verdicts(page, tag, photos) == only_first_rejected(photos))
    page.collection.write(page.collection.workspace.catalog.undo)
    assert set(verdicts(page, tag, photos)) == {Verdict.UNKNOWN}


def test_closing_saves_the_marks_and_the_review_resumes(page, window, folder, open_folder):
    tag, photos = page.tag, page.wall.photos
    press("X")
    marks = page.wall.marks.verdicts.tolist()
    press("Ctrl+Q")
    with Workspace(folder) as workspace:
        assert workspace.labels.column(tag)[photos].tolist() == only_first_rejected(photos)
    later = open_folder(folder).reviews.by_tag
    assert later.isVisible() and later.tag == tag
    assert (later.wall.photos.tolist(), later.wall.marks.verdicts.tolist()) == (list(photos), marks)
    press("Esc", "Ctrl+Q")
    assert open_folder(folder).navigation.on_photos


def test_marks_survive_a_kill(page, folder, open_folder):
    tag, photos = page.tag, page.wall.photos
    press("X", "B")
    write("lake\r")
    # A copy of the files at this moment is all that a kill would leave.
    with page.collection.workspace.catalog.database.lock:
        left = shutil.copytree(folder, folder.with_name("killed"), ignore=lambda *_: ["cache"])
    later = open_folder(left).reviews.by_tag
    assert later.wall.photos.tolist() == photos.tolist()
    press("Esc")
    assert verdicts(later, tag, photos[:3]) == [Verdict.NO, Verdict.NO, Verdict.UNKNOWN]
    lake = later.collection.labels.vocabulary.find(("lake",))
    assert verdicts(later, lake, photos[:2]) == [Verdict.UNKNOWN, Verdict.YES]


def test_a_queued_bulk_add_is_not_overtaken_by_a_page(page, qtbot):
    tag, photos, collection = page.tag, page.wall.photos, page.collection
    with collection.workspace.catalog.database.lock:
        collection.write(tagging.decide, collection.workspace, photos, tag, Verdict.YES, size=5000)
        press("Shift+X", "Return")
    qtbot.waitUntil(lambda: not collection.writing)
    assert set(verdicts(page, tag, photos)) == {Verdict.NO}


def test_a_crossed_photo_is_not_accepted_in_bulk(page):
    photo = page.wall.current
    press("X", "Ctrl+Shift+A")
    assert photo not in page.findChild(BulkDialog).photos


def test_crosses_follow_their_tag_into_a_merge(page, window):
    tags, photo = window.tags, page.wall.current
    (other,) = page.collection.labels.vocabulary.ids[-1:].tolist()
    assert verdicts(page, other, [photo]) == [Verdict.UNKNOWN]
    press("X")
    tags.tree.setFocus()
    press("M")
    dialog = tags.findChild(MergeDialog)
    dialog.into.set_tag(other)
    dialog.accept()
    if conflicts := QApplication.activeModalWidget():
        conflicts.accept()
    assert verdicts(page, other, [photo]) == [Verdict.NO]


def test_undo_takes_back_marks_first_and_an_undone_page_is_not_saved_again(page, qtbot):
    tag, photos = page.tag, page.wall.photos
    press("X", "Return")
    wait_for_page(qtbot, page)
    press("X", "X", "X", "Ctrl+Z", "E", "Ctrl+Z", "Esc")
    assert np.flatnonzero(page.wall.marks.by_hand).tolist() == [0]
    press("Ctrl+Z", "Ctrl+Z")
    assert page.wall.photos.tolist() == photos.tolist()
    wait_for_page(qtbot, page)
    press("Esc")
    assert set(verdicts(page, tag, photos)) == {Verdict.UNKNOWN}


def test_all_no_leaves_a_skipped_photo_skipped(page):
    tag, wall, photos = page.tag, page.wall, page.wall.photos
    press("U")
    click(page.all_no)
    click(wall.viewport(), wall.cell_area(1).center())
    press("Return")
    expected = [Verdict.UNKNOWN, Verdict.YES] + [Verdict.NO] * (len(photos) - 2)
    assert verdicts(page, tag, photos) == expected


def test_a_review_can_keep_to_the_photos_in_the_grid(page, window, qtbot):
    assert not page.only_shown.isVisible()
    tag, chosen = page.tag, page.wall.photos[[0, 3]].tolist()
    window.browsing.show_photos("Two", chosen[::-1])
    press("R")
    assert len(wait_for_page(qtbot, page)) > 2
    press("O")
    assert (page.tag, set(wait_for_page(qtbot, page))) == (tag, set(chosen))
    press("Ctrl+Shift+A")
    dialog = page.findChild(BulkDialog)
    dialog.slider.setValue(50)
    assert dialog.photos.tolist() == sorted(page.wall.photos[page.wall.marks.yes])
    dialog.reject()
    window.browsing.show_all()
    window.navigation.review(tag)
    assert len(wait_for_page(qtbot, page)) > 2


def test_a_review_leaves_the_side_panels_their_width(window, qtbot):
    window.browsing.show_photos("Two", [2, 3])
    window.resize(1200, 740)
    widths = [dock.width() for dock in window.docks.sides]
    press("R")
    wait_for_page(qtbot, window.reviews.by_tag)
    press("Esc")
    QApplication.processEvents()
    assert [dock.width() for dock in window.docks.sides] == widths


def test_suggestions_are_in_order_again_after_a_review(page, window):
    collection, sheet = window.collection, window.tagger.list_model
    tags = list(collection.labels.vocabulary)[4::-1]
    by_tag = fixed_by_tag({t: np.full(64, 0.9 - i / 20) for i, t in enumerate(tags)}, 0.3)
    collection.suggestions = Suggestions(by_tag)
    collection.suggestions_changed.emit()
    press("Esc")
    assert [row.tag for row in sheet.seen.suggestions] == tags
    assert sheet.seen.cursor.tag == tags[0]


def test_why_follows_the_cursor_and_leaves_the_selection_alone(page, window, qtbot):
    selected, workspace = window.browsing.current, window.collection.workspace
    why = window.why

    def explains(photo):
        panel = why.widget().panel
        return panel and panel.caption.text().endswith(f" on {workspace.name(photo)}")

    press("W", "Right")
    qtbot.waitUntil(lambda: bool(explains(page.wall.current)))
    assert reviewed_name(window) in why.widget().panel.caption.text()
    press("W")
    assert why.isHidden()
    press("Esc", "W")
    qtbot.waitUntil(lambda: bool(explains(selected)))


def test_size_refills_an_unmarked_page_and_leaves_a_marked_one(page, qtbot):
    press("-")
    photos = wait_for_page(qtbot, page)
    assert len(photos) == 36
    press("X", "+", "+")
    assert page.wall.photos is photos
    press("Return")
    assert len(wait_for_page(qtbot, page)) == 18


@pytest.mark.parametrize(("key", "is_chosen"), [("Return", True), ("Esc", False)])
def test_one_key_ends_typing_in_the_tag_box(page, window, key, is_chosen):
    before = reviewed_name(window)
    press("T")
    write("sn")
    press(key)
    assert reviewed_name(window) == page.chooser.currentText() == ("snow" if is_chosen else before)
    assert focused() is page.wall and page.isVisible()


def test_closing_the_list_of_tags_gives_the_keys_back(page, qtbot):
    press("T", "Down")
    qtbot.keyClick(page.chooser.view(), Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: QApplication.focusWidget() is page.wall)


def test_a_click_on_a_tag_leaves_the_review_and_the_keys_with_the_tree(page, window):
    tree = window.tags.tree
    click(tree.viewport(), tree.visualItemRect(tree.topLevelItem(2)).center())
    assert not page.isVisible() and focused() is tree


def test_a_late_page_does_not_take_the_keyboard_from_the_tag_box(page, window, settle):
    press("N", "T")
    settle(window.collection)
    assert focused() is page.chooser


def test_an_unknown_name_in_the_tag_box_offers_a_new_tag_and_reviews_it(page, window):
    press("T")
    write("palms\r")
    window.findChild(TextDialog).accept()
    assert reviewed_name(window) == "palms"
