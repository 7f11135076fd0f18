import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from annotool.catalog.vocabulary import Tag, Vocabulary
from annotool.gui.state.commands import Command
from annotool.gui.state.completion import Completion
from annotool.gui.tagging.rows import Section
from annotool.terms import Source, Verdict
from annotool.workspace.curating.finding import Query, State
from annotool.workspace.learning import fitting
from annotool.workspace.learning.suggestions import Suggestions
from tests.fixed_suggestions import fixed_by_tag
from tests.guesses import add_guesses
from tests.gui.driving import (
    click,
    click_photo,
    click_row,
    names,
    press,
    rows,
    type_tag,
    verdict,
    write,
)

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN


def announce(window, confidences):
    """Let results arrive that give every photo these confidences, by tag id."""
    collection = window.collection
    count = len(collection.photos)
    by_tag = fixed_by_tag({t: np.full(count, c, np.float32) for t, c in confidences.items()}, 0.5)
    collection.suggestions = replace(collection.suggestions, by_tag=by_tag)
    collection.suggestions_changed.emit()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sea", ["new sea", "seagull", "Seaside|beach"]),
        (" VIENNA", ["Places|Austria|Vienna"]),
        ("wie", ["new wie", "Places|Austria|Vienna"]),
        ("Wien", ["Places|Austria|Vienna"]),
        ("austria|Graz", ["new Places|Austria|Graz"]),
        ("ria|v", ["new ria|v", "Places|Austria|Vienna"]),
        ("Smith\\, J", ["new Smith, J"]),
        (" | ", []),
    ],
)
def test_completion_finds_names_paths_and_synonyms_and_never_swaps_what_was_typed(typed, offered):
    tags = [
        Tag(0, None, "Places"),
        Tag(1, 0, "Austria"),
        Tag(2, 1, "Vienna", synonyms=("Wien",)),
        Tag(3, None, "seagull"),
        Tag(4, None, "Seaside"),
        Tag(5, 4, "beach"),
    ]
    offers = Completion(Vocabulary(tags)).offers(typed)
    found = ["new " * (each.tag is None) + "|".join(each.path) for each in offers]
    assert [each for each in found if each != "Seaside"] == offered


def test_typing_tags_for_a_selection_then_undo_and_redo(window):
    click_photo(window, 2)
    click_photo(window, 4, SHIFT)
    click_photo(window, 3, CONTROL)
    press("T")
    write("Places|Vienna, R&D <b>")
    press("Return")
    assert names(window) == ["Vienna", "R&D <b>"]
    assert [verdict(window, photo, "Places") for photo in (2, 3, 4)] == [YES, UNKNOWN, YES]
    assert window.commands[Command.UNDO].text() == "Undo: Add 2 tags on 2 photos"
    press("Ctrl+Z")
    assert names(window) == []
    press("Ctrl+Shift+Z", "Esc")

    click_photo(window, 3)
    press("T")
    write("vie")
    press("Tab", "Return", "Esc", "Shift+Right", "Shift+Right")
    assert verdict(window, 3, "Places", "Vienna") is YES
    assert [row.share for row in rows(window, Section.TAGS)] == ["2 of 3", "1 of 3"]
    click_row(window, rows(window, Section.TAGS)[0], NO)
    assert [verdict(window, photo, "Places", "Vienna") for photo in (3, 4, 5)] == [NO, NO, UNKNOWN]


def test_rejections_are_listed_and_can_be_cleared_and_guesses_confirmed(window):
    first, second, third = rows(window, Section.SUGGESTED)[:3]
    press("X", "P")
    assert (verdict(window, 0, *first.path), verdict(window, 0, *second.path)) == (NO, YES)
    click_row(window, rows(window, Section.REJECTED)[0], UNKNOWN)
    assert first.path[-1] in names(window, Section.SUGGESTED)

    workspace = window.collection.workspace
    window.collection.write(add_guesses, workspace, third.tag, [0], 0.9)
    (guess,) = (row for row in rows(window, Section.TAGS) if row.unconfirmed)
    click_row(window, guess, YES)
    assert workspace.labels.confirmed(0, third.tag) == YES

    suggest(window, {})
    press("D")
    assert workspace.labels.done[0]
    assert not rows(window, Section.SUGGESTED)
    click(window.tagging.done)
    assert not workspace.labels.done[0]


def suggest(window, confidences):
    """Put these in place of the model's, for every photo, with a threshold of 10%."""
    collection = window.collection
    collection.worker._publish = lambda _: None
    find = collection.labels.vocabulary.find
    collection.worker.suggestions = collection.suggestions = Suggestions(
        fixed_by_tag({find((n,)): np.full(64, c) for n, c in confidences.items()}, 0.1)
    )
    collection.suggestions_changed.emit()


@pytest.mark.parametrize("key", ["D", "Shift+D"])
def test_done_points_out_a_likely_suggestion_before_it_says_no(window, key):
    suggest(window, {"sea": 0.99, "snow": 0.4})
    press(key)
    assert (verdict(window, 0, "sea"), window.browsing.current) == (UNKNOWN, 0)
    assert "say no to “sea” (99%)." in window.status.note.text()
    assert window.tagger.list_model.seen.cursor.path == ("sea",)
    assert not window.tagging.done.isChecked()
    press(key)
    assert verdict(window, 0, "sea") == verdict(window, 0, "snow") == NO
    assert "no to “sea” (99%)" in window.status.note.text()


def test_grid_captions_name_likely_tags_only_and_mark_guesses(window):
    collection, grid = window.collection, window.photos.grid
    night = collection.labels.vocabulary.find(("night",))
    suggest(window, {"sea": 0.7, "snow": 0.15})
    collection.write(add_guesses, collection.workspace, night, [2], 0.9)
    grid.grab()
    assert (grid._captions[0][1], grid._captions[2][1]) == ("sea 70%", "night?")


def test_accepting_for_a_selection_keeps_an_earlier_rejection(window):
    row = rows(window, Section.SUGGESTED)[0]
    press("X")
    window.browsing.select(0, [0, 2])
    announce(window, {row.tag: 0.9})
    window.browsing.select(0, [0, 2, 3])
    press("P")
    assert [verdict(window, photo, *row.path) for photo in (0, 2, 3)] == [NO, YES, YES]


def test_results_between_looking_and_pressing_do_not_change_what_is_decided(window, qtbot):
    a, b, c = window.collection.labels.vocabulary.ids[:3].tolist()
    labels = window.collection.workspace.catalog

    def look_at(photo, confidences):
        announce(window, confidences)
        window.browsing.select(photo)

    look_at(2, {a: 0.9, b: 0.2})
    announce(window, {a: 0.1, b: 0.95, c: 0.99})
    assert [row.tag for row in rows(window, Section.SUGGESTED)] == [a, b, c]
    press("P")
    assert labels.labels.verdicts(2, [a, b, c]).tolist() == [[YES, UNKNOWN, UNKNOWN]]

    look_at(3, {a: 0.9, b: 0.2})
    announce(window, {a: 0.1, b: 0.95, c: 0.99})
    press("A")
    assert labels.labels.verdicts(3, [a, b, c]).tolist() == [[YES, UNKNOWN, UNKNOWN]]

    look_at(4, {})
    announce(window, {a: 0.9})
    press("X")
    click_row(window, rows(window, Section.SUGGESTED)[0], NO)
    assert labels.labels.verdicts(4, a) == UNKNOWN
    qtbot.waitUntil(lambda: window.tagger.list_model.seen.cursor is not None)
    press("X")
    assert labels.labels.verdicts(4, a) == NO


def test_tagging_a_photo_out_of_the_filter_keeps_the_scroll_position(window):
    window.browsing.show(Query(state=State.UNTAGGED))
    grid, shown = window.photos.grid, window.browsing.shown.tolist()
    grid.verticalScrollBar().setValue(500)
    position = grid.visible[grid.columns]
    click_photo(window, position)
    scrolled = grid.verticalScrollBar().value()
    press("Shift+P")
    assert shown[position] not in window.browsing.shown
    assert window.browsing.current == shown[position + 1]
    assert grid.verticalScrollBar().value() == scrolled > 0


def test_tag_and_next_alternated_quickly_land_on_their_own_photos(window, qtbot):
    press("T")
    for photo in range(12):
        write(f"n{photo % 3}")
        press("Return", "Right")
        qtbot.wait(photo % 4)
    for tag in range(3):
        tagged = [photo for photo in range(14) if verdict(window, photo, f"n{tag}") is YES]
        assert tagged == list(range(tag, 12, 3))


def test_pins_copy_and_paste_and_advancing_automatically(window):
    type_tag("mine")
    press(*["K"] * 3, "I", "Ctrl+C", "Right", "Right", "1")
    assert verdict(window, 2, "mine") is YES
    assert window.tagging.pins.buttons[0].isChecked()
    press("Alt+1")
    assert verdict(window, 2, "mine") is NO

    window.commands[Command.AUTO_ADVANCE].trigger()
    press("Right", "1", "Ctrl+V", "S", "D")
    assert [verdict(window, photo, "mine") for photo in (3, 4, 5, 6)] == [YES, YES, UNKNOWN, NO]
    assert window.browsing.current == 7


def test_a_stack_has_a_badge_and_is_tagged_as_one(open_folder, folder, qtbot):
    shutil.copy(folder / "sample-001.jpg", folder / "twin.jpg")
    window = open_folder(folder)
    grid = window.photos.grid
    grid.grab()
    qtbot.waitUntil(lambda: grid.thumbnails.settled)
    plain = grid.viewport().grab(grid.cell_area(0)).toImage()
    window.browsing.show(Query(stacked=True))
    assert grid.viewport().grab(grid.cell_area(0)).toImage() != plain
    assert window.tagging.title.text() == "2 photos"
    type_tag("both")
    assert verdict(window, 0, "both") is verdict(window, 64, "both") is YES


def test_the_queue_goes_on_with_photos_that_were_not_skipped(window, settle):
    press("Q")
    settle(window.collection)
    first = window.browsing.shown.tolist()
    assert window.photos.loupe.isVisible()
    assert not window.collection.labels.done[first].any()
    press(*["S"] * len(first))
    settle(window.collection)
    assert len(window.browsing.shown)
    assert not set(first) & set(window.browsing.shown.tolist())


def test_steps_after_a_large_one_are_saved_in_order_even_on_closing(
    open_folder, folder, monkeypatch, qtbot
):
    monkeypatch.setattr("annotool.gui.state.collection._MOST_PAIRS_AT_ONCE", 10)
    window = open_folder(folder)
    workspace = window.collection.workspace
    with workspace.catalog.database.lock:
        press("Ctrl+A")
        type_tag("all")
        press("Right")
        type_tag("one")
        press("Ctrl+Z")
        type_tag("two")
    with qtbot.waitSignal(window.navigation.closing):
        window.close()
    labels = workspace.labels
    assert (labels.sources(tags=labels.vocabulary.find(("all",))) == Source.TYPED).all()
    assert labels.vocabulary.find(("one",)) is None
    assert labels.verdicts(1, labels.vocabulary.find(("two",))) == YES


@pytest.mark.parametrize(("keys", "updates"), [("P", 0), ("X", 0), ("JP", 1), ("D", 1)])
def test_either_answer_at_the_cursor_is_worked_out_ahead_with_the_same_result(
    qtbot, window, monkeypatch, keys, updates
):
    collection, made, update = window.collection, [], fitting.update
    monkeypatch.setattr(collection.worker, "_rested_at", time.monotonic() + 600)
    monkeypatch.setattr(fitting, "update", lambda *given: made.append(update(*given)) or made[-1])
    before = collection.suggestions
    window.browsing.select(np.flatnonzero(~collection.labels.worked_on)[-1])
    qtbot.waitUntil(lambda: len(made) == 2)
    monkeypatch.setattr(collection.worker, "expect", lambda *_: None)
    press(*keys)
    if collection.labels is before.learned.labels:
        press("D")  # The first press pointed out a likely tag.
    qtbot.waitUntil(lambda: collection.suggestions_are_current)
    assert len(made) == 2 + updates
    afresh = update(collection.workspace, before)
    assert collection.suggestions.by_tag == afresh.by_tag != before.by_tag
