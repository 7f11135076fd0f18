"""Every write takes its turn, and none fails in silence."""

import threading

import pytest

from annotool.errors import AnnotoolError
from annotool.gui.window.closing import ClosingBanner
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning import fitting
from annotool.workspace.write_queue import Writes
from tests.gui.driving import messages, press, type_tag, verdict
from tests.gui.test_review import wait_for_page


@pytest.fixture
def go_on():
    yield (event := threading.Event())
    event.set()


def fail(*_):
    raise AnnotoolError("The disk is full.")


def test_a_review_page_is_saved_after_a_slow_bulk_add(window, qtbot, settle, go_on):
    press("R")
    page, collection = window.reviews.by_tag, window.collection
    crossed, tag = wait_for_page(qtbot, page)[0], page.tag

    def add_to_all():
        go_on.wait(30)
        tagging.decide(collection.workspace, range(64), tag, Verdict.YES)

    collection.write(add_to_all, size=10**6)
    press("X")
    noes = page.wall.marks.no.sum()
    press("Return")
    go_on.set()
    settle(collection)
    assert collection.labels.verdicts(crossed, tag) == Verdict.NO
    assert collection.labels.yes_counts[tag] == 64 - noes


@pytest.mark.parametrize("stops", [False, True])
def test_a_bulk_add_that_fails_on_closing_keeps_the_window_open(window, qtbot, go_on, stops):
    window.collection.write(lambda: fail(go_on.wait(30)), size=10**6)
    assert not window.close()
    if stops:
        window.findChild(ClosingBanner).stop.click()
    go_on.set()
    qtbot.waitUntil(lambda: messages(window)[-1:] == ["The disk is full."])
    qtbot.wait(250)
    assert window.isVisible()
    assert window.close()


def test_a_long_export_holds_up_no_decision(window, go_on):
    window.collection.start_job("Exporting", lambda _: go_on.wait(30), writes=Writes.FILES)
    type_tag("meanwhile")
    assert verdict(window, 0, "meanwhile") is Verdict.YES
    window.collection.cancel()


def test_progress_shows_after_a_large_write_until_the_suggestions_are_back(
    window, qtbot, monkeypatch, go_on
):
    update, collection = fitting.update, window.collection
    monkeypatch.setattr("annotool.workspace.learning.worker._IDLE_SECONDS_BEFORE_A_FIT", 60)
    monkeypatch.setattr("annotool.workspace.learning.worker._MAX_SECONDS_BEFORE_A_FIT", 60)
    monkeypatch.setattr(fitting, "update", lambda *given: go_on.wait(30) and update(*given))
    collection.write(tagging.add_tags, collection.workspace, range(9), [("new",)], size=10**6)
    qtbot.waitUntil(lambda: window.status.activity.text() == "Updating the suggestions")
    assert window.status.bar.isVisible()
    go_on.set()
    qtbot.waitUntil(window.status.bar.isHidden, timeout=30_000)
    assert collection.labels.vocabulary.find(("new",)) in collection.suggestions.by_tag
