import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QDate, Qt

from annotool.gui.search.bar import FilterBar
from annotool.gui.widgets.dialog import TextDialog
from annotool.terms import Source, Verdict
from annotool.workspace.curating import searching, tagging
from annotool.workspace.curating.finding import Query, Sort, State
from annotool.workspace.indexing.stages import index
from tests.media.pictures import exif, save_photo

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def bar(qtbot, collection, browsing):
    bar = FilterBar(collection, browsing)
    qtbot.addWidget(bar)
    bar.resize(800, 200)
    bar.show()
    qtbot.mouseClick(bar.more, LEFT)
    return bar


def choose(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.findText(text))


def add(collection, photos, name):
    collection.write(tagging.add_tags, collection.workspace, photos, [(name,)])
    return collection.labels.vocabulary.find((name,))


def test_tags_combine_with_and_or_and_not(qtbot, bar, collection, browsing):
    for name, photos in {"a": [2, 3, 4, 5], "b": [2, 3, 6], "c": [4], "d": [3]}.items():
        add(collection, photos, name)
    for logic, name in (("With", "a"), ("Either", "b"), ("Either", "c"), ("Without", "d")):
        choose(bar.form.logic, logic)
        choose(bar.form.tag, name)
    assert browsing.shown.tolist() == [2, 4]
    assert [chip.text() for chip in bar.chips.buttons] == [
        "With a",
        "Either b",
        "or c",
        "Without d",
    ]
    qtbot.mouseClick(bar.chips.buttons[3], LEFT)
    assert browsing.shown.tolist() == [2, 3, 4]
    qtbot.mouseClick(bar.show_all, LEFT)
    assert len(browsing.shown) == 64


def test_tag_picked_from_the_completions_is_the_only_one_added(qtbot, bar, collection, browsing):
    qtbot.keyClicks(bar.form.tag, "nigh")
    completions = bar.form.tag.completer().popup()
    qtbot.keyClick(completions, Qt.Key.Key_Down)
    qtbot.keyClick(completions, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: not bar.form.tag.currentText())
    assert browsing.query.all_of == (collection.labels.vocabulary.find(("night",)),)


def test_state_source_and_name_filter(qtbot, bar, collection, browsing):
    collection.write(tagging.decide, collection.workspace, 5, add(collection, [4], "a"), Verdict.NO)
    choose(bar.state, "With rejections")
    assert browsing.shown.tolist() == [5]
    choose(bar.state, "Done")
    assert browsing.shown.tolist() == list(range(1, 64, 8))
    choose(bar.state, "All photos")
    choose(bar.form.source, "Typed")
    assert browsing.shown.tolist() == [4]
    choose(bar.form.source, "Any")
    qtbot.keyClicks(bar.search, "LE-01")
    qtbot.waitUntil(lambda: browsing.shown.tolist() == list(range(9, 19)))


def test_subfolder_and_date_filter(qtbot, bar, collection, browsing, folder, settle):
    (folder / "trip" / "day").mkdir(parents=True)
    for number, day in enumerate(("2020:05:01 23:59:00", "2020:05:02 00:01:00")):
        save_photo(folder / "trip" / "day" / f"{number}.jpg", number, exif=exif(1, day))
    collection.start_job("Indexing", lambda report: index(collection.workspace, report))
    settle(collection)
    for _ in range(2):
        qtbot.mouseClick(bar.more, LEFT)
    choose(bar.form.folder, "trip")
    choose(bar.sort, "Newest first")
    assert browsing.shown.tolist() == [65, 64]
    qtbot.keyClick(bar.form.dated, Qt.Key.Key_Space)
    bar.form.first_day.setDate(QDate(2020, 1, 1))
    bar.form.last_day.setDate(QDate(2020, 5, 1))
    assert browsing.shown.tolist() == [64]


def test_new_suggestions_reorder_only_what_was_not_yet_seen(bar, collection, browsing, settle):
    choose(bar.form.suggested, "sea")
    bar.form.confidence.setValue(1)
    sea, before = browsing.query.suggested, browsing.shown
    confidences = collection.suggestions.column(sea, collection.labels)
    assert (np.diff(confidences[before]) <= 0).all()

    browsing.last_seen = 5
    collection.write(tagging.decide, collection.workspace, before[0], sea, Verdict.NO)
    assert browsing.current == before[1]
    browsing.last_seen = 4
    settle(collection)
    assert browsing.shown[:5].tolist() == before[1:6].tolist()
    confidences = collection.suggestions.column(sea, collection.labels)
    assert (np.diff(confidences[browsing.shown[5:]]) <= 0).all()
    assert browsing.shown.tolist() != before[1:].tolist()

    collection.write(collection.workspace.catalog.undo)
    assert browsing.shown[0] == before[0]


def test_saved_filter_comes_back(qtbot, bar, browsing):
    query = Query(none_of=(1,), state=State.DONE, source=Source.IMPORTED, sort=Sort.ADDED)
    browsing.show(query)
    menu = bar.saved.menu()
    menu.aboutToShow.emit()
    menu.actions()[-1].trigger()
    dialog = bar.findChild(TextDialog)
    qtbot.keyClicks(dialog.entry, "R&D")
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    bar.clear()
    menu.aboutToShow.emit()
    assert menu.actions()[0].text() == "R&&D"
    menu.actions()[0].trigger()
    assert browsing.query == query
    assert bar.state.currentText() == "Done"


def test_copies_come_first_in_more_like_this_and_stack(
    qtbot, bar, collection, browsing, folder, settle
):
    shutil.copy(folder / "sample-003.jpg", folder / "z.jpg")
    collection.start_job("Indexing", lambda report: index(collection.workspace, report))
    settle(collection)
    browsing.select(2)
    bar.more_like_this()
    qtbot.waitUntil(lambda: browsing.picked is not None)
    assert set(browsing.shown[:2].tolist()) == {2, 64}

    bar.clear()
    qtbot.mouseClick(bar.stack, LEFT)
    browsing.select(2)
    assert 64 not in browsing.shown
    assert {2, 64} <= set(browsing.targets.tolist())
    assert browsing.stack_size(2) == len(browsing.targets)
    browsing.show(replace(browsing.query, stacked=False))
    assert 64 in browsing.shown


def test_text_search_becomes_a_review(qtbot, bar, collection, browsing, monkeypatch):
    monkeypatch.setattr(collection.workspace.views, "search", lambda text: np.arange(64.0))
    monkeypatch.setattr(searching, "MOST_FOUND", 3)
    qtbot.mouseClick(bar.by_content, LEFT)
    qtbot.keyClicks(bar.search, "red boat\r")
    qtbot.waitUntil(lambda: browsing.shown.tolist() == [63, 62, 61])
    qtbot.mouseClick(bar.review, LEFT)
    with qtbot.waitSignal(bar.review_requested) as request:
        qtbot.keyClick(bar.findChild(TextDialog), Qt.Key.Key_Return)
    assert request.args == [collection.labels.vocabulary.find(("red boat",)), browsing.picked]
