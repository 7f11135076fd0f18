import os
import shutil
import threading

import pytest
from click.testing import CliRunner
from hypothesis import settings

from annotool.cli.main import commands
from annotool.media.formats import Unreadable
from annotool.workspace.sample.making import make_sample
from tests.folders import move_user_folders

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    move_user_folders(monkeypatch, home)
    return home


@pytest.fixture(autouse=True)
def no_leaked_threads():
    yield
    ours = [thread for thread in threading.enumerate() if thread.name.startswith("annotool")]
    for thread in ours:
        thread.join(5)
    assert not [thread.name for thread in ours if thread.is_alive()]


@pytest.fixture
def annotool():
    """Run a command: `annotool("status", folder).stdout`. It must succeed, unless `fails`."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture(scope="session")
def drawn_sample(tmp_path_factory):
    home = tmp_path_factory.mktemp("drawn")
    with pytest.MonkeyPatch.context() as patch:
        move_user_folders(patch, home)
        return make_sample(folder=home / "photos", count=64)


@pytest.fixture
def folder(drawn_sample, tmp_path):
    """An indexed copy of the sample, in which photos 1, 9, 17, ... are tagged and done."""
    return shutil.copytree(drawn_sample, tmp_path / "photos")


@pytest.fixture
def eager_worker(monkeypatch):
    """The worker starts each full fit at once, not when the curator pauses."""
    monkeypatch.setattr("annotool.workspace.learning.worker._IDLE_SECONDS_BEFORE_A_FIT", 0)
    monkeypatch.setattr("annotool.workspace.learning.worker._REST_PER_SECOND_OF_FITTING", 0)


@pytest.fixture
def no_processes(monkeypatch):
    """Photos and keywords are read in this process, which is quicker for a few."""

    def run_here(function, jobs, *_, **__):
        for job in jobs:
            try:
                yield function(job)
            except Unreadable as error:
                yield error

    for module in ("indexing.refreshing", "transfer.keywords", "transfer.sidecars"):
        monkeypatch.setattr(f"annotool.workspace.{module}.run_isolated", run_here)
