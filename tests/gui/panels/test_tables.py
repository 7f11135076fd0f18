import numpy as np
import pytest
from PySide6.QtCore import QPoint

from annotool.gui.panels.comparison import ComparisonPanel
from annotool.gui.panels.history import HistoryPanel
from annotool.gui.panels.progress import ProgressPanel
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.finishing import finish_tag
from tests.guesses import add_guesses
from tests.gui.driving import click, press
from tests.gui.panels.pointing import cells, click_cell


def test_progress_follows_decisions_and_keeps_its_sort_and_selection(
    show, rest, collection, browsing, tag
):
    panel, workspace = show(ProgressPanel), collection.workspace
    table, header = panel.table, panel.table.horizontalHeader()
    assert cells(table, 0)[0] in panel.caption.text()
    click(header.viewport(), QPoint(20, header.height() // 2))
    assert cells(table, 0) == sorted(cells(table, 0))
    click_cell(table, row := cells(table, 0).index("beach"))
    assert browsing.tag == tag("beach")

    collection.write(tagging.decide, workspace, range(0, 48, 8), tag("beach"), Verdict.YES)
    rest(panel)
    verdicts = collection.labels.column(tag("beach"))
    found, rest_of_them = (
        np.sum(verdicts == Verdict.YES),
        np.flatnonzero(verdicts == Verdict.UNKNOWN),
    )
    assert [cells(table, column)[row] for column in (0, 2, 3)] == ["beach", str(found), "0"]
    assert [each.tag for each in table.chosen] == [tag("beach")]

    collection.write(add_guesses, workspace, tag("beach"), rest_of_them, 0.9)
    collection.write(finish_tag, workspace, collection.suggestions, tag("beach"))
    rest(panel)
    assert [cells(table, column)[row] for column in (1, 2, 3, 4)] == [
        "Finished",
        str(found),
        str(len(rest_of_them)),
        "0",
    ]


@pytest.fixture
def history(show, collection, tag):
    """The sample's own sitting, and then three steps in a new one."""
    workspace = collection.workspace
    collection.write(tagging.add_tags, workspace, [2, 3], [("sea",)])
    collection.write(tagging.decide, workspace, 4, tag("sea"), Verdict.NO)
    collection.write(add_guesses, workspace, tag("sea"), [5, 6], 0.9)
    return show(HistoryPanel)


def sea(panel):
    labels = panel.collection.workspace.labels
    return labels.column(labels.vocabulary.find(("sea",)))[2:7].tolist()


def test_history_counts_each_steps_yeses_and_noes(history):
    assert (cells(history.steps, 2), cells(history.steps, 3)) == (["2", "0", "2"], ["0", "1", "0"])


def test_an_old_step_shows_its_photos_and_is_reverted_alone(history, rest, browsing):
    assert cells(history.sittings, 1) == ["3", "1"]
    assert not history.revert_button.isEnabled()
    click_cell(history.steps, cells(history.steps, 1).index("Add “sea” on 2 photos"))
    press("Return")
    rest(history)
    assert browsing.shown.tolist() == [2, 3]
    click(history.revert_button)
    rest(history)
    assert sea(history) == [-1, -1, 0, 1, 1]
    assert cells(history.steps, 1)[0].startswith("Revert")
    history.collection.workspace.catalog.undo()
    assert sea(history) == [1, 1, 0, 1, 1]


def test_reverting_a_sitting_leaves_the_others(history, rest, collection):
    click_cell(history.sittings, 1)
    rest(history)
    click(history.revert_all_button)
    rest(history)
    assert not collection.labels.done.any()
    assert set(collection.labels.standing().photos) == {2, 3, 4, 5, 6}


def test_guesses_are_withdrawn_together(history, rest):
    click(history.withdraw_button)
    rest(history)
    assert sea(history) == [1, 1, 0, -1, -1]
    assert not history.withdraw_button.isEnabled()


def test_history_narrows_to_the_selected_photos(history, rest, browsing):
    history.only_selected.setFocus()
    press("Space")
    browsing.select(4)
    rest(history)
    assert cells(history.steps, 1) == ["Reject “sea” on 1 photo"]
    assert not history.revert_all_button.isEnabled()


def test_comparison_shows_both_models_and_says_when_labels_have_moved_on(
    show, rest, collection, browsing, tag
):
    panel = show(ComparisonPanel)
    assert "Press Compare" in panel.empty.advice.text()
    click(panel.compare_button)
    assert not panel.compare_button.isEnabled()
    rest(panel)
    assert [bar.name for bar in panel.precisions.bars] == ["OGL", "Context"]
    for column, bar in enumerate(panel.precisions.bars, start=1):
        shares = [float(text.rstrip("%")) for text in cells(panel.table, column)]
        assert np.mean(shares) == pytest.approx(100 * bar.value, abs=0.5)
    click_cell(panel.table, 0)
    assert browsing.tag == tag(cells(panel.table, 0)[0])
    collection.write(tagging.decide, collection.workspace, 4, tag("sea"), Verdict.NO)
    rest(panel)
    assert panel.caption.text().endswith("before your latest decisions")


def test_stopped_comparison_can_be_started_again(show, rest, collection):
    panel = show(ComparisonPanel)
    click(panel.compare_button)
    collection.cancel()
    rest(panel)
    assert panel.compare_button.isEnabled()
    assert "Press Compare" in panel.empty.advice.text()
