"""The ways between tagging, finding and reviewing, in the whole window."""

import threading

import numpy as np
from PySide6.QtCore import Qt

from annotool.gui.indexing.notices import NewPhotosBanner
from annotool.gui.review.hint import ReviewOffer
from annotool.gui.widgets.dialog import TextDialog
from annotool.terms import Verdict
from annotool.workspace.curating.review_progress import review_progress
from annotool.workspace.indexing.stages import Outcome
from annotool.workspace.learning.suggestions import Suggestions
from tests.fixed_suggestions import fixed_by_tag
from tests.gui.driving import click, focused, messages, press, type_tag, write
from tests.gui.test_review import wait_for_page
from tests.media.pictures import exif, photo_folder, save_photo


def reviewed_name(window):
    return window.collection.labels.vocabulary[window.reviews.by_tag.tag].name


def test_a_new_tag_leads_on_to_its_review(window, qtbot):
    type_tag("palms")
    click(window.findChild(ReviewOffer).accept)
    assert len(wait_for_page(qtbot, window.reviews.by_tag))
    assert reviewed_name(window) == "palms"
    assert focused() is window.reviews.by_tag.wall

    press("Esc")
    type_tag("sand")
    assert not any("find more" in message for message in messages(window))
    assert "(R) finds more of “sand”" in window.status.note.text()
    press("R")
    assert reviewed_name(window) == "sand"


def test_review_starts_on_a_tag_and_goes_on_to_the_next(window, qtbot):
    press("R")
    page = window.reviews.by_tag
    assert len(wait_for_page(qtbot, page)) == 24
    first = page.tag
    press("N")
    qtbot.waitUntil(lambda: page.tag != first)
    assert window.collection.suggestions.proposed(page.tag, window.collection.labels).any()
    press("T")
    write("night\r")
    qtbot.waitUntil(lambda: reviewed_name(window) == "night")
    assert focused() is page.wall
    for key in ("Return", "Esc"):
        press("T", key)
        assert focused() is page.wall


def test_a_close_look_marks_the_wall_and_never_saves_it(window, qtbot):
    press("R")
    page, labels = window.reviews.by_tag, window.collection.labels
    photos = wait_for_page(qtbot, page).tolist()
    press("E")
    assert focused() is page.close_up
    press("Right", "X", "Z", "Return")
    assert focused() is page.wall
    assert (page.wall.photos.tolist(), window.collection.labels) == (photos, labels)
    assert np.flatnonzero(page.wall.marks.by_hand).tolist() == [1]
    press("Z", "Esc")
    assert focused() is page.wall


def test_counts_in_the_tree_follow_a_page_and_its_undo(window, qtbot, settle):
    press("R")
    page, tree, collection = window.reviews.by_tag, window.tags.tree, window.collection
    wait_for_page(qtbot, page)
    before = collection.labels.yes_counts[page.tag]

    def counts_agree():
        progress = review_progress(collection.workspace, collection.suggestions, page.tag)
        return page.tag in tree.statuses and tree.statuses[page.tag].progress == progress

    for keys, gained in ((("Right", "Right", "Shift+X", "Return"), 2), (("Ctrl+Z",), 0)):
        press(*keys)
        settle(collection)
        assert collection.labels.yes_counts[page.tag] == before + gained
        qtbot.waitUntil(counts_agree)


def test_search_follows_the_image_model_and_r_reviews_its_result(window, qtbot, monkeypatch):
    views = window.collection.workspace.views
    monkeypatch.setattr(views, "search", lambda text: np.arange(64.0))
    with monkeypatch.context() as patch:
        patch.setattr(type(views.encoding), "choice", "best")
        window.indexing.indexed.emit(Outcome())
        press("Ctrl+F")
        write("red boat\r")
        qtbot.waitUntil(lambda: window.browsing.picked is not None)
    assert window.browsing.picked.title == "“red boat”: the closest by picture content"
    press("R")
    qtbot.keyClick(window.findChild(TextDialog), Qt.Key.Key_Return)
    assert wait_for_page(qtbot, window.reviews.by_tag)[:2].tolist() == [63, 62]
    assert reviewed_name(window) == "red boat"
    window.browsing.show_photos("others", [1])
    assert window.bar.search.text() == ""


def test_unreadable_files_are_named_before_the_encoders_finish(window, folder, qtbot, monkeypatch):
    (folder / "cut.jpg").write_bytes(save_photo(folder / "cut.jpg", 9).read_bytes()[:700])
    told = threading.Event()
    monkeypatch.setattr(window.collection.workspace.views, "encode", lambda _: [] * told.wait(60))
    press("F5")
    try:
        qtbot.waitUntil(lambda: any("cut.jpg" in each for each in messages(window)), timeout=30_000)
    finally:
        told.set()


def test_dismissing_a_banner_gives_the_keys_back_to_the_photos(window):
    window.banners.inform("One\nmore")
    window.banners.inform("Two\nmore")
    banner = window.banners.all[-1]
    banner.controls[0].setFocus()
    banner.dismiss()
    assert focused() is window.photos.grid


def test_the_current_photo_stays_in_sight_when_new_ones_arrive_or_a_filter_goes(
    window, folder, settle
):
    grid, browsing = window.photos.grid, window.browsing
    press("Down", "Down", "Down", "Down")
    photo, top = browsing.current, grid.cell_area(grid.cursor_position).top()
    for number in range(2 * grid.columns):
        save_photo(folder / f"a{number}.jpg", number)
    press("F5")
    settle(window.collection)
    assert (browsing.current, grid.cell_area(grid.cursor_position).top()) == (photo, top)

    browsing.show_photos("one", [photo])
    press("Ctrl+0")
    assert browsing.current == photo
    assert grid.cursor_position in grid.visible


def test_new_photos_are_one_click_away(window, folder, settle):
    assert window.findChild(NewPhotosBanner) is None
    for number, name in enumerate(("z.jpg", "a.jpg")):
        save_photo(folder / name, number)
    press("F5")
    settle(window.collection)
    assert "Found 2 new photos." in messages(window)
    click(window.findChild(NewPhotosBanner).accept)
    assert window.collection.photos.paths[window.browsing.shown].tolist() == ["a.jpg", "z.jpg"]
    assert focused() is window.photos.grid


def test_w_explains_the_marked_row_and_then_hides_the_panel(window, qtbot):
    why = window.why.widget()
    for _ in range(2):
        press("J")
        window.browsing.set_tag(None)
        press("W")
        name = window.tagger.list_model.shown.cursor.path[-1]
        qtbot.waitUntil(lambda name=name: bool(why.panel) and name in why.panel.caption.text())
    press("W")
    assert not why.isVisible()


def test_an_unused_tag_points_to_its_review(window):
    press("Ctrl+N")
    dialog = window.findChild(TextDialog)
    dialog.entry.setText("palms")
    dialog.accept()
    window.browsing.show_tag(window.browsing.tag)
    assert window.photos.empty.title.text() == "No photo has this tag yet"


def test_a_deleted_tag_leaves_the_filter(window):
    tree = window.tags.tree
    tree.setFocus()
    press("Down", "Return")
    assert window.browsing.query.all_of == (tree.tag,)
    press("Del")
    assert window.browsing.query == window.browsing.query.cleared()


def test_accepting_all_leaves_out_what_is_less_likely_than_not(window, qtbot):
    collection, photo = window.collection, window.browsing.current
    likely, unlikely = (collection.labels.vocabulary.find((name,)) for name in ("city", "snow"))
    collection.suggestions = Suggestions(
        fixed_by_tag({likely: np.full(64, 0.6), unlikely: np.full(64, 0.3)}, 0.25)
    )
    collection.suggestions_changed.emit()
    qtbot.waitUntil(lambda: len(window.tagger.list_model.seen.suggestions) == 2)
    press("A")
    verdicts = collection.labels.verdicts(photo, [likely, unlikely])
    assert verdicts.tolist() == [[Verdict.YES, Verdict.UNKNOWN]]


def test_the_loupe_gives_the_path_and_the_date(open_folder, folder):
    save_photo(folder / "trip" / "0.jpg", exif=exif(1, "2020:05:01 23:59:00"))
    loupe = open_folder(folder).photos.loupe
    press("End", "E")
    assert (loupe.path.text(), loupe.date.text()) == ("trip/0.jpg", "1 May 2020, 23:59")


def test_with_no_tags_the_queue_still_offers_photos(open_folder, tmp_path, qtbot):
    window = open_folder(photo_folder(tmp_path / "bare", 4))
    press("Q")
    qtbot.waitUntil(lambda: window.browsing.picked is not None)
    assert window.photos.loupe.isVisible()
