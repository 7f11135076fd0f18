"""Random accidents in a real folder, beside a second program whose database is out of date.

After every scan, each decision of the curator still stands on its picture, and no picture has a
tag that nobody gave it. Set ANNOTOOL_EXAMPLES to run more than the suite does.
"""

import os
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from lxml import etree

from annotool import open_collection
from annotool.terms import Source, Verdict
from annotool.workspace import restoring
from annotool.workspace.location import locate
from tests.folders import move_user_folders
from tests.media.pictures import save_photo

EXAMPLES = int(os.environ.get("ANNOTOOL_EXAMPLES", "5"))
TAGS = ["sea", "Black & White", "Places|Rome", "People|Smith, John"]
tags, picks = st.sampled_from(TAGS), st.integers(0, 11)
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
<dc:subject><rdf:Bag>{}</rdf:Bag></dc:subject>
<lr:hierarchicalSubject><rdf:Bag>{}</rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


@dataclass
class Shot:
    """A file's picture, and what the curator decided on it."""

    picture: int
    decided: dict = field(default_factory=dict)


class Accidents(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch, self.patch = Path(tempfile.mkdtemp()), pytest.MonkeyPatch()
        move_user_folders(self.patch, self.scratch)
        self.folder, self.numbers = self.scratch / "photos", count()
        self.files, self.gone = {}, []
        self.pictures = {}
        """By fingerprint."""
        self.given = defaultdict(set)
        """The tags that anyone ever gave to each picture."""
        self.database = {}
        """The second program's: the picture that it saw at each path, and its keywords."""
        self.saved = []
        for name in ("a.jpg", "b.jpg"):
            self.put(name, Shot(next(self.numbers)))
        self.collection = open_collection(self.folder)
        self.scan()

    def teardown(self):
        self.collection.close()
        self.patch.undo()
        shutil.rmtree(self.scratch)

    def put(self, name, shot, size=(240, 160)):
        save_photo(self.folder / name, shot.picture, size)
        self.take_away(name)
        self.files[name] = shot

    def take_away(self, name):
        if name in self.files:
            self.gone.append(self.files.pop(name))

    def pick(self, number):
        return sorted(self.files)[number % len(self.files)]

    def sidecar(self, name):
        return self.folder / f"{name}.xmp"

    def new_name(self, suffix=".jpg"):
        return f"{next(self.numbers)}{suffix}"

    # The curator

    @initialize(first=tags, second=tags)
    def begin(self, first, second):
        self.decide([(0, first, True), (1, second, True)], write=True)
        self.second_program_imports()

    @rule(rows=st.lists(st.tuples(picks, tags, st.booleans()), max_size=3), write=st.booleans())
    def decide(self, rows, write):
        for number, tag, yes in rows:
            self.collection.add_tags(tag, [name := self.pick(number)] * yes)
            if not yes:
                self.collection.remove_tags(tag, name)
            self.files[name].decided[tag] = yes
            self.given[self.files[name].picture].update([tag] * yes)
        if write:
            self.collection.export_keywords()
        self.check()

    @rule(how=st.sampled_from(["keep", "accept"]))
    def settle(self, how):
        changes = [change for change in self.collection.pending() if change.file in self.files]
        self.collection.settle(how, changes)
        for change in changes * (how == "accept"):
            shot, tag = self.files[change.file], "|".join(change.tag)
            shot.decided[tag] = change.verdict is Verdict.YES
            self.given[shot.picture].add(tag)
        self.check()

    # The second program

    @rule()
    def second_program_imports(self):
        """It knows a photo by its path, and reads a sidecar only once."""
        for name, shot in self.files.items():
            found = []
            if self.sidecar(name).exists():
                found = etree.parse(self.sidecar(name)).findall(".//{*}hierarchicalSubject//{*}li")
            self.database.setdefault(name, (shot.picture, {item.text for item in found}))

    @rule(number=picks, toggled=st.none() | tags)
    def second_program_writes(self, number, toggled):
        if (name := self.pick(number)) in self.database:
            picture, words = self.database[name]
            if toggled:
                words ^= {toggled}
                self.given[picture].add(toggled)
                self.given[self.files[name].picture].add(toggled)
            flat = {part for word in words for part in word.split("|")}
            bags = [
                "".join(f"<rdf:li>{escape(w)}</rdf:li>" for w in sorted(each))
                for each in (flat, words)
            ]
            self.sidecar(name).write_text(SIDECAR.format(*bags), encoding="utf-8")
            self.scan()

    # Accidents

    @rule(number=picks)
    def keep_a_copy_elsewhere(self, number):
        name = self.pick(number)
        paths = [path for path in (self.folder / name, self.sidecar(name)) if path.exists()]
        self.saved.append((name, self.files[name].picture, {p: p.read_bytes() for p in paths}))

    @rule(number=picks)
    def restore_older_files(self, number):
        if self.saved:
            name, picture, contents = self.saved[number % len(self.saved)]
            for path, content in contents.items():
                path.write_bytes(content)
            if name not in self.files or self.files[name].picture != picture:
                self.take_away(name)
                self.files[name] = Shot(picture)
            self.scan()

    @rule(number=picks, with_sidecar=st.booleans(), moved=st.booleans())
    def copy_or_move(self, number, with_sidecar, moved):
        old = self.pick(number)
        new, transfer = self.new_name(Path(old).suffix), shutil.move if moved else shutil.copy
        transfer(self.folder / old, self.folder / new)
        if with_sidecar and self.sidecar(old).exists():
            transfer(self.sidecar(old), self.sidecar(new))
        self.files[new] = self.files.pop(old) if moved else Shot(self.files[old].picture)
        self.scan()

    @rule(number=picks)
    def delete(self, number):
        if len(self.files) > 1:
            (self.folder / (name := self.pick(number))).unlink()
            self.take_away(name)
            self.scan()

    @rule(name=st.sampled_from(["a.jpg", "b.jpg"]))
    def save_another_picture_as(self, name):
        self.put(name, Shot(next(self.numbers)))
        self.scan()

    @rule(number=picks)
    def resize_and_convert(self, number):
        (self.folder / (old := self.pick(number))).unlink()
        picture = self.files[old].picture
        self.take_away(old)
        self.put(self.new_name(".png"), Shot(picture), (180, 120))
        self.scan()

    @rule(goes_on_unawares=st.booleans())
    def lose_the_catalog(self, goes_on_unawares):
        self.collection.close()
        shutil.rmtree(self.folder / ".annotool")
        if goes_on_unawares:
            with open_collection(self.folder) as collection:
                collection.add_tags("mislaid")
        restoring.restore(locate(self.folder))
        self.collection = open_collection(self.folder)
        self.scan()

    # What must hold

    def scan(self):
        self.collection.index()
        self.check()

    def holds(self, photo, shot):
        labels = self.collection.workspace.labels
        ids = [labels.vocabulary.find(tuple(tag.split("|"))) for tag in shot.decided]
        return not ids or (
            labels.verdicts(photo, ids)[0].tolist() == list(shot.decided.values())
            and set(labels.sources(photo, ids)[0].tolist()) <= {Source.TYPED, Source.REVIEWED}
        )

    def check(self):
        photos, labels = self.collection.workspace.catalog.snapshot
        present = {photos.paths[p]: p for p in range(len(photos)) if not photos.missing[p]}
        assert present.keys() == self.files.keys()
        for name, shot in self.files.items():
            self.pictures[photos.fingerprints[present[name]]] = shot.picture
            assert self.holds(present[name], shot)
        for shot in [shot for shot in self.gone if shot.decided]:
            heirs = [name for name, other in self.files.items() if other.picture == shot.picture]
            if found := [name for name in heirs if self.holds(present[name], shot)]:
                self.files[found[0]].decided |= shot.decided
                self.gone.remove(shot)
                continue
            keepers = {
                photo
                for photo in range(len(photos))
                if self.pictures[photos.fingerprints[photo]] == shot.picture
                if self.holds(photo, shot)
            }
            asked = {question.missing for question in self.collection.relink()}
            assert keepers & asked if heirs else keepers
        for photo, tag in zip(*labels.yeses(), strict=True):
            given = self.given[self.pictures[photos.fingerprints[photo]]]
            path = "|".join(labels.vocabulary.path(tag))
            assert any(f"{each}|".startswith(f"{path}|") for each in given)


@pytest.mark.timeout(30 * EXAMPLES)
def test_no_accident_changes_a_decision_or_puts_it_on_another_picture(no_processes):
    run_state_machine_as_test(
        Accidents,
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=20,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],  # Shrinking on real files would take minutes.
        ),
    )
