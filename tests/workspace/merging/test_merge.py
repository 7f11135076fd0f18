import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from annotool import open_collection
from annotool.catalog.boxes import TaggedBox
from annotool.catalog.disagreements import open_disagreements
from annotool.catalog.finishes import finish, read_finishes
from annotool.features import basic_jobs
from annotool.terms import Box, Source, Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.merging.merge import settle
from tests.media.pictures import photo_folder, picture, save_photo

pytestmark = pytest.mark.usefixtures("no_processes")


def tag(folder, tags, files, author=""):
    with open_collection(folder) as collection:
        collection.author = author
        collection.add_tags(tags, files)


@pytest.fixture
def desk(tmp_path):
    tag(folder := photo_folder(tmp_path / "desk", 4), ["sea", "old", "me"], "0.jpg")
    return folder


@pytest.fixture
def laptop(desk):
    return shutil.copytree(desk, desk.with_name("laptop"))


@pytest.fixture
def pairs(annotool):
    def export(folder):
        rows = annotool("export", folder, "--format", "pairs").stdout.splitlines()[1:]
        return {row.rpartition(",")[0] for row in rows}

    return export


def reorganise(folder):
    with open_collection(folder) as collection:
        me, old, sea = (workspace := collection.workspace).labels.vocabulary.values()
        organising.change_tag(workspace, replace(sea, name="ocean"))
        organising.change_tag(workspace, replace(me, name="myself", private=True))
        organising.delete_tag(workspace, old.id)


@pytest.mark.parametrize("way", ["merge", "merge back", "merge backup", "import"])
def test_a_rename_a_deletion_and_a_private_switch_hold(desk, laptop, annotool, pairs, way):
    reorganise(desk)
    tag(laptop, ["sea", "old", "me", "new"], "1.jpg")
    annotool("export", laptop, "-o", backup := desk.with_name("backup.jsonl"))
    into, other = (laptop, desk) if way == "merge back" else (desk, laptop)
    told = annotool(way.split()[0], into, other if way in ("merge", "merge back") else backup)
    assert pairs(into) == {"0.jpg,ocean,yes", "1.jpg,ocean,yes", "1.jpg,new,yes"}
    assert "myself" not in told.output
    assert json.loads(annotool("status", into, "--json").stdout)["yes"] == 5


def test_the_newer_decision_stands_and_the_other_is_kept_for_review(desk, laptop, annotool, pairs):
    tag(laptop, "sea", ["1.jpg", "2.jpg"], "Ana")
    with open_collection(desk) as collection:
        collection.remove_tags("sea", ["1.jpg", "2.jpg"])
    before = pairs(laptop)
    assert "2 disagreements" in annotool("merge", laptop, desk, "--dry-run").stderr
    assert pairs(laptop) == before
    annotool("merge", laptop, desk)
    annotool("merge", desk, laptop)
    with open_collection(desk) as collection:
        assert collection.files("sea") == ["0.jpg"]
        first, second = open_disagreements(catalog := collection.workspace.catalog)
        assert (first.overruled, first.overruled_author) == (Verdict.YES, "Ana")
        settle(collection.workspace, [first], reverse=True)
        settle(collection.workspace, [second], reverse=False)
        assert collection.files("sea") == ["0.jpg", "1.jpg"]
        assert not open_disagreements(catalog)


def test_a_keyword_read_later_on_one_side_does_not_overrule_the_curator(desk, laptop, annotool):
    with open_collection(desk) as collection:
        collection.remove_tags("sea", "1.jpg")
    with (
        open_collection(laptop) as other,
        other.workspace.catalog.action("", undoable=False) as edit,
    ):
        edit.decide(1, edit.tag(("sea",)), Verdict.YES, Source.FILE)
    for into, other in ((desk, laptop), (laptop, desk)):
        with open_collection(into) as collection:
            collection.merge(other)
            assert collection.files("sea") == ["0.jpg"]


def test_decisions_on_a_tag_that_the_other_side_merged_go_to_its_successor(desk, laptop, pairs):
    tag(laptop, "old", "2.jpg")
    with open_collection(desk) as collection:
        find = collection.workspace.labels.vocabulary.find
        organising.merge_tags(collection.workspace, find(("old",)), find(("sea",)))
        collection.merge(laptop)
        assert collection.files("sea") == ["0.jpg", "2.jpg"]


def test_photos_match_by_picture_and_absent_ones_keep_their_work(desk, laptop, pairs):
    (laptop / "1.jpg").rename(laptop / "renamed.jpg")
    picture(2).convert("L").save(laptop / "2.jpg")
    save_photo(laptop / "3.jpg", 8)
    save_photo(laptop / "only here.jpg", 9)
    with open_collection(laptop) as collection:
        collection.index()
        collection.add_tags("new", ["renamed.jpg", "2.jpg", "3.jpg", "only here.jpg"])
    with open_collection(desk) as collection:
        assert collection.merge(laptop).absent == ["3.jpg", "only here.jpg"]
        assert collection.files("new") == ["1.jpg", "2.jpg"]
        collection.undo()
        assert collection.status().photos == 4
        collection.merge(laptop)
        save_photo(desk / "arrived.jpg", 9)
        collection.index()
        assert collection.files("new") == ["1.jpg", "2.jpg", "arrived.jpg"]


@pytest.mark.parametrize("way", ["merge", "import"])
def test_history_boxes_and_done_marks_reach_a_new_catalog(desk, tmp_path, annotool, way):
    with open_collection(desk) as collection:
        collection.author, workspace = "Ana", collection.workspace
        with workspace.catalog.action("Draw") as edit:
            edit.draw(TaggedBox(0, edit.tag(("sea",)), Box(0, 0, 0.5, 0.5)))
        tagging.set_done(workspace, 1, True)
        collection.add_tags("sea", "2.jpg")
        collection.export(backup := tmp_path / "backup.jsonl")
    fresh = shutil.copytree(desk, tmp_path / "fresh", ignore=shutil.ignore_patterns(".annotool"))
    if way == "import":
        annotool("index", fresh)
    annotool(way, fresh, backup if way == "import" else desk)
    tables = [annotool("export", f, "--format", "decisions").stdout for f in (desk, fresh)]
    assert tables[0] == tables[1]
    assert "Ana" in tables[1]
    with open_collection(fresh) as collection:
        labels = collection.workspace.labels
        assert (len(labels.box_log.in_force()), labels.done.sum()) == (1, 1)
        assert not collection.merge(desk).changed


def test_a_finished_tag_knows_which_photos_here_came_later(desk, laptop):
    for folder, names in (
        (desk, ["both.jpg", "later.jpg"]),
        (laptop, ["a.jpg", "b.jpg", "both.jpg"]),
    ):
        for name in names:
            save_photo(folder / name, sum(name.encode()))
        with open_collection(folder) as collection:
            collection.index()
    with open_collection(laptop) as other, other.workspace.catalog.action("Finish") as edit:
        finish(edit, edit.tag(("sea",)), 1, (0, 2))
    with open_collection(desk) as collection:
        collection.merge(laptop)
        (finished,) = read_finishes(collection.workspace.catalog.database).values()
        assert collection.workspace.photos.paths[finished.photo_count :].tolist() == ["later.jpg"]


def test_an_edited_backup_is_taken_at_its_word(desk, tmp_path, annotool, pairs):
    annotool("export", desk, "-o", backup := tmp_path / "backup.jsonl")
    backup.write_text(backup.read_text().replace('"verdict": "yes"', '"verdict": "no"'))
    shutil.rmtree(desk / ".annotool")
    annotool("index", desk)
    assert "history is left out" in annotool("import", desk, backup).stderr
    assert "0.jpg,sea,no" in pairs(desk)


def test_a_folder_above_two_collections_gathers_them(desk, tmp_path, annotool, pairs):
    tag(second := save_photo(tmp_path / "second" / "0.jpg", 7).parent, "SEA", "0.jpg")
    assert str(second) in annotool("index", tmp_path, fails=True).stderr
    annotool("merge", tmp_path, desk, "--dry-run")
    assert not (tmp_path / ".annotool").exists()
    annotool("merge", tmp_path, desk)
    assert f"{second} holds work" in annotool("index", tmp_path).stderr
    assert "annotool merge" in annotool("status", second).stderr
    annotool("merge", tmp_path, second)
    assert "merge" not in annotool("index", tmp_path).stderr
    tag(second, "later", "0.jpg")
    assert pairs(tmp_path) > {
        "desk/0.jpg,sea,yes",
        "second/0.jpg,sea,yes",
        "second/0.jpg,later,yes",
    }
    assert not annotool("merge", tmp_path, second).stderr.startswith("Merged")


def test_a_conflicted_copy_is_offered_until_it_is_merged(desk, laptop, annotool):
    tag(laptop, "sea", "3.jpg")
    copy = desk / ".annotool" / "catalog (conflicted copy).sqlite"
    shutil.copyfile(laptop / ".annotool" / "catalog.sqlite", copy)
    assert json.loads(annotool("status", desk, "--json").stdout)["merges_due"] == [str(copy)]
    annotool("merge", desk, copy)
    assert json.loads(annotool("status", desk, "--json").stdout)["merges_due"] == []


@pytest.mark.parametrize("other", ["nowhere", "empty", "desk/0.jpg", "desk/.annotool/cut.sqlite"])
def test_what_is_no_catalog_is_refused_and_leaves_none(desk, tmp_path, annotool, other):
    (tmp_path / "empty").mkdir()
    whole = (desk / ".annotool" / "catalog.sqlite").read_bytes()
    (desk / ".annotool" / "cut.sqlite").write_bytes(whole[:20_000])
    fresh = photo_folder(tmp_path / "fresh", 1)
    assert Path(other).name in annotool("merge", fresh, tmp_path / other, fails=True).stderr
    assert not (fresh / ".annotool").exists()


KILLED = """
import os, sys, annotool
def report(stage, done, total):
    if (stage, done) == ("Merging", 5):
        os._exit(9)
collection = annotool.open_collection(sys.argv[1], report=report)
collection.workspace.catalog.database.value("PRAGMA cache_size = 1")  # Writes as it goes.
collection.merge(sys.argv[2])
"""


def test_a_kill_just_before_the_end_leaves_none_of_the_merge(desk, laptop, annotool, pairs):
    tag(laptop, [f"tag {number}" for number in range(300)], ["1.jpg", "2.jpg"])
    before = pairs(desk)
    assert subprocess.run([sys.executable, "-c", KILLED, desk, laptop], check=False).returncode == 9
    assert (desk / ".annotool" / "catalog.sqlite-journal").exists()
    assert pairs(desk) == before
    annotool("merge", desk, laptop)
    assert pairs(desk) == pairs(laptop)


def test_a_read_only_drive_finds_its_own_catalog_under_any_name(tmp_path, monkeypatch, pairs):
    os_open, mounts = os.open, tmp_path / "media"

    def refuse_new_files(path, flags, *arguments, **options):
        if flags & os.O_CREAT and Path(path).is_relative_to(mounts):
            raise PermissionError(errno.EACCES, "Permission denied")
        return os_open(path, flags, *arguments, **options)

    photo_folder(mounts / "disk", 3)
    monkeypatch.setattr(os, "open", refuse_new_files)
    tag(mounts / "disk", "sea", "0.jpg")
    (mounts / "disk").rename(mounts / "disk1")
    tag(save_photo(mounts / "disk" / "0.jpg", 7).parent, "other", "0.jpg")
    assert pairs(mounts / "disk1") == {"0.jpg,sea,yes"}
    assert pairs(mounts / "disk") == {"0.jpg,other,yes"}
    assert not list(mounts.rglob(".annotool"))


def test_a_synced_folder_holds_no_cache_even_after_a_rename(desk, tmp_path, annotool):
    (tmp_path / "Dropbox").mkdir()
    annotool("index", synced := desk.rename(tmp_path / "Dropbox" / "photos"))
    with open_collection(synced := synced.rename(synced.with_name("renamed"))) as collection:
        assert len(list(collection.workspace.cache.glob("thumbnails/*/*.jpg"))) == 4
    assert not (synced / ".annotool" / "cache").exists()


def test_a_placeholder_is_opened_only_when_asked(desk, annotool, monkeypatch):
    cloud, stat, open_file = {save_photo(desk / "far.jpg", 9)}, Path.stat, Path.open

    class Dataless:
        st_flags = 0x40000000

        def __init__(self, status):
            self._status = status

        def __getattr__(self, name):
            return getattr(self._status, name)

    monkeypatch.setattr(
        Path, "stat", lambda p, **o: (Dataless if p in cloud else lambda s: s)(stat(p, **o))
    )
    monkeypatch.setattr(Path, "open", lambda p, *a, **o: cloud.discard(p) or open_file(p, *a, **o))
    assert basic_jobs.IN_THE_CLOUD in annotool("index", desk).stderr
    assert cloud
    assert "1 new" in annotool("index", desk, "--fetch").stderr


def test_the_name_is_set_once_and_leaves_only_in_the_table_of_decisions(desk, annotool):
    annotool("author", "Ana")
    with open_collection(desk) as collection:
        collection.add_tags("sea", "1.jpg")
    for form in ("csv", "pairs", "keywords", "decisions", "jsonl"):
        exported = annotool("export", desk, "--format", form).stdout
        assert ("Ana" in exported) == (form in ("decisions", "jsonl"))


@pytest.mark.parametrize("way", ["merge first", "scan first", "lost catalog"])
def test_sidecars_with_old_names_do_not_undo_a_rename_or_a_deletion(desk, annotool, pairs, way):
    tag(desk, "Pets|dog", "1.jpg")
    annotool("export", desk, "--format", "xmp")
    with open_collection(desk) as collection:
        vocabulary = collection.workspace.labels.vocabulary
        me, old, pets = (vocabulary[vocabulary.find((name,))] for name in ("me", "old", "Pets"))
        changed = replace(me, name="myself", private=True), replace(pets, name="Animals")
        organising.change_tag(collection.workspace, *changed)
        organising.delete_tag(collection.workspace, old.id)
    annotool("export", desk, "-o", backup := desk.with_name("backup.jsonl"))
    top = desk.with_name("top")
    if way == "scan first":
        save_photo(top / "other.jpg", 9)
        annotool("index", top)
    top.mkdir(exist_ok=True)
    desk = desk.rename(top / "desk")
    if way == "lost catalog":
        shutil.rmtree(desk / ".annotool")
    if way != "merge first":
        annotool("index", top)
    annotool("merge", top, backup if way == "lost catalog" else desk)
    annotool("index", top)
    assert pairs(top) == {"desk/0.jpg,sea,yes", "desk/1.jpg,Animals|dog,yes"}
    assert annotool("export", top, "--format", "keywords").stdout.split() == [
        "Animals",
        "dog",
        "sea",
    ]


def test_importing_a_backup_hides_a_private_tags_old_name_from_sidecars(desk, annotool):
    annotool("export", desk, "--format", "xmp")
    with open_collection(desk) as collection:
        vocabulary = collection.workspace.labels.vocabulary
        me = vocabulary[vocabulary.find(("me",))]
        organising.change_tag(collection.workspace, replace(me, name="myself", private=True))
    annotool("export", desk, "-o", backup := desk.with_name("backup.jsonl"))
    shutil.rmtree(desk / ".annotool")
    annotool("index", desk)
    tag(desk, "new", "1.jpg")
    assert "me" in annotool("export", desk, "--format", "keywords").stdout.split()
    annotool("import", desk, backup)
    assert annotool("export", desk, "--format", "keywords").stdout.split() == ["new", "old", "sea"]


def test_a_backup_without_history_follows_renames_and_deletions(desk, annotool, pairs):
    tag(desk, ["sea|wave", "me"], "1.jpg")
    lines = annotool("export", desk, "--format", "jsonl").stdout.splitlines()
    lines = [line for line in lines if not json.loads(line).keys() & {"table", "checksum"}]
    lines[0] = json.dumps({"annotool": 1, "photos": 4})
    (backup := desk.with_name("old.jsonl")).write_text("\n".join(lines) + "\n")
    with open_collection(desk) as collection:
        collection.undo()
    reorganise(desk)
    assert "that you deleted" in annotool("import", desk, backup).stderr
    assert pairs(desk) == {"0.jpg,ocean,yes", "1.jpg,ocean|wave,yes"}


def test_teaching_survives_a_merge_of_copies_and_of_tags(desk, annotool):
    tag(other := photo_folder(desk.with_name("other"), 6), ["sea", "boat"], ["1.jpg", "2.jpg"])
    laptop = shutil.copytree(desk, desk.with_name("laptop"))
    annotool("use-taught", laptop, other)
    reorganise(desk)
    tag(desk, "ship", "3.jpg")
    with open_collection(desk) as collection:
        collection.merge(laptop)
        find = (workspace := collection.workspace).labels.vocabulary.find
        organising.merge_tags(workspace, find(("boat",)), find(("ship",)))
        taught = {each.name for each in workspace.labels.vocabulary.values() if each.taught}
    assert taught == {"ocean", "ship"}


def test_a_decision_that_an_old_scan_reversed_in_the_other_copy_stands(desk, laptop, pairs):
    with (
        open_collection(laptop) as collection,
        collection.workspace.catalog.action("Read keywords", undoable=False) as edit,
    ):
        edit.decide(0, edit.tag(("sea",)), Verdict.NO, Source.FILE)
    for into, other in ((desk, laptop), (laptop, desk)):
        with open_collection(into) as collection:
            collection.merge(other)
            assert not collection.pending()
        assert "0.jpg,sea,yes" in pairs(into)


def test_a_yes_does_not_become_a_guess_by_the_other_sides_bulk_accept(desk, laptop, annotool):
    tag(desk, "sea", "1.jpg")
    with open_collection(laptop) as collection:
        sea = collection.workspace.labels.vocabulary.find(("sea",))
        tagging.decide(collection.workspace, [1, 2], sea, Verdict.YES, Source.THRESHOLD)
    annotool("merge", desk, laptop)
    rows = annotool("export", desk, "--format", "pairs").stdout.splitlines()
    assert rows[-2:] == ["1.jpg,sea,yes,typed", "2.jpg,sea,yes,threshold"]


def test_a_backup_names_the_photos_that_it_matched_by_name_alone(desk, annotool):
    annotool("export", desk, "-o", backup := desk.with_name("backup.jsonl"))
    shutil.rmtree(desk / ".annotool")
    save_photo(desk / "0.jpg", 9)
    annotool("index", desk)
    assert "not the same: 0.jpg." in annotool("import", desk, backup).stderr
