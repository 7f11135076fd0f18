from dataclasses import replace

import pytest

from annotool.errors import AnnotoolError
from annotool.terms import Source, Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.workspace import Workspace
from tests.folders import listed_workspace
from tests.guesses import add_guesses

YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN


@pytest.fixture
def workspace(tmp_path):
    with listed_workspace(tmp_path) as workspace:
        yield workspace


def tag(workspace, name):
    return tagging.add_tags(workspace, [], [tuple(name.split("|"))])[0]


def say(workspace, name, verdict, photo=0):
    tagging.decide(workspace, photo, tag(workspace, name), verdict)


def change(workspace, path, **changes):
    changed = tag(workspace, path)
    organising.change_tag(workspace, replace(workspace.labels.vocabulary[changed], **changes))


def known(workspace, photo=0):
    """Return the photo's verdicts, checking that a reopened catalog and each column agree."""
    labels = workspace.labels
    row = labels.verdicts(photo)[0].tolist()
    assert row == [labels.column(tag)[photo] for tag in labels.vocabulary]
    with Workspace(workspace.folder) as reopened:
        assert reopened.labels.verdicts()[photo].tolist() == row
        assert dict(reopened.labels.vocabulary) == dict(labels.vocabulary)
    names = ["|".join(labels.vocabulary.path(tag)) for tag in labels.vocabulary]
    return {name: verdict for name, verdict in zip(names, row, strict=True) if verdict != UNKNOWN}


def test_accepting_one_tag_says_nothing_about_others(workspace):
    tag(workspace, "sea")
    say(workspace, "beach", YES)
    assert known(workspace) == {"beach": YES}
    say(workspace, "beach", UNKNOWN)
    assert known(workspace) == {}


def test_names_compare_loosely_and_keep_their_first_spelling(workspace):
    assert tag(workspace, "Cão") == tag(workspace, " CA\u0303O ")
    assert tag(workspace, "Family|Tom") != tag(workspace, "Cats|Tom")
    assert workspace.labels.vocabulary[tag(workspace, "cão")].name == "Cão"


def test_child_implies_parents_and_no_on_parent_rules_out_children(workspace):
    tag(workspace, "A|C")
    say(workspace, "A|B", YES)
    say(workspace, "A", NO, photo=1)
    assert known(workspace) == {"A": YES, "A|B": YES}
    assert known(workspace, 1) == {"A": NO, "A|B": NO, "A|C": NO}


def test_newer_of_two_contradicting_decisions_wins(workspace):
    say(workspace, "A|B", YES)
    say(workspace, "A", NO)
    assert known(workspace) == {"A": NO, "A|B": NO}
    say(workspace, "A|C", YES)
    assert known(workspace) == {"A": YES, "A|C": YES}


def test_tags_of_an_exclusive_group_rule_each_other_out(workspace):
    change(workspace, "Season", exclusive=True)
    tag(workspace, "Season|Winter|Advent")
    say(workspace, "Season|Summer", YES)
    assert known(workspace)["Season|Winter|Advent"] == NO
    say(workspace, "Season|Winter", YES)
    assert known(workspace) == {"Season": YES, "Season|Summer": NO, "Season|Winter": YES}


def test_done_covers_only_the_tags_that_exist(workspace):
    tag(workspace, "sea")
    say(workspace, "A|B", YES)
    tagging.set_done(workspace, 0, True)
    tag(workspace, "sea|later")
    assert known(workspace) == {"A": YES, "A|B": YES, "sea": NO}
    tagging.set_done(workspace, 0, False)
    assert known(workspace) == {"A": YES, "A|B": YES}


def test_done_marks_for_different_tags_add_up(workspace):
    a, b, _ = (tag(workspace, name) for name in "abc")
    for scope in (a, b):
        with workspace.catalog.action("Import") as edit:
            edit.mark_done(0, scope)
    assert known(workspace) == {"a": NO, "b": NO}


def test_accepts_by_threshold_teach_nothing_until_confirmed(workspace):
    child = tag(workspace, "A|B")
    say(workspace, "A|B", NO, photo=2)
    add_guesses(workspace, child, [0, 1, 2], 0.9)
    tagging.set_done(workspace, 0, True)
    assert known(workspace) == {"A": YES, "A|B": YES}
    assert workspace.labels.confirmed([0, 1, 2]).tolist() == [[-1, -1], [-1, -1], [-1, NO]]
    say(workspace, "A|B", YES, photo=1)
    tagging.withdraw_guesses(workspace)
    assert workspace.labels.confirmed([0, 1]).tolist() == [[NO, NO], [YES, YES]]


def test_undo_and_redo_survive_a_restart(workspace):
    tagging.add_tags(workspace, [0], [("sea",)])
    say(workspace, "sea", NO)
    workspace.catalog.undo()
    with Workspace(workspace.folder) as later:
        assert later.catalog.redo().title == "Reject “sea” on 1 photo"
        assert known(later) == {"sea": NO}
        later.catalog.undo()
        later.catalog.undo()
        assert not later.labels.vocabulary
        say(later, "sky", YES)
        assert later.catalog.redo() is None


def test_undo_passes_over_keywords_read_from_files_and_keeps_their_tags(workspace):
    tagging.add_tags(workspace, [0], [("A", "B")])
    with workspace.catalog.action("Read keywords", undoable=False) as edit:
        edit.decide(1, edit.tag(("a", "b")), YES, Source.IMPORTED)
    workspace.catalog.undo()
    assert known(workspace) == {}
    assert known(workspace, 1) == {"A": YES, "A|B": YES}


def test_undo_that_would_give_two_tags_one_name_is_refused(workspace):
    change(workspace, "sea", name="ocean")
    with workspace.catalog.action("Read keywords", undoable=False) as edit:
        edit.decide(0, edit.tag(("sea",)), YES, Source.IMPORTED)
    with pytest.raises(AnnotoolError, match="clashes"):
        workspace.catalog.undo()
    assert known(workspace) == {"sea": YES}


def test_reverting_an_old_step_keeps_what_came_since(workspace):
    say(workspace, "sea", NO, photo=1)
    tagging.add_tags(workspace, [0, 1, 2], [("sea",)])
    step = workspace.catalog.undoable
    say(workspace, "sea", YES, photo=2)
    tagging.revert(workspace, [step])
    assert [known(workspace, photo) for photo in range(3)] == [{}, {"sea": NO}, {"sea": YES}]


def test_merge_shows_conflicts_keeps_the_newer_verdict_and_undoes(workspace):
    say(workspace, "sea", YES)
    say(workspace, "ocean", NO)
    say(workspace, "ocean|wave", YES, photo=1)
    sea, ocean = tag(workspace, "sea"), tag(workspace, "ocean")
    conflicts = organising.conflicts_of_merge(workspace, ocean, sea)
    assert (conflicts.photos.tolist(), conflicts.tags.tolist()) == ([0], [sea])
    organising.merge_tags(workspace, ocean, sea)
    assert known(workspace) == {"sea": NO, "sea|wave": NO}
    assert known(workspace, 1) == {"sea": YES, "sea|wave": YES}
    assert tag(workspace, "Ocean") == sea
    workspace.catalog.undo()
    assert known(workspace) == {"sea": YES, "ocean": NO, "ocean|wave": NO}


def test_merge_does_not_let_an_older_verdict_overrule_a_newer_one_on_a_relative(workspace):
    say(workspace, "ocean", NO)
    say(workspace, "sea|wave", YES)
    say(workspace, "ocean|wave", YES, photo=1)
    say(workspace, "sea", NO, photo=1)
    organising.merge_tags(workspace, tag(workspace, "ocean"), tag(workspace, "sea"))
    assert known(workspace) == {"sea": YES, "sea|wave": YES}
    assert known(workspace, 1) == {"sea": NO, "sea|wave": NO}


def test_moving_a_tag_shows_conflicts_and_refuses_cycles(workspace):
    say(workspace, "Vienna", YES)
    say(workspace, "Austria", NO)
    vienna = workspace.labels.vocabulary[tag(workspace, "Vienna")]
    moved = replace(vienna, parent=tag(workspace, "Austria"))
    assert organising.conflicts_of_change(workspace, moved).tags.tolist() == [vienna.id]
    organising.change_tag(workspace, moved)
    with pytest.raises(AnnotoolError, match="below itself"):
        change(workspace, "Austria", parent=vienna.id)


def test_deleted_tag_comes_back_with_its_decisions(workspace):
    say(workspace, "A|B", YES)
    organising.delete_tag(workspace, tag(workspace, "A"))
    assert known(workspace) == {}
    workspace.catalog.undo()
    assert known(workspace) == {"A": YES, "A|B": YES}


def test_changed_tags_are_those_whose_verdicts_differ(workspace):
    parent, child, _ = tag(workspace, "A"), tag(workspace, "A|B"), tag(workspace, "sea")
    before = workspace.labels
    say(workspace, "A|B", YES)
    assert workspace.labels.changed_tags(before).tolist() == [parent, child]
    new = tag(workspace, "new")
    assert workspace.labels.changed_tags(before).tolist() == [parent, child, new]


def test_two_open_catalogs_see_each_others_decisions(workspace):
    with Workspace(workspace.folder) as other:
        say(other, "sea", YES)
    say(workspace, "Sea", YES, photo=1)
    assert known(workspace) == known(workspace, 1) == {"sea": YES}
