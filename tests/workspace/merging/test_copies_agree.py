"""Three copies of a catalog, edited apart and merged in any order, end up alike.

Set ANNOTOOL_EXAMPLES to run more of them than the suite does.
"""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from annotool.errors import AnnotoolError
from annotool.terms import Source, Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.merging.merge import merge
from annotool.workspace.merging.sources import find_other
from annotool.workspace.workspace import Workspace
from tests.folders import listed_workspace

EXAMPLES = int(os.environ.get("ANNOTOOL_EXAMPLES", "8"))
copies, photos, picks = st.integers(0, 2), st.integers(0, 2), st.integers(0, 11)
names = st.sampled_from(["sea", "sky", "dog", "cat", "tree", "boat"])


def contents(workspace):
    labels, vocabulary = workspace.labels, workspace.labels.vocabulary
    return {
        vocabulary.path(tag): (
            set(vocabulary[tag].synonyms),
            astuple(vocabulary[tag])[4:],
            labels.column(tag).tolist(),
            labels.sources(tags=tag).tolist(),
        )
        for tag in vocabulary
    }, labels.done.tolist()


def query(workspace, statement, *values):
    with workspace.catalog.database.reading() as connection:
        return connection.execute(statement, values).fetchall()


class Copies(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        (first := self.scratch / "0").mkdir()
        with listed_workspace(first, 3) as workspace:
            tagging.add_tags(workspace, [0], [("sea",), ("animal", "dog"), ("animal", "cat")])
        folders = [first, *(shutil.copytree(first, self.scratch / name) for name in "12")]
        self.copies = list(map(Workspace, folders))
        for workspace in self.copies:
            workspace.catalog.database.value("PRAGMA synchronous = OFF")
        self.said = []
        """The curators' decisions, oldest first: action's uid, photo, tag's uid, verdict."""

    def tag(self, copy, number):
        vocabulary = self.copies[copy].labels.vocabulary
        if not vocabulary:
            tagging.add_tags(self.copies[copy], [], [("sky",)])
            return self.tag(copy, number)
        return vocabulary[list(vocabulary)[number % len(vocabulary)]]

    def change(self, copy, number, **values):
        with suppress(AnnotoolError):  # The name is taken, or the tag would be below itself.
            organising.change_tag(self.copies[copy], replace(self.tag(copy, number), **values))

    @rule(copy=copies, name=names, parent=st.none() | picks)
    def new_tag(self, copy, name, parent):
        above = () if parent is None else self.tag(copy, parent).id
        path = () if parent is None else self.copies[copy].labels.vocabulary.path(above)
        tagging.add_tags(self.copies[copy], [], [(*path, name)])

    @rule(
        copy=copies, rows=st.lists(st.tuples(photos, picks, st.sampled_from(Verdict)), max_size=4)
    )
    def decide(self, copy, rows):
        workspace = self.copies[copy]
        for photo, number, verdict in rows:
            tag = self.tag(copy, number).id
            tagging.decide(workspace, photo, tag, verdict)
            ((action,),) = query(workspace, "SELECT uid FROM actions ORDER BY id DESC LIMIT 1")
            ((uid,),) = query(workspace, "SELECT uid FROM tags WHERE id = ?", tag)
            self.said.append((action, photo, uid, verdict))

    @rule(copy=copies, photo=photos, number=picks)
    def read_a_keyword(self, copy, photo, number):
        tag, workspace = self.tag(copy, number).id, self.copies[copy]
        is_undecided = not len(workspace.labels.standing(photo, tag))
        with workspace.catalog.action("Read keywords", undoable=False) as edit:
            edit.decide([photo] * is_undecided, tag, Verdict.YES, Source.FILE)

    @rule(copy=copies, photo=photos, done=st.booleans())
    def set_done(self, copy, photo, done):
        tagging.set_done(self.copies[copy], photo, done)

    @rule(copy=copies, number=picks, name=names)
    def rename(self, copy, number, name):
        self.change(copy, number, name=name)

    @rule(copy=copies, number=picks, private=st.booleans())
    def switch_private(self, copy, number, private):
        self.change(copy, number, private=private)

    @rule(copy=copies, number=picks, parent=st.none() | picks)
    def reparent(self, copy, number, parent):
        self.change(copy, number, parent=None if parent is None else self.tag(copy, parent).id)

    @rule(copy=copies, number=picks)
    def delete(self, copy, number):
        organising.delete_tag(self.copies[copy], self.tag(copy, number).id)

    @rule(copy=copies, number=picks, other=picks)
    def merge_tags(self, copy, number, other):
        with suppress(AnnotoolError):
            tags = self.tag(copy, number).id, self.tag(copy, other).id
            organising.merge_tags(self.copies[copy], *tags)

    @rule(copy=copies, redo=st.booleans())
    def undo_or_redo(self, copy, redo):
        catalog = self.copies[copy].catalog
        with suppress(AnnotoolError):  # It clashes with tags that were read from files since.
            catalog.redo() if redo else catalog.undo()

    @rule(pair=st.sampled_from(list(permutations(range(3), 2))))
    def merge_copies(self, pair):
        into, other = (self.copies[copy] for copy in pair)
        before, bytes_there = contents(into), other.location.catalog.read_bytes()
        if merge(into, find_other(other.root)).changed:
            after = contents(into)
            if not query(into, "SELECT 1 FROM tags WHERE uid IS NULL"):
                into.catalog.undo()
                assert contents(into) == before
                into.catalog.redo()
            assert not merge(into, find_other(other.root)).changed
            assert contents(into) == after
        assert other.location.catalog.read_bytes() == bytes_there
        assert not query(into, "PRAGMA foreign_key_check")

    def teardown(self):
        try:
            self.check_the_end()
        finally:
            for workspace in self.copies:
                workspace.close()
            shutil.rmtree(self.scratch)

    def check_the_end(self):
        first, *others = self.copies
        for into, other in [(first, each) for each in others] + [(each, first) for each in others]:
            merge(into, find_other(other.root))
        assert contents(others[0]) == contents(first) == contents(others[1])

        applied = {
            uid for (uid,) in query(first, "SELECT uid FROM actions WHERE state = 'applied'")
        }
        tags = dict(query(first, "SELECT uid, id FROM tags UNION SELECT uid, tag FROM tag_aliases"))
        logged = set(
            query(
                first, "SELECT uid, photo, tag, verdict FROM decisions JOIN actions ON id = action"
            )
        )
        newest = {}
        for action, photo, uid, verdict in self.said:
            if action in applied:
                assert (action, photo, tags[uid], verdict) in logged
                newest[photo, tags[uid]] = verdict
        merged = {tag for (tag,) in query(first, "SELECT merged_into FROM tag_versions")}
        vocabulary = first.labels.vocabulary
        for (photo, tag), verdict in newest.items():
            stands_alone = tag in vocabulary and vocabulary.subtree(tag) == vocabulary.lineage(tag)
            if stands_alone and tag not in merged and verdict is not Verdict.UNKNOWN:
                assert first.labels.verdicts(photo, tag) == verdict


@pytest.mark.timeout(30 * EXAMPLES)
def test_copies_merged_in_any_order_agree_and_the_newest_decision_stands():
    run_state_machine_as_test(
        Copies,
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=40,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],
        ),
    )
