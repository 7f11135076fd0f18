import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from annotool import open_collection
from annotool.catalog.files import FileRecord
from annotool.exchange import keyword_files
from annotool.exchange.keyword_fields import Field
from annotool.exchange.sidecar import Sidecar
from annotool.media.formats import Unreadable
from annotool.terms import Source, Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.transfer import keywords, sidecars
from annotool.workspace.transfer.keywords import read_keywords
from annotool.workspace.transfer.pending import Settlement, pending_changes, settle
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import HARD_NAMES, exiftool_reads, needs_exiftool, xmp
from tests.folders import file_of
from tests.media.pictures import photo_folder, save_photo

ROME_AND_SKY = {
    "subject": ["Places", "Rome", "sky"],
    "lightroom": ["Places|Rome", "sky"],
    "digikam": ["Places/Rome", "sky"],
}


class Collection:
    """A folder whose files are listed by hand, so that a test costs no decoding."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = Workspace(folder)

    def photo(self, *names, **embedded):
        with self.workspace.catalog.changing_files() as files:
            photo = files.new_photo()
            for name in names:
                self.embed(name, **embedded)
                files.save(FileRecord(None, photo, name, "still", 1, 1, str(photo)))

    def embed(self, name, **fields):
        save_photo(self.folder / name, format="JPEG", xmp=xmp(**fields) if fields else b"")

    def sidecar(self, name, **fields):
        (self.folder / name).write_bytes(xmp(**fields))

    def tags(self, photo=0):
        self.notes = "\n".join(read_keywords(self.workspace).notes)
        labels = self.workspace.labels
        standing = labels.standing(photo)
        yeses = standing.tags[standing.values == Verdict.YES]
        return {"|".join(labels.vocabulary.path(tag)) for tag in yeses}

    def add(self, *names, photo=0):
        tagging.add_tags(self.workspace, [photo], [tuple(name.split("|")) for name in names])

    def decide(self, name, verdict):
        tagging.decide(self.workspace, [0], self.workspace.labels.vocabulary.find((name,)), verdict)

    def change(self, name, /, **properties):
        vocabulary = self.workspace.labels.vocabulary
        tag = vocabulary[vocabulary.find((name,))]
        organising.change_tag(self.workspace, replace(tag, **properties))

    def write(self, photos=None):
        return sidecars.write_keywords(
            self.workspace, sidecars.plan_writing(self.workspace, photos)
        )

    def pending(self):
        read_keywords(self.workspace)
        changes = pending_changes(self.workspace)
        return {"-+"[change.verdict] + "|".join(change.tag) for change in changes}

    def settle(self, how):
        settle(self.workspace, pending_changes(self.workspace), Settlement(how))

    def written(self):
        return {
            path.name: Sidecar(path).fields().get(Field.LIGHTROOM)
            for path in self.folder.glob("*.[xX][mM][pP]")
        }


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.setattr(keywords, "run_isolated", lambda read, jobs, _: (read(j) for j in jobs))
    collection = Collection(tmp_path)
    with collection.workspace:
        yield collection


def test_indexing_reads_keywords_and_export_writes_them(tmp_path, annotool):
    save_photo(tmp_path / "a.jpg", 0, xmp=xmp(subject=["Rome"], lightroom=["Places|Rome"]))
    save_photo(tmp_path / "b.jpg", 1)
    annotool("index", tmp_path)
    assert annotool("export", tmp_path).stdout == "file,tags\na.jpg,Places|Rome\nb.jpg,\n"

    assert "a.jpg.xmp" in annotool("export", tmp_path, "--format", "xmp", "--dry-run").stdout
    assert not list(tmp_path.glob("*.xmp"))
    first = annotool("export", tmp_path, "--format", "xmp").stderr
    assert "1 file to write" in first
    assert "Lightroom" in first
    assert [path.name for path in tmp_path.glob("*.xmp")] == ["a.jpg.xmp"]
    assert "No file needs writing" in annotool("export", tmp_path, "--format", "xmp").stderr


def test_tags_follow_a_file_that_was_moved_and_edited_at_once(tmp_path, annotool):
    save_photo(tmp_path / "a.jpg", xmp=xmp(subject=["sea", "sky"]))
    annotool("index", tmp_path)
    with Workspace(tmp_path) as workspace:
        tagging.add_tags(workspace, [0], [("typed",)])
    (tmp_path / "a.jpg").unlink()
    save_photo(tmp_path / "sub" / "b.jpg", xmp=xmp(subject=["sea", "sun"]))
    annotool("index", tmp_path)
    assert annotool("export", tmp_path).stdout == 'file,tags\nsub/b.jpg,"sea;sun;typed"\n'


def test_photos_renamed_without_their_sidecars_keep_their_own_tags(here):
    here.photo("1.jpg")
    here.photo("2.jpg")
    here.add("sea", photo=0)
    here.add("sky", photo=1)
    here.write()
    with here.workspace.catalog.changing_files() as files:
        for photo, name in ((1, "3.jpg"), (0, "2.jpg")):
            file = file_of(files, photo)
            (here.folder / file.path).rename(here.folder / name)
            files.save(file._replace(path=name))
    assert [here.tags(0), here.tags(1)] == [{"sea"}, {"sky"}]
    here.write()
    assert here.written().items() >= {"2.jpg.xmp": ["sea"], "3.jpg.xmp": ["sky"]}.items()


def test_a_sidecar_with_keywords_comes_before_embedded_ones(here):
    here.photo("a.jpg", subject=["stale"])
    here.sidecar("a.jpg.XMP", subject=["sea"])
    here.photo("b.jpg", subject=["inside"])
    here.sidecar("b.xmp")
    here.photo("c.NEF", "c.JPG", subject=["stale"])
    here.sidecar("c.xmp", subject=["sky"])
    assert [here.tags(photo) for photo in range(3)] == [{"sea"}, {"inside"}, {"sky"}]
    assert here.workspace.catalog.undoable is None
    assert [c.file for c in pending_changes(here.workspace)] == ["a.jpg", "c.JPG"]
    here.settle("keep")
    assert not here.pending()
    assert here.workspace.labels.vocabulary.find(("stale",)) is None


def test_an_unchanged_file_is_not_opened_again(here, monkeypatch):
    here.photo("a.jpg", subject=["sea"])
    here.add("sky")
    here.write()
    monkeypatch.setattr(keywords, "read_edits", None)
    assert here.tags() == {"sea", "sky"}


@pytest.mark.parametrize("verdict", [Verdict.NO, Verdict.UNKNOWN])
def test_a_tag_removed_here_stays_removed(here, verdict):
    here.photo("a.jpg", subject=["sea", "sky"])
    assert here.tags() == {"sea", "sky"}
    here.decide("sea", verdict)
    here.embed("a.jpg", subject=["sea", "sky", "sun"])
    assert here.tags() == {"sky", "sun"}


@pytest.mark.parametrize(
    "edited",
    [
        {"subject": ["sky"], "lightroom": ["sky"], "digikam": ["Places/Rome", "sky"]},
        {
            "subject": ["Places", "Rome", "sky"],
            "lightroom": ["Places|Rome", "sky"],
            "digikam": ["sky"],
        },
        {
            "subject": ["sky"],
            "lightroom": ["Places|Rome", "sky"],
            "digikam": ["Places/Rome", "sky"],
        },
    ],
    ids=["Lightroom", "Immich", "Explorer"],
)
def test_a_tag_removed_elsewhere_stays_removed_though_other_fields_keep_it(here, edited):
    here.photo("a.jpg")
    here.sidecar("a.jpg.xmp", **ROME_AND_SKY)
    here.tags()
    here.sidecar("a.jpg.xmp", **edited)
    assert here.tags() == {"sky"}
    assert "removed, as in the files:\n  Places|Rome: a.jpg" in here.notes
    here.write()
    assert here.written() == {"a.jpg.xmp": ["sky"]}


def test_changes_on_all_three_sides_are_merged(here):
    here.photo("a.jpg", subject=["a", "b", "c", "d"])
    here.write()
    here.decide("a", Verdict.NO)
    here.add("typed")
    here.embed("a.jpg", subject=["a", "c", "d", "inside"])
    here.sidecar("a.jpg.xmp", subject=["a", "b", "d", "beside"])
    here.write()
    assert here.written() == {"a.jpg.xmp": ["beside", "d", "inside", "typed"]}
    assert here.pending() == {"-c"}


def test_what_a_copied_sidecar_lacks_is_a_pending_change(here):
    here.photo("a.jpg", subject=["sea", "sky"])
    here.photo("b.jpg", subject=["sea", "sky"])
    here.tags()
    here.sidecar("a.jpg.xmp", subject=["sea"])
    here.sidecar("b.jpg.xmp", subject=["sun"])
    assert [here.tags(0), here.tags(1)] == [{"sea", "sky"}, {"sea", "sky", "sun"}]
    assert [str(c) for c in pending_changes(here.workspace)] == ["a.jpg: the file lacks sky"]


def test_a_missing_unreadable_or_stripped_source_removes_nothing(here):
    here.photo("a.jpg", subject=["sea"])
    here.add("Places|Rome")
    here.write()
    sidecar, everything = here.folder / "a.jpg.xmp", {"sea", "Places|Rome"}
    here.sidecar(sidecar.name, subject=["Places", "Rome", "sea"])
    assert here.tags() == everything
    sidecar.write_bytes(b"<broken")
    assert here.tags() == everything
    assert "a.jpg.xmp cannot be read" in here.notes
    assert "not well-formed" in here.write().problems[0]
    assert sidecar.read_bytes() == b"<broken"
    for damage in (sidecar.unlink, lambda: here.sidecar(sidecar.name), lambda: here.embed("a.jpg")):
        damage()
        assert here.tags() == everything


def test_a_keyword_added_elsewhere_does_not_reverse_a_rejection(here):
    here.photo("a.jpg")
    here.add("sea")
    here.decide("sea", Verdict.NO)
    here.sidecar("a.jpg.xmp", subject=["sea"])
    assert here.tags() == set()
    assert here.pending() == {"+sea"}


def test_a_renamed_tag_is_still_known_by_its_old_name_in_files(here):
    here.photo("a.jpg", subject=["dog", "cat", "sea"])
    here.tags()
    here.change("dog", name="hound")
    here.change("cat", name="kitten")
    here.embed("a.jpg", subject=["dog", "sea"])
    assert here.tags() == {"hound", "sea"}


def test_dropping_a_parents_own_entry_keeps_its_children(here):
    here.photo("a.jpg", lightroom=["Places", "Places|Rome"])
    here.tags()
    here.embed("a.jpg", lightroom=["Places|Rome"])
    assert "Places|Rome" in here.tags()


def test_a_write_that_the_catalog_never_heard_of_loses_nothing(here, monkeypatch):
    here.photo("a.jpg")
    here.add("secret", "dog", "sea")
    here.write()
    here.change("secret", private=True)
    here.change("dog", name="hound")
    monkeypatch.setattr(sidecars, "remember", lambda *_: None)
    here.write()
    assert here.written() == {"a.jpg.xmp": ["hound", "sea"]}
    assert here.tags() == {"secret", "hound", "sea"}


def test_each_file_gets_the_sidecar_that_other_programs_look_for(here):
    for names in (["a.NEF", "a.JPG"], ["b.jpg"], ["c.jpg"], ["c.png"], ["d.CR2"], ["d.CR2.jpg"]):
        here.photo(*names)
    here.sidecar("B.xmp")
    here.sidecar("c.xmp", subject=["whose?"])
    here.sidecar("d.CR2.xmp")
    for photo in range(5):
        here.add(f"tag {photo}", photo=photo)
    here.write()
    assert here.written() == {
        "a.xmp": ["tag 0"],
        "a.JPG.xmp": ["tag 0"],
        "B.xmp": ["tag 1"],
        "c.xmp": None,
        "c.jpg.xmp": ["tag 2"],
        "c.png.xmp": ["tag 3"],
        "d.CR2.xmp": ["tag 4"],
    }


def test_an_empty_sidecar_hides_embedded_keywords_that_were_removed(here):
    here.photo("a.jpg", subject=["sea"])
    here.tags()
    here.decide("sea", Verdict.NO)
    assert sidecars.plan_writing(here.workspace).changes[0].removed == [("sea",)]
    here.write()
    assert here.written() == {"a.jpg.xmp": []}


def test_a_selection_of_many_batches_is_written_and_read_back(here, monkeypatch):
    monkeypatch.setattr(keyword_files, "FILES_PER_BATCH", 2)
    for photo in range(4):
        here.photo(f"{photo}.jpg")
    tagging.add_tags(here.workspace, range(4), HARD_NAMES)
    assert here.write([0, 3]).written == 2

    here.workspace.close()
    shutil.rmtree(here.folder / ".annotool")
    again = Collection(here.folder)
    with again.workspace:
        again.photo("3.jpg")
        again.photo("2.jpg")
        assert again.tags(0) == set(map("|".join, HARD_NAMES))
        assert again.tags(1) == set()


def test_a_sidecar_edited_after_the_plan_is_left_alone(here):
    here.photo("a.jpg")
    here.add("sea")
    plan = sidecars.plan_writing(here.workspace)
    here.sidecar("a.jpg.xmp", subject=["theirs"])
    assert "another program" in sidecars.write_keywords(here.workspace, plan).problems[0]
    assert here.tags() == {"sea", "theirs"}


def test_a_failed_write_is_reported_and_the_rest_are_made(here):
    for name in ("a" * 251 + ".jpg", "b.jpg"):
        here.photo(name)
    tagging.add_tags(here.workspace, [0, 1], [("sea",)])
    outcome = here.write()
    assert outcome.written == len(outcome.problems) == 1
    assert here.tags() == {"sea"}


def test_in_a_read_only_folder_tags_are_kept_and_the_failure_is_reported(here, annotool):
    here.photo("locked/a.jpg")
    here.add("sea")
    (here.folder / "locked").chmod(0o555)
    if os.access(here.folder / "locked", os.W_OK):
        pytest.skip("this user may write anywhere")
    told = annotool("export", here.folder, "--format", "xmp", fails=True).stderr
    assert "a.jpg.xmp cannot be written" in told
    assert here.tags() == {"sea"}


def test_a_file_that_crashes_the_reader_costs_only_itself(here, monkeypatch):
    def crashing(read, jobs, _):
        for job in jobs:
            crashes = any(row.path == "a.jpg" for row in job.rows)
            yield Unreadable("it crashed the decoder") if crashes else read(job)

    monkeypatch.setattr(keywords, "run_isolated", crashing)
    here.photo("a.jpg", subject=["sea"])
    here.photo("b.jpg", subject=["sky"])
    assert here.tags(1) == {"sky"}
    assert "a.jpg: it crashed" in here.notes


@needs_exiftool
def test_embedding_shows_the_changes_and_waits_for_a_yes(tmp_path, annotool):
    annotool("index", photo_folder(tmp_path, 2))
    with Workspace(tmp_path) as workspace:
        tagging.add_tags(workspace, [0], [("Places", "Rome")])
        name = workspace.name(0)
    before = (tmp_path / name).read_bytes()
    preview = annotool("export", tmp_path, "--format", "embedded", fails=True).stdout
    assert f"{name}: add Places|Rome" in preview
    assert (tmp_path / name).read_bytes() == before

    annotool("export", tmp_path, "--format", "embedded", "--yes")
    assert exiftool_reads(tmp_path / name)[0]["XMP-lr:HierarchicalSubject"] == ["Places|Rome"]
    assert len(list(tmp_path.iterdir())) == 3


def test_a_keyword_that_reverses_a_done_mark_waits(here):
    here.photo("a.jpg")
    with here.workspace.catalog.action("Done") as edit:
        edit.mark_done([0], [edit.tag(("sea",))])
    here.sidecar("a.jpg.xmp", subject=["sea", "new"])
    assert (here.tags(), here.pending()) == ({"new"}, {"+sea"})


@pytest.mark.parametrize(
    "source", [Source.TYPED, Source.REVIEWED, Source.IMPORTED, Source.THRESHOLD]
)
def test_an_older_sidecar_reverses_no_decision(here, source):
    here.photo("a.jpg")
    here.add("sea", "sky")
    here.write()
    older = (here.folder / "a.jpg.xmp").read_bytes()
    with here.workspace.catalog.action("Decide") as edit:
        edit.decide(0, [edit.tag(("sun",)), edit.tag(("sky",))], [Verdict.YES, Verdict.NO], source)
    here.write()
    (here.folder / "a.jpg.xmp").write_bytes(older)
    assert (here.tags(), here.pending()) == ({"sea", "sun"}, {"-sun", "+sky"})

    assert here.write().written == 0
    here.add("sand")
    here.write()
    assert here.written() == {"a.jpg.xmp": ["sand", "sea", "sky"]}
    here.settle("accept")
    assert (here.tags(), here.pending()) == ({"sand", "sea", "sky"}, set())
    here.workspace.catalog.undo()
    assert here.pending() == {"-sun", "+sky"}
    here.settle("keep")
    here.write()
    assert (here.written(), here.pending()) == ({"a.jpg.xmp": ["sand", "sea", "sun"]}, set())


def test_a_pending_change_ends_when_the_file_or_the_curator_speaks_again(here):
    here.photo("a.jpg", subject=["sea", "sky", "sun"])
    here.add("sea", "sky")
    assert here.tags() == {"sea", "sky", "sun"}
    here.embed("a.jpg", subject=[])
    assert (here.tags(), here.pending()) == ({"sea", "sky"}, {"-sea", "-sky"})
    here.embed("a.jpg", subject=["sea"])
    assert here.pending() == {"-sky"}
    here.add("sky")
    assert not here.pending()


def test_a_stale_program_brings_back_no_old_name_and_no_deleted_tag(here):
    here.photo("a.jpg")
    here.add("dog", "junk")
    here.write()
    here.change("dog", name="hound")
    with here.workspace.catalog.action("Delete") as edit:
        edit.tags.delete(edit.tag(("junk",)))
    here.write()
    here.sidecar("a.jpg.xmp", subject=["dog", "junk"], lightroom=["dog", "junk"])
    assert (here.tags(), here.pending()) == ({"hound"}, {"+junk"})


def acdsee(text):
    namespace = 'xmlns:acdsee="http://ns.acdsee.com/iptc/1.0/"'
    return f"<acdsee:categories {namespace}>{escape(text)}</acdsee:categories>"


@pytest.mark.parametrize(
    ("tags", "name", "rewritten"),
    [
        (
            ["Black & White", "sea"],
            "a.dng.xmp",
            {
                "subject": ["Black & White", "sea"],
                "other": acdsee('<Categories><Category Assigned="1">Black & White <'),
            },
        ),
        (["Music|AC/DC"], "a.xmp", {"subject": ["AC\u2215DC"], "lightroom": ["Music|AC\u2215DC"]}),
        (["orange", "Fruit|orange"], "a.xmp", {"subject": ["orange"], "digikam": ["Fruit/orange"]}),
        (
            ["People|Smith, John"],
            "a.xmp",
            {
                "subject": ["People", "Smith"],
                "lightroom": ["People|Smith"],
                "digikam": ["People/Smith, John"],
            },
        ),
        (
            ["People|Smith, John", "Places|Rome"],
            "a.dng.xmp",
            {
                "subject": ["John", "People", "Places", "Rome", "Smith"],
                "lightroom": ["John", "People", "People|Smith", "Places", "Places|Rome", "Rome"],
            },
        ),
    ],
)
def test_what_digikam_and_darktable_make_of_our_tags_is_no_change(here, tags, name, rewritten):
    here.photo("a.dng")
    here.add(*tags)
    here.write()
    here.sidecar(name, **rewritten)
    assert (here.tags(), here.pending()) == (set(tags), set())
    assert len(here.notes) == here.write().written == 0


OTHER_FIELDS = [
    acdsee(
        '<Categories><Category Assigned="1">Ana</Category><Category><3 sea</Category></Categories>'
    ),
    acdsee('<Categories><Category Assigned="1">Ana</Category><Category Assigned="1">sea'),
    '<pdf:Keywords xmlns:pdf="http://ns.adobe.com/pdf/1.3/">sea, ana</pdf:Keywords>',
    """<p:SupplementalCategories xmlns:p="http://ns.adobe.com/photoshop/1.0/"><rdf:Bag>
    <rdf:li>Ana</rdf:li><rdf:li>sea</rdf:li></rdf:Bag></p:SupplementalCategories>""",
]


@pytest.mark.parametrize("other", OTHER_FIELDS)
@pytest.mark.parametrize("embed", [False, pytest.param(True, marks=needs_exiftool)])
def test_a_private_word_leaves_every_keyword_field(here, other, embed, no_processes):
    fields = {"subject": ["Ana", "sea"], "other": other}
    here.photo("a.jpg", **fields if embed else {})
    if not embed:
        here.sidecar("a.jpg.xmp", **fields)
    here.tags()
    here.change("Ana", private=True)
    plan = sidecars.plan_writing(here.workspace, embed=embed)
    assert sidecars.write_keywords(here.workspace, plan).written == 1
    written = (here.folder / ("a.jpg" if embed else "a.jpg.xmp")).read_bytes()
    assert not re.search(rb"[> ]ana\b", written, re.IGNORECASE)
    assert (here.tags(), here.pending()) == ({"Ana", "sea"}, set())
    assert not sidecars.plan_writing(here.workspace, embed=embed).changes


def test_a_table_makes_a_keyword_the_curators_and_scripts_can_settle(tmp_path, annotool):
    save_photo(tmp_path / "a.jpg", xmp=xmp(subject=["sea", "sky"]))
    assert "sea: a.jpg" in annotool("index", tmp_path).stderr
    (tmp_path / "tags.csv").write_text("file,tags\na.jpg,sea\n")
    assert "Imported 0 yes" in annotool("import", tmp_path, tmp_path / "tags.csv").stderr
    save_photo(tmp_path / "a.jpg", xmp=xmp())
    told = annotool("index", tmp_path).stderr
    assert "sky: a.jpg" in told
    assert "1 pending change" in told
    assert json.loads(annotool("status", tmp_path, "--json").stdout)["pending"] == 1
    assert "Accepted 1" in annotool("index", tmp_path, "--pending", "accept").stderr
    assert annotool("export", tmp_path).stdout == "file,tags\na.jpg,\n"


@pytest.mark.parametrize(("how", "verdict"), [("keep", Verdict.YES), ("accept", Verdict.NO)])
def test_what_a_scan_reversed_in_format_1_is_offered_back(tmp_path, how, verdict):
    catalog = tmp_path / ".annotool" / "catalog.sqlite"
    catalog.parent.mkdir()
    shutil.copyfile(Path(__file__).parents[2] / "catalog" / "released" / "1.sqlite", catalog)
    with closing(sqlite3.connect(catalog)) as connection, connection:
        (sea,) = connection.execute("SELECT tag FROM tag_versions WHERE name = 'sea'").fetchone()
        connection.execute(
            "INSERT INTO actions VALUES (99, 1, 0, 'Read keywords', NULL, 1, 0, 'applied')"
        )
        connection.execute("INSERT INTO decisions VALUES (99, 1, ?, 0, 3, NULL)", (sea,))
    with open_collection(tmp_path) as collection:
        assert list(map(str, collection.pending())) == ["1.jpg: an earlier scan removed sea"]
        collection.settle(how)
        assert collection.workspace.labels.verdicts(1, sea) == verdict
        assert not collection.pending()


def test_a_decision_given_back_takes_the_place_of_its_stump(here):
    here.photo("a.jpg")
    here.add("People|Smith, John")
    here.write()
    with here.workspace.catalog.action("Read keywords", undoable=False) as edit:
        tags = [edit.tag(("People", name)) for name in ("Smith", "Smith, John")]
        edit.decide(0, tags, [Verdict.YES, Verdict.NO], Source.FILE)
    here.write()
    assert "People|Smith, John" in here.written()["a.jpg.xmp"]
    here.settle("keep")
    assert (here.tags(), here.pending()) == ({"People|Smith, John"}, set())
