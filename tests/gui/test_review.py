import numpy as np
import pytest
from PySide6.QtCore import Qt

from annotool.gui.review.bulk_dialog import BulkDialog
from annotool.gui.review.by_tag import ReviewByTag
from annotool.gui.review.check import CheckMyTags
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.tagging.tagger import Tagger
from annotool.terms import Source, Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.finishing import TagStage, range_text
from annotool.workspace.curating.review_progress import review_progress
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.sample.scenes import draw_scene
from tests.fixed_suggestions import fixed_by_tag
from tests.folders import listed_workspace
from tests.gui.driving import click

Key, SHIFT = Qt.Key, Qt.KeyboardModifier.ShiftModifier
YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN


def shown(qtbot, page):
    qtbot.addWidget(page)
    page.resize(900, 560)
    page.show()
    qtbot.waitExposed(page)
    return page


def wait_for_page(qtbot, page):
    qtbot.waitUntil(lambda: page.wall.is_seen, timeout=60_000)
    return page.wall.photos


def click_cell(wall, position, keys=Qt.KeyboardModifier.NoModifier):
    click(wall.viewport(), wall.cell_area(position).center(), keys)


def verdicts(collection, name, photos):
    labels = collection.labels
    return labels.column(labels.vocabulary.find(tuple(name.split("|"))))[photos].tolist()


@pytest.fixture
def sea(collection):
    return collection.labels.vocabulary.find(("sea",))


@pytest.fixture
def page(qtbot, collection, browsing, sea):
    page = shown(qtbot, ReviewByTag(collection, browsing))
    page.review(sea)
    wait_for_page(qtbot, page)
    return page


@pytest.fixture
def lonely(qtbot, tmp_path, monkeypatch):
    """`lonely(confidences)` reviews “sea” on as many listed photos, with the model at rest."""
    opened = []

    def review(confidences):
        workspace = listed_workspace(tmp_path, len(confidences))
        [tag] = tagging.add_tags(workspace, [], [("sea",)])
        monkeypatch.setattr("annotool.workspace.learning.worker.Worker._run", lambda _: None)
        monkeypatch.setattr(LiveCollection, "suggestions_are_current", True)
        opened.append(collection := LiveCollection(workspace))
        collection.suggestions = Suggestions(fixed_by_tag({tag: confidences}, 0.05))
        page = shown(qtbot, ReviewByTag(collection, Browsing(collection)))
        page.review(tag)
        wait_for_page(qtbot, page)
        return page

    yield review
    for collection in opened:
        collection.close()


def test_enter_saves_the_models_marks_with_the_corrections(qtbot, page, collection, sea):
    wall, expected = page.wall, collection.labels.column(sea)
    photos = wall.photos
    likely = collection.suggestions.column(sea, collection.labels)[photos] >= 0.5
    assert wall.marks.yes.tolist() == likely.tolist() and 2 < likely.sum() < len(photos)

    qtbot.keyClicks(wall, "xu")
    click_cell(wall, len(photos) - 1)
    qtbot.keyClick(wall, Key.Key_Return)

    expected[photos] = [NO, UNKNOWN, *likely[2:-1], YES]
    assert collection.labels.column(sea).tolist() == expected.tolist()
    assert not np.isin(wait_for_page(qtbot, page), photos).any()


def test_enter_on_a_page_of_long_shots_gives_no_tag(qtbot, lonely):
    page = lonely(np.linspace(0.05, 0.49, 60))
    photos = page.wall.photos
    qtbot.keyClick(page.wall, Key.Key_Return)
    assert set(verdicts(page.collection, "sea", photos)) == {NO}


@pytest.mark.parametrize("size", [(900, 560), (420, 330), (1800, 400)])
def test_whole_page_is_in_sight_with_the_likely_photos_above_the_others(page, size):
    page.resize(*size)
    wall = page.wall
    cells = np.array([wall.cell_area(position) for position in wall.visible])
    assert len(cells) == 24 and all(map(wall.viewport().rect().contains, cells))
    gap = min(c.top() for c in cells[wall.marks.no]) - max(
        c.bottom() for c in cells[wall.marks.yes]
    )
    assert gap > wall.fontMetrics().height()


def test_dragging_carries_one_mark_and_is_taken_back_at_once(qtbot, page):
    wall, before = page.wall, page.wall.marks.yes.tolist()
    qtbot.mousePress(wall.viewport(), Qt.MouseButton.LeftButton, pos=wall.cell_area(0).center())
    for position in (1, 23):
        qtbot.mouseMove(wall.viewport(), wall.cell_area(position).center())
    qtbot.mouseRelease(wall.viewport(), Qt.MouseButton.LeftButton)
    assert wall.marks.yes.tolist() == [False, False, *before[2:]]
    qtbot.keyClick(wall, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert wall.marks.yes.tolist() == before


def type_second_tag(qtbot, page, key, text, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.keyClick(page.wall, key, modifier)
    qtbot.keyClicks(page.second_tags.entry, text)
    qtbot.keyClick(page.second_tags.entry, Key.Key_Return)


def test_no_but_another_tag_is_one_step_with_the_page_and_can_be_repeated(qtbot, page, collection):
    photos, before = page.wall.photos, collection.labels
    type_second_tag(qtbot, page, Key.Key_B, "lake")
    click_cell(page.wall, 1, SHIFT)
    page.wall.set_cursor(2)
    page.fill_menu()
    assert page.menu.actions()[0].text() == "No, but it is “lake”"
    page.menu.actions()[0].trigger()
    qtbot.keyClick(page.wall, Key.Key_Return)
    assert verdicts(collection, "sea", photos[:3]) == [NO] * 3
    assert verdicts(collection, "lake", photos[:4]) == [YES, YES, YES, UNKNOWN]
    collection.write(collection.workspace.catalog.undo)
    assert collection.labels.verdicts().tolist() == before.verdicts().tolist()


def test_no_but_a_kind_of_the_tag_is_a_yes(qtbot, page, collection):
    photo = page.wall.photos[[-1]]
    page.wall.set_cursor(23)
    type_second_tag(qtbot, page, Key.Key_B, "sea|bay")
    assert page.wall.marks.yes[-1]
    qtbot.keyClick(page.wall, Key.Key_Return)
    assert verdicts(collection, "sea", photo) == verdicts(collection, "sea|bay", photo) == [YES]


@pytest.mark.parametrize(
    ("key", "modifier", "whose"),
    [
        (Key.Key_A, Qt.KeyboardModifier.NoModifier, [YES, NO]),
        (Key.Key_A, SHIFT, [YES]),
        (Key.Key_B, SHIFT, [NO]),
    ],
)
def test_a_page_is_given_a_second_tag(qtbot, page, collection, key, modifier, whose):
    photos = page.wall.photos
    qtbot.keyClick(page.wall, Key.Key_U)
    type_second_tag(qtbot, page, key, "trip", modifier)
    qtbot.keyClick(page.wall, Key.Key_Return)
    wanted = np.isin(verdicts(collection, "sea", photos), whose)
    assert verdicts(collection, "trip", photos) == np.where(wanted, YES, UNKNOWN).tolist()


def test_new_results_leave_the_page_alone(page, collection, sea, settle):
    photos, marks = page.wall.photos.tolist(), page.wall.marks
    others = np.setdiff1d(np.arange(64), photos)[:20]
    collection.write(tagging.decide, collection.workspace, others, sea, YES)
    settle(collection)
    assert (page.wall.photos.tolist(), page.wall.marks) == (photos, marks)


def test_undo_brings_the_page_back_with_its_marks(qtbot, page, collection):
    photos = page.wall.photos.tolist()
    qtbot.keyClick(page.wall, Key.Key_Right)
    qtbot.keyClick(page.wall, Key.Key_X, SHIFT)
    qtbot.keyClick(page.wall, Key.Key_Return)
    wait_for_page(qtbot, page)
    collection.write(collection.workspace.catalog.undo)
    assert page.wall.photos.tolist() == photos
    assert page.wall.marks.no.tolist() == [False] + [True] * (len(photos) - 1)
    collection.write(collection.workspace.catalog.redo)
    assert not np.isin(wait_for_page(qtbot, page), photos).any()


def test_when_pages_are_spent_it_says_so_and_f_finishes_and_goes_on(
    qtbot, page, collection, sea, settle
):
    truth = np.array(["sea" in draw_scene(number)[1] for number in range(64)])
    rest = np.flatnonzero(~truth & (collection.labels.column(sea) == UNKNOWN))[-3:]
    with collection.workspace.catalog.action("Tag") as edit:
        most = np.setdiff1d(np.arange(64), rest)
        edit.decide(most, sea, truth[most], Source.TYPED)
    settle(collection)
    page.turn_page()
    strip = page.strip
    qtbot.waitUntil(lambda: "hardly worth it" in strip.advice.text())
    settle(collection)
    left = range_text(review_progress(collection.workspace, collection.suggestions, sea).left_range)
    qtbot.waitUntil(lambda: strip.counts.text() == f"{truth.sum()} found, {left} left")

    offer = strip.next_tag.text()
    qtbot.keyClick(page.wall, Key.Key_F)
    qtbot.waitUntil(lambda: page.tag != sea)
    assert offer == f"Next: {collection.labels.vocabulary[page.tag].name} (N)"
    assert verdicts(collection, "sea", rest) == [UNKNOWN] * 3
    page.review(sea)
    qtbot.waitUntil(lambda: strip.advice.text().startswith("Finished on"))
    click(strip.finish)
    qtbot.waitUntil(lambda: strip.status.stage is TagStage.READY)


def test_search_result_is_reviewed_in_its_own_order_with_no_yes_unasked(qtbot, page, collection):
    collection.write(tagging.add_tags, collection.workspace, [], [("red boat",)])
    page.review(collection.labels.vocabulary.find(("red boat",)), Picked("x", np.array([7, 3, 5])))
    assert wait_for_page(qtbot, page).tolist() == [7, 3, 5]
    assert not page.wall.marks.yes.any()


def expected_mistakes(dialog):
    return int(dialog.summary.text().partition("expect ")[2].split()[0])


def test_bulk_accept_rests_on_a_spot_check_and_its_guesses_can_be_reviewed(qtbot, lonely):
    page = lonely(confidences := np.linspace(0.999, 0.7, 600))
    collection, tag = page.collection, page.tag
    click(page.bulk)
    dialog = page.findChild(BulkDialog)
    checked, accepted = wait_for_page(qtbot, dialog), np.flatnonzero(confidences >= 0.9)
    assert np.isin(checked, accepted).all() and np.ptp(checked) > len(accepted) / 2
    hoped = expected_mistakes(dialog)
    qtbot.keyClicks(dialog.wall, "x" * 10)
    assert expected_mistakes(dialog) > hoped + len(accepted) / 10
    qtbot.keyClick(dialog.wall, Key.Key_Return)

    guesses = np.setdiff1d(accepted, checked)
    assert collection.labels.guesses().photos.tolist() == guesses.tolist()
    assert collection.labels.confirmed(checked, tag)[:, 0].tolist() == [NO] * 10 + [YES] * 10
    assert len(collection.workspace.catalog.history()) == 2

    qtbot.waitUntil(lambda: page.guesses.text() == f"Check {len(guesses)} guesses")
    click(page.guesses)
    assert set(wait_for_page(qtbot, page)) == set(guesses[-24:])
    qtbot.keyClicks(page.wall, "x\r")
    assert collection.labels.guesses().photos.tolist() == guesses[:-24].tolist()
    assert sorted(verdicts(collection, "sea", guesses[-24:])) == [NO] + [YES] * 23


def test_cancelled_bulk_accept_keeps_the_marks_made_by_hand_alone(qtbot, lonely):
    page = lonely(np.full(100, 0.95))
    click(page.bulk)
    dialog = page.findChild(BulkDialog)
    first = wait_for_page(qtbot, dialog)[0]
    qtbot.keyClick(dialog.wall, Key.Key_X)
    qtbot.keyClick(dialog.wall, Key.Key_Escape)
    standing = page.collection.labels.standing()
    assert (standing.photos.tolist(), standing.values.tolist()) == ([first], [NO])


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
    wait_for_page(qtbot, page)
    at = page.wall.marks.no.argmax()
    assert page.wall.photos[at] == planted
    click_cell(page.wall, at)
    qtbot.keyClick(page.wall, key)
    truth[planted] = True
    assert (collection.labels.column(night) == truth).all()
    page.show()
    collection.write(collection.workspace.catalog.undo)
    assert (page.wall.photos[at], page.wall.marks.yes[at]) == (planted, True)


@pytest.mark.parametrize("in_bulk", [True, False])
def test_accepting_on_2000_photos_is_one_step_off_the_windows_thread(qtbot, lonely, in_bulk):
    page = lonely(np.full(2000, 0.95))
    collection, browsing, tag = page.collection, page.browsing, page.tag
    tagger = Tagger(collection, browsing)
    browsing.select(0, browsing.shown)
    rows = tagger.list_model
    qtbot.waitUntil(lambda: len(rows.seen.photos) == 2000 and any(rows.seen.rows))
    if in_bulk:
        click(page.bulk)
        wait_for_page(qtbot, dialog := page.findChild(BulkDialog))

    with collection.workspace.catalog.database.lock:
        if in_bulk:
            qtbot.keyClick(dialog.wall, Key.Key_Return)
        else:
            tagger.decide_at_cursor(YES)
        # The key has returned, though the catalog is too busy to take the step.
        assert collection.workspace.labels.yes_counts[tag] == 0
    qtbot.waitUntil(lambda: collection.labels.yes_counts[tag] == 2000)
    tagger.undo()
    qtbot.waitUntil(lambda: collection.labels.yes_counts[tag] == 0)
    assert tag in collection.labels.vocabulary


def test_a_first_page_of_long_shots_asks_and_does_not_say_probably_not(lonely):
    wall = lonely(np.linspace(0.45, 0.1, 60)).wall
    assert [group.heading for group in wall._groups] == ["Which of these are “sea”?"]
    assert not wall.marks.yes.any()


def test_pictures_of_one_shape_stand_in_columns(lonely):
    wall = lonely(np.linspace(0.9, 0.2, 22)).wall
    cells = [wall.cell_area(position) for position in range(len(wall.photos))]
    assert len({(cell.width(), cell.height()) for cell in cells}) == 1
