"""Random sittings on a real folder, checked after every step against `PlainModel`.

Set ANNOTOOL_EXAMPLES to run more of them than the suite does.
"""

import io
import os
import shutil
import tempfile
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from annotool.progress import silent
from annotool.workspace.curating import organising, tagging
from annotool.workspace.indexing import refreshing
from annotool.workspace.transfer import keywords, sidecars
from annotool.workspace.transfer.exporting import Format, export, export_file
from annotool.workspace.transfer.importing import ImportOptions, import_file
from annotool.workspace.workspace import Workspace
from tests.media.pictures import photo_folder
from tests.workspace.plain_model import NO, UNKNOWN, YES, PlainModel

EXAMPLES = int(os.environ.get("ANNOTOOL_EXAMPLES", "12"))
PHOTOS = range(2)
photos = st.sampled_from(PHOTOS)
picks = st.integers(0, 11)
"""Chooses among the tags that exist at that moment."""


class Sittings(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.folder = photo_folder(self.scratch / "photos", len(PHOTOS))
        self.files = [f"{photo}.jpg" for photo in PHOTOS]
        self.workspace = self.open()
        self.model, self.undone, self.past = PlainModel(), [], []
        self.clock = count()

    def teardown(self):
        self.workspace.close()
        shutil.rmtree(self.scratch)

    def open(self, library=None):
        workspace = Workspace(self.folder, library)
        refreshing.refresh_files(workspace, silent)
        keywords.read_keywords(workspace)
        return workspace

    def pick(self, number):
        if not self.model.names:
            self.type_new_tag(0, None)
        return list(self.model.names)[number % len(self.model.names)]

    def real_tag(self, tag):
        vocabulary = self.workspace.labels.vocabulary
        return vocabulary[vocabulary.find(self.model.path(tag))]

    def real_photo(self, photo, workspace=None):
        return (workspace or self.workspace).photos.paths.tolist().index(self.files[photo])

    @contextmanager
    def step(self, even_if_nothing_changes=False):
        before = deepcopy(self.model)
        yield next(self.clock)
        if self.model != before or even_if_nothing_changes:
            self.past.append(before)
            self.undone = []

    @initialize(random=st.builds(Random, st.integers()))
    def start_with_decisions_in_two_trees(self, random):
        for parent in (None, 0, 1, None, 3):
            self.type_new_tag(0, parent)
        for _ in range(12):
            self.decide(random.choice(PHOTOS), random.randrange(5), random.choice([YES, NO]))

    @rule(photo=photos, parent=st.none() | picks)
    def type_new_tag(self, photo, parent):
        parent = None if parent is None else self.pick(parent)
        with self.step() as time:
            self.model.add(tag := f"tag {time}", parent)
            self.model.decide(photo, tag, YES, time)
            tagging.add_tags(self.workspace, [self.real_photo(photo)], [self.model.path(tag)])

    @rule(photo=photos, number=picks, verdict=st.sampled_from([YES, NO, NO, UNKNOWN]))
    def decide(self, photo, number, verdict):
        tag = self.pick(number)
        with self.step(even_if_nothing_changes=True) as time:
            tagging.decide(self.workspace, self.real_photo(photo), self.real_tag(tag).id, verdict)
            self.model.decide(photo, tag, verdict, time)

    @rule(photo=photos, done=st.booleans())
    def set_done(self, photo, done):
        with self.step():
            tagging.set_done(self.workspace, self.real_photo(photo), done)
            earlier = self.model.done.pop(photo, set())
            if done:
                self.model.done[photo] = earlier | set(self.model.names)

    @rule()
    def undo(self):
        assert (self.workspace.catalog.undo() is not None) == bool(self.past)
        if self.past:
            self.undone.append(self.model)
            self.model = self.past.pop()

    @rule()
    def redo(self):
        assert (self.workspace.catalog.redo() is not None) == bool(self.undone)
        if self.undone:
            self.past.append(self.model)
            self.model = self.undone.pop()

    @rule(number=picks)
    def rename(self, number):
        tag = self.pick(number)
        with self.step() as time:
            organising.change_tag(self.workspace, replace(self.real_tag(tag), name=f"Né {time}"))
            self.model.names[tag] = f"Né {time}"

    @rule(number=picks, parent=st.none() | picks)
    def reparent(self, number, parent):
        tag, parent = self.pick(number), None if parent is None else self.pick(parent)
        if tag not in self.model.lineage(parent):
            with self.step():
                moved = replace(self.real_tag(tag), parent=parent and self.real_tag(parent).id)
                organising.change_tag(self.workspace, moved)
                self.model.parents[tag] = parent

    @rule(number=picks, other=picks)
    def merge(self, number, other):
        tag, into = self.pick(number), self.pick(other)
        if tag not in self.model.lineage(into):
            with self.step() as time:
                organising.merge_tags(self.workspace, self.real_tag(tag).id, self.real_tag(into).id)
                self.model.merge(tag, into, time)

    @rule(number=picks)
    def delete(self, number):
        tag = self.pick(number)
        with self.step():
            organising.delete_tag(self.workspace, self.real_tag(tag).id)
            self.model.delete(tag)

    @rule(
        picked=st.dictionaries(st.tuples(photos, picks), st.sampled_from([YES, NO]), min_size=1),
        overwrite=st.booleans(),
    )
    def import_table(self, picked, overwrite):
        rows = {(photo, self.pick(number)): verdict for (photo, number), verdict in picked.items()}
        lines = [
            f"{self.files[photo]},{'|'.join(self.model.path(tag)).upper()},{verdict.name}\n"
            for (photo, tag), verdict in rows.items()
        ]
        table = self.scratch / "table.csv"
        table.write_text("".join(["file,tag,verdict\n", *lines]), encoding="utf-8")
        with self.step() as time:
            imported = import_file(self.workspace, table, ImportOptions(overwrite=overwrite))
            assert len(imported.conflicts) == self.model.bring_in(rows, overwrite, time)

    @rule(photo=photos)
    def move_file(self, photo):
        old, self.files[photo] = self.files[photo], f"in {next(self.clock)}/a.jpg"
        (self.folder / self.files[photo]).parent.mkdir()
        (self.folder / old).rename(self.folder / self.files[photo])
        self.reopen()

    @rule()
    def reopen(self):
        self.workspace.close()
        self.workspace = self.open()

    @rule()
    def write_sidecars(self):
        plan = sidecars.plan_writing(self.workspace)
        assert not sidecars.write_keywords(self.workspace, plan).problems

    @rule()
    def restore_a_backup_elsewhere(self):
        export_file(self.workspace, self.scratch / "backup.jsonl", Format.JSON_LINES)
        with Workspace(self.folder, self.scratch / f"library {next(self.clock)}") as fresh:
            refreshing.refresh_files(fresh, silent)
            import_file(fresh, self.scratch / "backup.jsonl", ImportOptions())
            self.check(fresh)

    @invariant()
    def agrees(self):
        self.check(self.workspace)

    def check(self, workspace):
        model, labels = self.model, workspace.labels
        assert {labels.vocabulary.path(t) for t in labels.vocabulary} == set(
            map(model.path, model.names)
        )
        tags = [labels.vocabulary.find(model.path(tag)) for tag in model.names]
        out = io.StringIO()
        export(workspace, out, Format.PAIRS)
        assert {line.rpartition(",")[0] for line in out.getvalue().splitlines()[1:]} == {
            f"{self.files[photo]},{'|'.join(model.path(tag))},{word.verdict.name.lower()}"
            for photo in PHOTOS
            for tag, word in model.standing(photo).items()
        }
        for photo in PHOTOS:
            real = self.real_photo(photo, workspace)
            assert labels.verdicts(real, tags)[0].tolist() == [
                model.verdict(photo, tag) for tag in model.names
            ]
            assert labels.done[real] == (photo in model.done)


@pytest.mark.timeout(15 * EXAMPLES)
def test_the_workspace_agrees_with_the_plain_model(no_processes):
    run_state_machine_as_test(
        Sittings,
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=30,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],  # Shrinking on real files would take minutes.
        ),
    )
