import weakref

import numpy as np

from annotool.gui.tagging.rows import Section
from annotool.terms import Verdict
from tests.gui.driving import click_photo, click_row, names, press, rows, type_tag, verdict


def test_the_whole_loop_survives_reopening(open_folder, folder, settle, qtbot):
    window = open_folder(folder)
    collection = window.collection
    click_photo(window, 0)
    type_tag("favourite")
    settle(collection)
    assert names(window) == ["favourite"]
    tag = collection.labels.vocabulary.find(("favourite",))

    def ranking():
        return np.argsort(-collection.suggestions.column(tag, collection.labels)).tolist()

    before = ranking()
    window.browsing.show_suggested(tag)
    rejected = window.browsing.current
    assert names(window, Section.SUGGESTED)[0] == "favourite"
    press("X")
    settle(collection)
    assert ranking().index(rejected) > before.index(rejected)

    window.browsing.show(window.browsing.query.cleared())
    click_photo(window, accepted := 2 if rejected != 2 else 3)
    first = rows(window, Section.SUGGESTED)[0]
    click_row(window, first, Verdict.YES)
    assert names(window) == [first.path[-1]]
    window.close()

    window = open_folder(folder)
    assert window.browsing.current == accepted
    assert verdict(window, 0, "favourite") is Verdict.YES
    assert verdict(window, accepted, *first.path) is Verdict.YES
    window.browsing.select(rejected)
    assert names(window, Section.REJECTED) == ["favourite"]
    assert "favourite" not in names(window, Section.SUGGESTED)


def test_an_outdated_model_is_freed_without_the_cycle_collector(qtbot, window, settle):
    collection = window.collection
    press("Ctrl+I")
    for loader in window.inspector.panels.values():
        window.inspector.tabs.setCurrentWidget(loader)
        qtbot.waitUntil(lambda panel=loader: panel.panel and panel.panel.settled, timeout=60_000)
    press("Esc")
    window.navigation.review(collection.labels.vocabulary.find(("sea",)))
    qtbot.waitUntil(lambda: window.reviews.by_tag.wall.is_seen, timeout=60_000)
    press("Esc")
    settle(collection)
    features = weakref.ref(collection.suggestions.learned.model.confidences_.features)
    collection.worker.refit()
    settle(collection)
    qtbot.waitUntil(lambda: features() is None, timeout=10_000)
