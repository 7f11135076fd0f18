import numpy as np
import pytest

from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.checking import doubted_decisions
from annotool.workspace.learning.fitting import fit
from tests.clusters import clustered_rows, clustered_workspace
from tests.guesses import add_guesses


@pytest.fixture
def workspace(tmp_path):
    with clustered_workspace(tmp_path, clustered_rows(120), done=90) as workspace:
        yield workspace


def pairs(workspace, doubts):
    names = [workspace.labels.vocabulary[tag].name for tag in doubts.tags.tolist()]
    return set(zip(doubts.photos.tolist(), names, doubts.yes.tolist(), strict=True))


def test_wrong_and_forgotten_tags_are_doubted_until_they_are_mended(workspace):
    (beach,) = tagging.add_tags(workspace, 1, [("beach",)])
    tagging.decide(workspace, 3, beach, Verdict.UNKNOWN)
    suggestions = fit(workspace)
    doubts = doubted_decisions(workspace, suggestions)
    assert pairs(workspace, doubts) == {(1, "beach", True), (3, "beach", False)}

    tagging.decide(workspace, 1, beach, Verdict.NO)
    assert pairs(workspace, doubted_decisions(workspace, suggestions)) == {(3, "beach", False)}


def test_decision_that_the_curator_repeats_is_not_doubted_again(workspace):
    (beach,) = tagging.add_tags(workspace, [1, 2], [("beach",)])
    tagging.decide(workspace, 1, beach, Verdict.YES)
    assert pairs(workspace, doubted_decisions(workspace, fit(workspace))) == {(2, "beach", True)}


def test_wrong_child_is_listed_without_its_parent(workspace):
    tagging.add_tags(workspace, [1, *range(0, 90, 3)], [("coast", "sand")])
    tagging.set_done(workspace, np.arange(90), True)
    assert pairs(workspace, doubted_decisions(workspace, fit(workspace))) == {(1, "sand", True)}


def test_accepts_by_threshold_are_not_the_curators_decisions(workspace):
    beach = workspace.labels.vocabulary.find(("beach",))
    add_guesses(workspace, beach, [91, 92], 0.9)
    assert not len(doubted_decisions(workspace, fit(workspace)))


@pytest.mark.parametrize("examples", [1, 12])
def test_a_whole_page_of_wrong_yeses_is_doubted_and_a_right_page_is_not(tmp_path, examples):
    with clustered_workspace(tmp_path, clustered_rows(600)) as workspace:
        tagging.add_tags(workspace, np.arange(examples) * 3, [("beach",)])
        tagging.add_tags(workspace, np.arange(300, 360, 3), [("beach",)])
        assert not len(doubted_decisions(workspace, fit(workspace)))
        workspace.catalog.undo()

        tagging.add_tags(workspace, cities := np.arange(301, 418, 3), [("beach",)])

        assert set(doubted_decisions(workspace, fit(workspace)).photos) >= set(cities)
