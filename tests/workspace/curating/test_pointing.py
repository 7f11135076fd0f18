import shutil

import pytest

import annotool
from annotool.errors import AnnotoolError
from annotool.terms import Box, Verdict
from annotool.workspace.curating import organising, pointing, tagging
from annotool.workspace.workspace import Workspace

NOSE, TAIL = Box(0.1, 0.2, 0.3, 0.4), Box(0.5, 0.5, 1, 1)


@pytest.fixture
def workspace(folder):
    with Workspace(folder) as opened:
        yield opened


def test_a_box_is_a_yes_that_is_stored_undone_and_redone(workspace, folder):
    before = workspace.labels
    rex = pointing.add_box(workspace, 2, ("Pets", "Rex"), NOSE)
    pets = workspace.labels.vocabulary[rex].parent
    assert workspace.labels.verdicts(2, rex) == Verdict.YES
    assert workspace.labels.boxes(rex) == workspace.labels.boxes(pets) == [(2, NOSE)]

    before = workspace.labels
    pointing.add_box(workspace, 2, ("Pets", "Rex"), TAIL)
    assert set(workspace.labels.changed_tags(before)) == {pets, rex}
    workspace.catalog.undo()
    assert workspace.labels.boxes(rex) == [(2, NOSE)]
    workspace.catalog.redo()
    pointing.remove_box(workspace, workspace.labels.boxes_on(2)[0])
    with Workspace(folder) as again:
        assert again.labels.boxes(rex) == workspace.labels.boxes(rex) == [(2, TAIL)]
    tagging.revert(workspace, workspace.catalog.history()[:2])
    assert workspace.labels.boxes(rex) == [(2, NOSE)]


def test_a_box_counts_only_while_its_photo_has_the_tag_and_follows_a_merge(workspace):
    rex = pointing.add_box(workspace, 2, ("Rex",), NOSE)
    tagging.decide(workspace, 2, rex, Verdict.NO)
    assert workspace.labels.boxes(rex) == workspace.labels.boxes_on(2) == []
    workspace.catalog.undo()
    (dog,) = tagging.add_tags(workspace, [], [("dog",)])
    organising.merge_tags(workspace, rex, dog)
    assert workspace.labels.boxes_on(2) == [(2, dog, NOSE)]


@pytest.mark.parametrize("sides", [(10, 10, 90, 90), (0.5, 0, 0.5, 1), (0, 0, 1, float("nan"))])
def test_what_is_no_box_is_refused(workspace, sides):
    with pytest.raises(AnnotoolError, match="fractions from 0 to 1"):
        pointing.add_box(workspace, 2, ("Rex",), Box(*sides))


def test_boxes_come_back_from_the_full_backup(folder, drawn_sample, tmp_path):
    with annotool.open_collection(folder) as collection:
        collection.add_box("Pets|Rex", "sample-003.jpg", NOSE)
        collection.export(tmp_path / "all.jsonl", format="jsonl")
    other = shutil.copytree(drawn_sample, tmp_path / "other", ignore=lambda *_: [".annotool"])
    with annotool.open_collection(other) as collection:
        collection.index()
        collection.import_tags(tmp_path / "all.jsonl")
        assert collection.boxes("Pets") == [("sample-003.jpg", NOSE)]
