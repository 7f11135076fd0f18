import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from annotool.catalog.files import FileRecord
from annotool.errors import AnnotoolError
from annotool.features import metadata_view
from annotool.features.precomputed import parsed
from annotool.workspace.workspace import Workspace
from tests.folders import file_of, listed_workspace
from tests.media.pictures import photo_folder

NAN = pytest.approx(np.nan, nan_ok=True)


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "photos").mkdir()
    with listed_workspace(tmp_path / "photos", count=3) as workspace:
        yield workspace


def save(path, **rows):
    """Write a view `deep` with one number for each name, and return the path."""
    np.savez(path, files=list(rows), deep=[[value, 1] for value in rows.values()])
    return path


def column(workspace, name="deep"):
    views = workspace.views.current()
    return views.arrays[views.names.index(name)][:, 0].tolist()


def add_photo(workspace, path):
    with workspace.catalog.changing_files() as files:
        files.save(FileRecord(None, files.new_photo(), path, "image", 1, 1, f"{hash(path):x}"))


def rename(workspace, photo, path):
    with workspace.catalog.changing_files() as files:
        files.save(file_of(files, photo)._replace(path=path))


def test_rows_stay_with_their_photos_and_later_photos_get_theirs(workspace, tmp_path):
    path = save(tmp_path / "f.npz", **{"2": 12, "late": 19, "0": 10})
    notes = workspace.views.add_features([path]).notes
    assert "has rows for 2 of 3 photos" in notes[0]
    assert "1 of 3 rows match no photo (such as 'late')" in notes[1]

    rename(workspace, 0, "renamed.jpg")
    rename(workspace, 1, "0.jpg")
    add_photo(workspace, "late.jpg")
    assert column(workspace) == [10, NAN, 12, NAN]
    workspace.views.refresh()
    assert column(workspace) == [10, NAN, 12, 19]


def test_reopening_a_moved_collection_parses_only_what_moved(workspace, tmp_path, monkeypatch):
    workspace.views.add_features([save(workspace.root / "f.npz", **{"1": 11})])
    rename(workspace, 1, "renamed.jpg")
    signature = workspace.views.signature()
    shutil.copytree(workspace.root, tmp_path / "moved")
    (workspace.root / "f.npz").unlink()
    for _ in range(2):
        with Workspace(tmp_path / "moved") as moved:
            assert column(moved) == [NAN, 11, NAN]
            assert moved.views.signature() == signature
        monkeypatch.setattr(parsed, "read_file", lambda _: pytest.fail("It was parsed again."))


def test_signature_changes_when_the_views_do_and_only_then(workspace, tmp_path):
    views, path = workspace.views, save(tmp_path / "f.npz", **{"0": 1, "1": 2})
    views.add_features([path])
    signature = views.signature()
    path.touch()
    rename(workspace, 2, "other.jpg")
    views.refresh()
    assert views.signature() == views.current().signature == signature

    save(path, **{"1": 5, "0": 6, "other": 7})
    views.refresh()
    assert views.signature() != signature
    assert column(workspace) == [6, 5, 7]


def test_bad_file_is_named_and_forgotten_and_the_rest_carry_on(workspace, tmp_path):
    np.save(short := tmp_path / "short.npy", np.eye(2))
    strangers = save(tmp_path / "strangers.npz", x=1, y=2)
    good = save(tmp_path / "good.npz", **{"0": 1, "1": 2, "2": 3})
    problems = workspace.views.add_features([tmp_path / "absent", short, strangers, good]).problems
    assert "absent does not exist" in problems[0]
    assert "short.npy has 2 rows without names for 3 photos" in problems[1]
    assert "strangers.npz: none of its 2 rows" in problems[2]
    assert workspace.views.files.paths() == [good]
    assert column(workspace) == [1, 2, 3]

    good.write_bytes(b"overwritten")
    assert "good.npz is damaged" in workspace.views.refresh()[0]
    assert workspace.views.current().names == []
    workspace.views.files.remove(good)
    assert workspace.views.refresh() == []


def test_rows_without_names_follow_sorted_order_once(workspace, tmp_path):
    rename(workspace, 0, "9.jpg")
    scipy.io.savemat(tmp_path / "f.mat", {"deep": [[1, 2, 9], [0, 0, 0]]})
    assert "sorted order" in workspace.views.add_features([tmp_path / "f.mat"]).notes[0]
    add_photo(workspace, "0.jpg")
    workspace.views.refresh()
    assert column(workspace) == [9, 1, 2, NAN]


@pytest.mark.parametrize("names", [("2.jpg", "10.jpg"), ("a.jpg", "B.jpg"), ("a/x.jpg", "a-b.jpg")])
def test_rows_without_names_need_an_order_beyond_doubt(workspace, tmp_path, names):
    for photo, name in zip((2, 1), names, strict=True):
        rename(workspace, photo, name)
    np.save(tmp_path / "f.npy", np.eye(3))
    (problem,) = workspace.views.add_features([tmp_path / "f.npy"]).problems
    assert "sort in more than one way" in problem
    assert "f_list.txt" in problem


def test_photo_with_two_different_rows_gets_neither(workspace, tmp_path):
    (tmp_path / "deep.csv").write_text("0.jpg,1\n0.jpg,2\n1.jpg,3\n1.jpg,3\n2.jpg,4\n2,5\n")
    notes = workspace.views.add_features([tmp_path / "deep.csv"]).notes
    assert column(workspace) == [NAN, 3, 4]
    assert any("give one photo different numbers" in note for note in notes)


def test_preview_of_shards_stores_nothing(workspace, tmp_path):
    (shards := tmp_path / "shards").mkdir()
    for number in range(2):
        np.save(shards / f"deep-{number}.npy", [[number, 0], [7, 7]])
        (shards / f"deep-{number}.txt").write_text(f"{number}.jpg\ngone{number}.jpg")
    np.save(shards / "labels.npy", [0, 1])
    reading = workspace.views.files.preview([shards], lambda *_: None)
    assert [(v.name, v.width, v.rows, v.matched) for v in reading.views] == [("deep", 2, 4, 2)]
    assert any("'labels', which holds labels" in note for note in reading.notes)
    assert workspace.views.all_names() == []
    workspace.views.add_features([shards])
    assert column(workspace) == [0, 1, NAN]


def test_damaged_cache_is_rebuilt(workspace, tmp_path):
    workspace.views.add_features([save(tmp_path / "f.npz", **{"0": 1})])
    shutil.copytree(workspace.root, tmp_path / "copy")
    for array in (tmp_path / "copy").rglob("*.npy"):
        array.write_bytes(array.read_bytes()[:-4])
    with Workspace(tmp_path / "copy") as copy:
        assert column(copy) == [1, NAN, NAN]


def test_features_added_in_a_subfolder_are_for_its_photos(workspace, tmp_path):
    (workspace.root / "trip").mkdir()
    add_photo(workspace, "trip/0.jpg")
    with Workspace(workspace.root / "trip") as trip:
        trip.views.add_features([save(tmp_path / "f.npz", **{"0.jpg": 5})])
    workspace.catalog.catch_up()
    assert column(workspace) == [NAN, NAN, NAN, 5]


def test_views_switch_off_but_not_the_last(workspace, tmp_path):
    views = workspace.views
    views.add_features([save(tmp_path / "f.npz", **{"0": 1})])
    add_photo(workspace, "trip/0.jpg")
    assert views.current().names == [metadata_view.VIEW, "deep"]
    views.switch("deep", on=False)
    assert views.current().names == [metadata_view.VIEW]
    assert views.all_names() == [metadata_view.VIEW, "deep"]
    for name, message in ((metadata_view.VIEW, "has to stay on"), ("dep", "There is no view")):
        with pytest.raises(AnnotoolError, match=message):
            views.switch(name, on=False)


def test_index_adds_feature_files_beside_the_basic_views(annotool, tmp_path):
    folder = photo_folder(tmp_path / "bare", count=2)
    np.savez(tmp_path / "f.npz", files=["1.jpg", "0.jpg"], texture=[[1], [0]], gt=[0, 1])
    assert (
        "'gt', which holds labels"
        in annotool("index", folder, "--features", tmp_path / "f.npz").stderr
    )
    with Workspace(folder) as workspace:
        assert "texture" in workspace.views.current().names
        assert column(workspace, "texture (2)") == [int(path[0]) for path in workspace.photos.paths]


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the process's memory from /proc.")
@pytest.mark.parametrize("names", [["0", "1", "2"], ["2", "0", "1"]])
def test_a_feature_file_takes_no_memory_once_it_has_been_read(workspace, tmp_path, names):
    def resident_kilobytes():
        maps = Path("/proc/self/smaps").read_text()
        sizes = re.findall(rf"{re.escape(str(workspace.cache))}/.*?\nRss: +(\d+)", maps, re.DOTALL)
        assert sizes
        return sum(map(int, sizes))

    np.savez(tmp_path / "f.npz", files=names, deep=np.full((3, 10_000), 0.5, np.float32))
    workspace.views.add_features([tmp_path / "f.npz"])
    for _ in range(2):
        assert workspace.views.current().arrays[-1].sum() == 15_000
        assert resident_kilobytes() == 0
