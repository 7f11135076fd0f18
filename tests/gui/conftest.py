import gc
import shutil

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from annotool.gui.browsing import Browsing
from annotool.gui.collection import Collection
from annotool.gui.look.theme import theme
from annotool.workspace.sample import make_sample
from annotool.workspace.workspace import Workspace

PHOTOS = 64


@pytest.fixture(autouse=True)
def themed_application(qapp):
    """As in the program, the cycle collector never runs on a background thread."""
    theme()
    gc.disable()
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()


@pytest.fixture(scope="session")
def drawn_sample(tmp_path_factory):
    home = tmp_path_factory.mktemp("drawn")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        return make_sample(folder=home / "photos", count=PHOTOS)


@pytest.fixture
def folder(drawn_sample, tmp_path):
    """An indexed copy of the sample, in which photos 1, 9, 17, ... are tagged and done."""
    return shutil.copytree(drawn_sample, tmp_path / "photos")


@pytest.fixture
def settle(qtbot):
    """`settle(collection)` waits until all background work has been announced."""
    return lambda collection: qtbot.waitUntil(lambda: collection.settled, timeout=60_000)


@pytest.fixture
def collection(folder, settle, monkeypatch):
    """The open sample, after its first fit."""
    monkeypatch.setattr("annotool.workspace.worker._IDLE_SECONDS_BEFORE_A_FIT", 0)
    monkeypatch.setattr("annotool.workspace.worker._REST_PER_SECOND_OF_FITTING", 0)
    opened = Collection(Workspace(folder))
    settle(opened)
    yield opened
    opened.close()


@pytest.fixture
def browsing(collection):
    return Browsing(collection)
