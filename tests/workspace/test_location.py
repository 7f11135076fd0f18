import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from annotool.errors import AnnotoolError
from annotool.workspace.workspace import Workspace
from tests.folders import file_of, listed_workspace


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos" / "trip").mkdir(parents=True)
    return tmp_path / "photos"


def test_subfolder_opens_its_parents_catalog_filtered(folder, annotool):
    with listed_workspace(folder) as workspace, workspace.catalog.changing_files() as files:
        files.save(file_of(files, 2)._replace(path="trip/2.jpg"))
    assert json.loads(annotool("status", folder / "trip", "--json").stdout)["photos"] == 1
    assert not (folder / "trip" / ".annotool").exists()


def test_parent_of_a_collection_gets_no_second_catalog(folder):
    Workspace(folder / "trip").close()
    with pytest.raises(AnnotoolError, match="trip already has a catalog"):
        Workspace(folder)
    assert not (folder / ".annotool").exists()


def test_subfolder_is_found_as_it_is_listed_however_it_was_spelled(folder, monkeypatch):
    Workspace(folder).close()
    (folder / "Ca\N{COMBINING TILDE}o").mkdir()
    # As on macOS, where the folder exists under this spelling too.
    is_dir = Path.is_dir
    monkeypatch.setattr(Path, "is_dir", lambda path: path.name == "cão" or is_dir(path))
    with Workspace(folder / "cão") as workspace:
        assert workspace.prefix == "Ca\N{COMBINING TILDE}o/"


@pytest.mark.parametrize("is_foretold", [True, False], ids=["posix", "windows"])
def test_read_only_folder_keeps_its_catalog_in_the_users_data(
    folder, monkeypatch, user_folders, is_foretold
):
    os_open = os.open

    def open_unless_in_folder(path, *arguments, **options):
        if Path(path).parent == folder:
            raise PermissionError(errno.EACCES, "Permission denied")
        return os_open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        if is_foretold:
            patch.setattr(os, "access", lambda path, mode: Path(path) != folder)
        else:
            patch.setattr(os, "open", open_unless_in_folder)
        listed_workspace(folder).close()
    with Workspace(folder / "trip") as workspace:
        assert workspace.location.library.is_relative_to(user_folders)
        assert len(workspace.photos) == 6
    with pytest.raises(AnnotoolError, match="already has a catalog"):
        Workspace(folder.parent)


def test_moved_folder_keeps_its_catalog(folder):
    listed_workspace(folder).close()
    with Workspace(folder.rename(folder.with_name("moved")), create=False) as workspace:
        assert len(workspace.photos) == 6


def test_library_follows_a_copied_folder_but_refuses_a_strange_one(folder, tmp_path):
    library = tmp_path / "library"
    listed_workspace(folder, library=library).close()
    (folder / "0.jpg").touch()
    (tmp_path / "other").mkdir()
    with pytest.raises(AnnotoolError, match="belongs to"):
        Workspace(tmp_path / "other", library)
    with Workspace(shutil.copytree(folder, tmp_path / "copy"), library) as workspace:
        assert workspace.path(0).exists()
    assert not (folder / ".annotool").exists()


def test_missing_or_unindexed_folder_is_named(folder, annotool):
    assert "nowhere does not exist" in annotool("status", folder / "nowhere", fails=True).stderr
    assert "annotool index" in annotool("status", folder, fails=True).stderr
    assert not (folder / ".annotool").exists()


def test_a_kill_while_trying_the_folder_leaves_nothing_for_long(folder, monkeypatch):
    Workspace(folder).close()
    with monkeypatch.context() as killed:
        killed.setattr(Path, "unlink", lambda *_, **__: None)
        Workspace(folder).close()
    assert list(folder.rglob(".annotool-*"))

    Workspace(folder).close()

    assert not list(folder.rglob(".annotool-*"))
