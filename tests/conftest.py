import os
import threading

import pytest
from click.testing import CliRunner
from hypothesis import settings

from annotool.cli.main import commands

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Keep backups, caches and window settings out of the real user's folders."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))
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
