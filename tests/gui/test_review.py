import numpy as np
import pytest
from PySide6.QtCore import Qt

from annotool.gui.review.by_tag import LONG_ODDS, ReviewByTag
from annotool.gui.review.check import CheckMyTags
from annotool.gui.review.threshold_dialog import ThresholdDialog
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.tagger import Tagger
from annotool.terms import Source, Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning.suggestions import Suggestions, TagSuggestions
from annotool.workspace.sample.scenes import draw_scene
from tests.folders import listed_workspace

Key = Qt.Key


def shown(qtbot, page):
    qtbot.addWidget(page)
    page.resize(720, 480)
    page.show()
    qtbot.waitExposed(page)
    return page


def wait_for_page(qtbot, page):
    qtbot.waitUntil(lambda: len(page.wall.photos) > 0 and bool(page.wall.decided.all()))
    return page.wall.photos


@pytest.fixture
def sea(collection):
    return collection.labels.vocabulary.find(("sea",))


@pytest.fixture
def page(qtbot, collection, browsing, sea):
    page = shown(qtbot, ReviewByTag(collection, browsing))
    page.review(sea)
    wait_for_page(qtbot, page)
    return page


def test_page_rejects_the_crossed_accepts_the_rest_and_moves_on(qtbot, page, collection, sea):
    wall, before = page.wall, collection.labels.column(sea)
    photos = wall.photos
    confidences = collection.suggestions.column(sea, collection.labels)
    assert confidences[photos[0]] == confidences[before == Verdict.UNKNOWN].max()

    qtbot.keyClicks(wall, "xu")
    qtbot.mouseClick(wall.viewport(), Qt.MouseButton.LeftButton, pos=wall.cell_area(3).center())
    qtbot.keyClick(wall, Key.Key_Return)

    expected = before.copy()
    expected[photos] = [Verdict.NO, Verdict.UNKNOWN, Verdict.YES, Verdict.NO] + [1] * len(
        photos[4:]
    )
    assert collection.labels.column(sea).tolist() == expected.tolist()
    assert not np.isin(wait_for_page(qtbot, page), photos).any()


def test_new_results_leave_the_page_alone(page, collection, sea, settle):
    photos = page.wall.photos.tolist()
    others = np.setdiff1d(np.arange(64), photos)[:20]
    collection.write(tagging.decide, collection.workspace, others, sea, Verdict.YES)
    settle(collection)
    assert page.wall.photos.tolist() == photos


@pytest.mark.parametrize(
    ("keys", "first"), [("\r", Verdict.YES), ("i\r", Verdict.NO), ("io", Verdict.NO)]
)
def test_photos_that_were_never_on_screen_are_not_decided(
    qtbot, page, collection, sea, keys, first
):
    unknown = np.flatnonzero(collection.labels.column(sea) == Verdict.UNKNOWN)
    page._put_up(unknown)
    qtbot.waitUntil(lambda: bool(page.wall.decided.any()))
    on_screen = len(page.wall.visible)
    qtbot.keyClicks(page.wall, keys)
    verdicts = collection.labels.column(sea)[unknown]
    assert verdicts[0] == first
    assert on_screen < len(unknown)
    assert (verdicts[on_screen:] == Verdict.UNKNOWN).all()


def test_undo_brings_the_page_back_with_its_crosses(qtbot, page, collection):
    photos = page.wall.photos.tolist()
    qtbot.keyClick(page.wall, Key.Key_Right)
    qtbot.keyClick(page.wall, Key.Key_X, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(page.wall, Key.Key_Return)
    wait_for_page(qtbot, page)
    collection.write(collection.workspace.catalog.undo)
    assert page.wall.photos.tolist() == photos
    assert page.wall.crossed.tolist() == [False] + [True] * (len(photos) - 1)
    collection.write(collection.workspace.catalog.redo)
    assert not np.isin(wait_for_page(qtbot, page), photos).any()


def test_page_says_where_the_suggestions_end(qtbot, page, collection, sea):
    cautions = []
    while "Long shots only" not in cautions:
        photos = wait_for_page(qtbot, page)
        backed = collection.suggestions.proposed(sea, collection.labels)[photos]
        backed |= collection.suggestions.column(sea, collection.labels)[photos] >= LONG_ODDS
        assert bool(page.caution.text()) == (not backed.all())
        assert ["long shot" not in each for each in page.wall.captions] == backed.tolist()
        cautions.append(page.caution.text())
        qtbot.keyClick(page.wall, Key.Key_U, Qt.KeyboardModifier.ShiftModifier)
        qtbot.keyClick(page.wall, Key.Key_Return)
    assert cautions[0] == ""


def test_teaching_order_asks_about_other_photos(qtbot, page):
    likeliest = page.wall.photos.tolist()
    qtbot.keyClick(page.wall, Key.Key_O)
    assert set(wait_for_page(qtbot, page).tolist()) != set(likeliest)


def test_search_result_is_reviewed_in_its_own_order(qtbot, page, collection):
    collection.write(tagging.add_tags, collection.workspace, [], [("red boat",)])
    page.review(collection.labels.vocabulary.find(("red boat",)), Picked("x", np.array([7, 3, 5])))
    assert wait_for_page(qtbot, page).tolist() == [7, 3, 5]


def test_accepting_above_a_threshold_is_previewed_and_one_step(qtbot, page, collection, sea):
    before = collection.labels
    likely = collection.suggestions.column(sea, before) >= 0.3
    likely &= before.column(sea) == Verdict.UNKNOWN
    qtbot.mouseClick(page.accept_above, Qt.MouseButton.LeftButton)
    dialog = page.findChild(ThresholdDialog)
    qtbot.keyClick(dialog.slider, Key.Key_Home)
    assert dialog.summary.text().startswith(f"{likely.sum()} photos, about")
    qtbot.keyClick(dialog, Key.Key_Return)

    assert ((collection.labels.sources(tags=sea)[:, 0] == Source.THRESHOLD) == likely).all()
    assert (collection.labels.confirmed() == before.confirmed()).all()
    collection.write(collection.workspace.catalog.undo)
    assert (collection.labels.verdicts() == before.verdicts()).all()


@pytest.mark.parametrize("key", [Key.Key_Return, Key.Key_Escape])
def test_check_my_tags_finds_a_planted_mistake_and_reverses_it(
    qtbot, collection, browsing, settle, key
):
    night = collection.labels.vocabulary.find(("night",))
    truth = np.array(["night" in draw_scene(number)[1] for number in range(64)])
    planted = np.flatnonzero(truth)[2]
    truth[planted] = False
    with collection.workspace.catalog.action("Tag") as edit:
        edit.decide(np.arange(64), night, truth, Source.TYPED)
    settle(collection)

    page = shown(qtbot, CheckMyTags(collection, browsing))
    page.left.connect(page.hide)
    page.start()
    assert wait_for_page(qtbot, page)[0] == planted
    qtbot.keyClick(page.wall, Key.Key_X)
    qtbot.keyClick(page.wall, key)
    truth[planted] = True
    assert (collection.labels.column(night) == truth).all()
    page.show()
    collection.write(collection.workspace.catalog.undo)
    assert (page.wall.photos[0], page.wall.crossed[0]) == (planted, True)


@pytest.mark.parametrize("by_threshold", [True, False])
def test_accepting_on_2000_photos_is_one_step_off_the_windows_thread(
    qtbot, tmp_path, monkeypatch, by_threshold
):
    workspace = listed_workspace(tmp_path, 2000)
    [tag] = tagging.add_tags(workspace, [], [("sea",)])
    monkeypatch.setattr("annotool.workspace.learning.worker.Worker._run", lambda _: None)
    collection = LiveCollection(workspace)
    collection.suggestions = Suggestions({tag: TagSuggestions(np.full(2000, 0.95), 0.5, True)})
    browsing = Browsing(collection)
    tagger = Tagger(collection, browsing)
    page = shown(qtbot, ReviewByTag(collection, browsing))
    page.review(tag)
    browsing.select(0, browsing.shown)
    qtbot.waitUntil(
        lambda: len(tagger.list_model.seen.photos) == 2000 and any(tagger.list_model.seen.rows)
    )

    with workspace.catalog.database.lock:
        if by_threshold:
            page.accept_above.click()
            qtbot.keyClick(page.findChild(ThresholdDialog), Key.Key_Return)
        else:
            tagger.decide_at_cursor(Verdict.YES)
        # The key has returned, though the catalog is too busy to take the step.
        assert workspace.labels.yes_counts[tag] == 0
    qtbot.waitUntil(lambda: collection.labels.yes_counts[tag] == 2000)
    tagger.undo()
    qtbot.waitUntil(lambda: collection.labels.yes_counts[tag] == 0)
    assert tag in collection.labels.vocabulary
    collection.close()
