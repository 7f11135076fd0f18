import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from annotool.gui.browsing import Browsing
from annotool.gui.collection import Collection
from annotool.gui.look.theme import theme
from annotool.workspace.workspace import Workspace


@pytest.fixture(autouse=True)
def themed_application(qapp):
    """As in the program, the cycle collector never runs on a background thread."""
    theme()
    gc.disable()
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()


@pytest.fixture
def settle(qtbot):
    """`settle(collection)` waits until all background work has been announced."""
    return lambda collection: qtbot.waitUntil(lambda: collection.settled, timeout=60_000)


@pytest.fixture
def collection(folder, settle, eager_worker):
    """The open sample, after its first fit."""
    opened = Collection(Workspace(folder))
    settle(opened)
    yield opened
    opened.close()


@pytest.fixture
def browsing(collection):
    return Browsing(collection)
