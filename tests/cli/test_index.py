"""Indexing through the commands. Each photo is tagged with its first name, to see where it goes."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image

from annotool import open_collection
from annotool.errors import AnnotoolError, Cancelled
from annotool.features.basic import basic_cache
from annotool.media.formats import Unreadable
from annotool.media.still import Still
from annotool.media.thumbnails import Thumbnails
from annotool.workspace.indexing import refreshing
from annotool.workspace.indexing.stages import index, needs_indexing
from annotool.workspace.workspace import Workspace
from tests.media.pictures import exif, photo_folder, picture, save_photo, save_raw, save_video

MONDAY, TUESDAY = "2024:01:01 10:00:00", "2024:01:02 10:00:00"


class Collection:
    def __init__(self, folder, annotool):
        self.folder, self.annotool = folder, annotool
        self.cache = folder / ".annotool" / "cache"
        self.decoded, self.jobs = [], []

    def __truediv__(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def index(self):
        self.decoded.clear()
        self.jobs.clear()
        return self.annotool("index", self.folder).stderr

    def tag_by_name(self):
        self.index()
        table = self.folder.with_name("tags.csv")
        with Workspace(self.folder) as workspace:
            rows = "".join(f"{path},was {path}\n" for path in workspace.photos.paths)
        table.write_text(f"file,tags\n{rows}")
        self.annotool("import", self.folder, table)

    def tags(self):
        """Index, and return the tags of the photos that are present."""
        self.index()
        with Workspace(self.folder) as workspace:
            photos, labels = workspace.photos, workspace.labels
            tags = {
                photo: labels.vocabulary.path(tag)[0].removeprefix("was ")
                for photo, tag in zip(*labels.yeses(None), strict=True)
            }
            return {photos.paths[p]: tags.get(p) for p in np.flatnonzero(~photos.missing)}

    def status(self):
        return json.loads(self.annotool("status", self.folder, "--json").stdout)

    def features(self):
        with Workspace(self.folder) as workspace:
            return basic_cache(workspace.cache).rows(workspace.photos.keys)


@pytest.fixture
def photos(tmp_path, annotool, monkeypatch):
    """An empty collection that decodes in this process, which is quicker and can be watched."""
    collection = Collection(tmp_path / "photos", annotool)
    collection.folder.mkdir()

    def run_here(function, jobs, waiting):
        for job in jobs:
            collection.jobs.append(job)
            try:
                yield function(job)
            except Unreadable as error:
                yield error

    decode = Still.picture
    monkeypatch.setattr(refreshing, "run_isolated", run_here)
    monkeypatch.setattr(Still, "picture", lambda *a: collection.decoded.append(1) or decode(*a))
    return collection


@pytest.fixture
def tagged(photos):
    photo_folder(photos.folder, 2)
    photos.tag_by_name()
    return photos


def test_mixed_folder_is_indexed_and_bad_files_are_listed(tmp_path, annotool):
    names = ["a.JPG", "b/Cão 写真.png", "c.webp", "d.tif"]
    names += ["caf\udce9.jpg"] * (sys.platform == "linux")
    for seed, name in enumerate(names):
        save_photo(tmp_path / name, seed)
    save_video(tmp_path / "e.mp4")
    os.truncate(save_photo(tmp_path / "cut.jpg", 9), 900)
    result = annotool("index", tmp_path)
    assert result.stdout == ""
    assert "cut.jpg: the file is truncated" in result.stderr
    with Workspace(tmp_path) as workspace:
        assert list(workspace.photos.paths) == sorted([*names, "e.mp4"])
        assert np.isfinite(basic_cache(workspace.cache).rows(workspace.photos.keys)).all()
        assert all(map(Thumbnails(workspace.cache).load, workspace.photos.keys))
        assert not needs_indexing(workspace)


def test_empty_or_missing_folder_is_named_and_gets_no_catalog(tmp_path, annotool):
    assert "no photos" in annotool("index", tmp_path, fails=True).stderr
    assert "gone does not exist" in annotool("index", tmp_path / "gone", fails=True).stderr
    assert not list(tmp_path.iterdir())


def test_only_new_files_are_read(tagged):
    (tagged / "bad.jpg").write_text("not a photo")
    tagged.index()
    save_photo(tagged / "new.jpg", 7)
    assert "3 photos: 1 new" in tagged.index()
    assert tagged.jobs == [tagged / "new.jpg"]
    assert "no changes" in tagged.index()
    assert not tagged.jobs


def test_moved_renamed_or_metadata_edited_file_keeps_its_tags_and_is_not_decoded(tagged):
    (tagged / "0.jpg").rename(tagged / "trip/zero.JPEG")
    save_photo(tagged / "1.jpg", 1, exif=exif(taken=MONDAY))
    assert tagged.tags() == {"trip/zero.JPEG": "0.jpg", "1.jpg": "1.jpg"}
    assert not tagged.decoded
    (tagged / "1.jpg").unlink()
    save_photo(tagged / "both.jpg", 1, exif=exif(taken=TUESDAY), comment="edited and moved")
    assert tagged.tags() == {"trip/zero.JPEG": "0.jpg", "both.jpg": "1.jpg"}
    assert not tagged.decoded
    assert tagged.status()["photos"] == 2


def test_rotated_or_retouched_photo_keeps_its_tags_and_gets_new_features(tagged):
    before = tagged.features()
    save_photo(tagged / "0.jpg", 0, exif=exif(orientation=6))
    picture(1).crop((8, 4, 90, 60)).convert("L").save(tagged / "1.jpg")
    assert tagged.tags() == {"0.jpg": "0.jpg", "1.jpg": "1.jpg"}
    assert (np.abs(tagged.features() - before).max(axis=1) > 0.1).all()


def test_swapped_names_swap_tags_even_with_equal_size_and_time(photos):
    for seed, name in enumerate(["a.bmp", "b.bmp"]):
        os.utime(save_photo(photos / name, seed), (1e9, 1e9))
    photos.tag_by_name()
    for old, new in ("ac", "ba", "cb"):
        (photos / f"{old}.bmp").rename(photos / f"{new}.bmp")
    assert photos.tags() == {"a.bmp": "b.bmp", "b.bmp": "a.bmp"}


def test_renumbered_files_keep_their_tags_when_a_new_one_takes_the_first_name(tagged):
    (tagged / "1.jpg").rename(tagged / "2.jpg")
    (tagged / "0.jpg").rename(tagged / "1.jpg")
    save_photo(tagged / "0.jpg", 8)
    assert tagged.tags() == {"0.jpg": None, "1.jpg": "0.jpg", "2.jpg": "1.jpg"}


def test_copies_and_namesakes_are_kept_apart_through_a_move(photos):
    for name, seed in {"a/x.jpg": 0, "b/x.jpg": 0, "b/y.jpg": 0, "c/x.jpg": 1}.items():
        save_photo(photos / name, seed)
    photos.tag_by_name()
    (photos / "a").rename(photos / "z/a")
    (photos / "b").rename(photos / "y/b")
    shutil.copy2(photos / "c/x.jpg", photos / "c/copy.jpg")
    assert photos.tags() == {
        "z/a/x.jpg": "a/x.jpg",
        "y/b/x.jpg": "b/x.jpg",
        "y/b/y.jpg": "b/y.jpg",
        "c/x.jpg": "c/x.jpg",
        "c/copy.jpg": None,
    }


def test_another_photo_under_a_known_name_does_not_inherit_its_tags(photos):
    save_photo(photos / "timed.jpg", 0, exif=exif(taken=MONDAY))
    save_photo(photos / "deleted.jpg", 1)
    photos.tag_by_name()
    (photos / "deleted.jpg").unlink()
    photos.index()
    save_photo(photos / "timed.jpg", 2, exif=exif(taken=TUESDAY))
    save_photo(photos / "deleted.jpg", 3)
    assert photos.tags() == {"timed.jpg": None, "deleted.jpg": None}
    save_photo(photos / "found.jpg", 0)
    assert photos.tags()["found.jpg"] == "timed.jpg"


def test_tags_follow_to_a_copy_when_the_original_is_deleted_and_return_with_it(photos, tmp_path):
    photo_folder(photos / "inbox", 2)
    photos.tag_by_name()
    save_photo(photos / "inbox/untagged.jpg", 7)
    shutil.copytree(photos / "inbox", photos / "2024")
    photos.index()
    (photos / "inbox").rename(tmp_path / "away")
    assert "inbox/0.jpg → 2024/0.jpg" in photos.index()
    followed = {"2024/0.jpg": "inbox/0.jpg", "2024/1.jpg": "inbox/1.jpg", "2024/untagged.jpg": None}
    assert photos.tags() == followed
    assert [photos.status()[key] for key in ("photos", "missing", "yes")] == [3, 0, 2]
    (tmp_path / "away").rename(photos / "inbox")
    assert photos.tags() == followed | {k.replace("2024", "inbox"): v for k, v in followed.items()}


@pytest.mark.parametrize("scan_between", [False, True])
@pytest.mark.parametrize(("name", "size"), [("web/small.jpg", (320, 240)), ("a.png", (640, 480))])
def test_resized_or_converted_photo_keeps_its_tags(photos, name, size, scan_between):
    for seed, old in enumerate(["a.jpg", "b.jpg"]):
        save_photo(photos / old, seed, (640, 480))
    photos.tag_by_name()
    save_photo(photos / name, 0, size)
    if scan_between:
        photos.index()
    (photos / "a.jpg").unlink()
    assert photos.tags() == {name: "a.jpg", "b.jpg": "b.jpg"}
    assert photos.status()["missing"] == 0


@pytest.mark.parametrize("first", ["nothing", "deleted", "renamed"])
def test_unrelated_picture_inherits_nothing_from_the_name_or_its_sidecar(tagged, first):
    tagged.annotool("export", tagged.folder, "--format", "xmp")
    if first != "nothing":
        (tagged / "0.jpg").rename(tagged / ("old.jpg" if first == "renamed" else ".trash/0.jpg"))
        tagged.index()
    save_photo(tagged / "0.jpg", 5)
    assert tagged.tags()["0.jpg"] is None
    tagged.annotool("export", tagged.folder, "--format", "xmp")
    assert tagged.tags()["0.jpg"] is None
    assert "was 0.jpg" not in (tagged / "0.jpg.xmp").read_text()


def test_copies_that_the_curator_tagged_differently_are_asked_about(photos):
    for name in ("a.jpg", "b.jpg"):
        save_photo(photos / name)
    with open_collection(photos.folder) as collection:
        collection.add_tags(["dog", "park"], "a.jpg")
        collection.remove_tags("dog", "b.jpg")
        (photos / "a.jpg").unlink()
        assert [question.file for question in collection.index().questions] == ["b.jpg"]
        assert not collection.relink(same="b.jpg")
        assert (collection.files("dog"), collection.files("park")) == ([], ["b.jpg"])
        collection.undo()
        assert collection.files("park") == []
        assert not collection.relink(different="b.jpg")
        assert not collection.index().questions


def test_frame_of_a_burst_gets_no_tags_when_its_neighbour_is_deleted(photos):
    save_photo(photos / "1.jpg", 0, exif=exif(taken=MONDAY))
    photos.tag_by_name()
    save_photo(photos / "2.jpg", 0, quality=95, exif=exif(taken=TUESDAY))
    (photos / "1.jpg").unlink()
    assert photos.tags() == {"2.jpg": None}
    assert "2.jpg: is it the missing 1.jpg?" in photos.annotool("relink", photos.folder).stdout
    photos.annotool("relink", photos.folder, "--all-same")
    assert photos.tags() == {"2.jpg": "1.jpg"}


def test_refreshing_a_vanished_folder_makes_nothing(tagged, tmp_path):
    with Workspace(tagged.folder) as workspace:
        if sys.platform == "win32":
            pytest.skip("Windows does not move a folder with an open file")
        tagged.folder.rename(tmp_path / "elsewhere")
        with pytest.raises(AnnotoolError, match="is gone"):
            index(workspace)
    assert not tagged.folder.exists()


def test_photos_of_an_unplugged_drive_show_as_missing_and_lose_nothing(photos, tmp_path):
    photo_folder(photos / "drive", 2)
    photos.tag_by_name()
    exported = photos.annotool("export", photos.folder).stdout
    (photos / "drive").rename(tmp_path / "away")
    assert "2 missing" in photos.index()
    assert photos.status()["yes"] == 2
    (tmp_path / "away").rename(photos / "drive")
    photos.index()
    assert not photos.decoded
    assert photos.status()["missing"] == 0
    assert photos.annotool("export", photos.folder).stdout == exported


def test_photo_that_is_damaged_and_then_mended_keeps_its_tags(tagged):
    os.truncate(tagged / "0.jpg", 900)
    (tagged / "late.jpg").touch()
    tagged.index()
    assert set(tagged.status()["unreadable"]) == {"0.jpg", "late.jpg"}
    save_photo(tagged / "0.jpg", 0)
    save_photo(tagged / "late.jpg", 4)
    assert tagged.tags() == {"0.jpg": "0.jpg", "1.jpg": "1.jpg", "late.jpg": None}
    assert not tagged.status()["unreadable"]


def test_passing_failure_is_tried_again_although_the_file_is_unchanged(photos, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.EIO, "Input/output error")

    photo_folder(photos.folder, 1)
    with monkeypatch.context() as patch:
        patch.setattr(Still, "identify", fail)
        assert "input/output error" in photos.index()
    assert photos.tags() == {"0.jpg": None}


def test_raw_and_its_jpeg_are_one_photo_unless_taken_at_different_times(photos):
    for name in ("a", "b", "late"):
        save_raw(photos / f"{name}.DNG", ord(name[0]), taken=MONDAY)
    save_photo(photos / "a.jpg", 1, exif=exif(taken=MONDAY))
    save_photo(photos / "b.jpg", 2, exif=exif(taken=TUESDAY))
    photos.tag_by_name()
    save_photo(photos / "late.JPG", 3)
    unpaired = {"b.DNG": "b.DNG", "b.jpg": "b.jpg"}
    assert photos.tags() == {"a.jpg": "a.jpg", "late.JPG": "late.DNG", **unpaired}
    (photos / "a.jpg").unlink()
    assert photos.tags() == {"a.DNG": "a.jpg", "late.JPG": "late.DNG", **unpaired}


@pytest.mark.parametrize("loss", ["deleted", "garbled", "features only"])
def test_lost_cache_is_rebuilt(tagged, loss):
    before = tagged.features()
    if loss == "garbled":
        for path in tagged.cache.rglob("*.*"):
            path.write_bytes(b"garbage")
    else:
        shutil.rmtree(tagged.cache / ("features" if loss == "features only" else ""))
    with Workspace(tagged.folder) as workspace:
        assert needs_indexing(workspace)
    assert tagged.tags() == {"0.jpg": "0.jpg", "1.jpg": "1.jpg"}
    assert len(tagged.decoded) == (0 if loss == "features only" else 2)
    np.testing.assert_array_equal(tagged.features(), before)


def test_second_indexer_is_refused(tagged):
    with FileLock(tagged.cache.with_name("indexing.lock")):
        assert "Another window" in tagged.annotool("index", tagged.folder, fails=True).stderr


def test_full_disk_is_reported_and_is_not_blamed_on_the_photo(tagged, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_photo(tagged / "new.jpg", 7)
    with monkeypatch.context() as patch:
        patch.setattr(Image.Image, "save", full)
        assert "No space left" in tagged.annotool("index", tagged.folder, fails=True).stderr
    assert not tagged.status()["unreadable"]
    assert "new.jpg" in tagged.tags()


def test_bad_feature_file_fails_the_command_but_the_photos_are_indexed(photos, tmp_path):
    photo_folder(photos.folder, 3)
    np.save(tmp_path / "short.npy", np.eye(2, 5))
    arguments = ("index", photos.folder, "--features", tmp_path / "short.npy")
    assert "short.npy" in photos.annotool(*arguments, fails=True).stderr
    assert photos.status()["photos"] == 3


def test_features_and_views_can_be_switched_off_and_forgotten(tagged, tmp_path):
    def views_after(*options):
        tagged.annotool("index", tagged.folder, *options)
        with Workspace(tagged.folder) as workspace:
            return {"own", "texture"} & set(workspace.views.current().names)

    path = tmp_path / "own.npy"
    np.save(path, np.arange(10).reshape(2, 5) / 3)
    assert views_after("--features", path, "--view-off", "texture") == {"own"}
    assert views_after() == {"own"}
    assert views_after("--forget-features", path, "--view-on", "texture") == {"texture"}


@pytest.mark.parametrize("steps", range(1, 9))
def test_run_cancelled_at_any_step_ends_the_same(tagged, monkeypatch, steps):
    def report(stage, done, total):
        if next(allowed, None) is None:
            raise Cancelled

    allowed = iter(range(steps))
    monkeypatch.setattr(refreshing, "_BATCH_FILES", 1)
    (tagged / "1.jpg").rename(tagged / "2.jpg")
    (tagged / "0.jpg").rename(tagged / "1.jpg")
    save_photo(tagged / "0.jpg", 8)
    save_photo(tagged / "a.jpg", 9)
    with Workspace(tagged.folder) as workspace, pytest.raises(Cancelled):
        index(workspace, report)
    assert tagged.tags() == {"0.jpg": None, "1.jpg": "0.jpg", "2.jpg": "1.jpg", "a.jpg": None}
    assert tagged.status()["photos"] == 4
    assert np.isfinite(tagged.features()).all()


def test_cancelled_run_over_a_moved_folder_keeps_what_it_had_matched(photos, monkeypatch):
    def report(stage, done, total):
        if (stage, done) == (refreshing.READING, 2):
            raise Cancelled

    for number in range(3):
        os.utime(save_photo(photos / f"old/{number}.jpg", number), (number, number))
    photos.tag_by_name()
    (photos / "old").rename(photos / "new")
    monkeypatch.setattr(refreshing, "_BATCH_FILES", 1)
    with Workspace(photos.folder) as workspace, pytest.raises(Cancelled):
        index(workspace, report)
    assert photos.tags() == {f"new/{number}.jpg": f"old/{number}.jpg" for number in range(3)}
    assert photos.jobs == [photos / "new/2.jpg"]


def test_killed_run_resumes(photos):
    photo_folder(photos.folder, 150)
    with subprocess.Popen([sys.executable, "-m", "annotool", "index", photos.folder]) as process:
        while len(Thumbnails(photos.cache).keys()) < 30 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    photos.index()
    assert len(photos.decoded) <= 120
    assert photos.status()["photos"] == 150
    assert np.isfinite(photos.features()).all()


def test_changing_the_views_lists_them(tmp_path, annotool):
    save_photo(tmp_path / "a.jpg")
    np.savez(tmp_path / "f.npz", files=["a.jpg"], mine=[[1.0, 2.0]])
    told = annotool("index", tmp_path, "--features", tmp_path / "f.npz", "--view-off", "texture")
    assert "texture (off); layout; mine." in told.stderr


def test_mistyped_command_is_named(tmp_path, annotool):
    told = annotool("indx", tmp_path, "--encoder", "none", fails=True).stderr
    assert "indx is neither a folder nor a command" in told
