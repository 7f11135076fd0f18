import gc
import sys
from importlib.resources import files

import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtGui import QFont, QFontDatabase
from shiboken6 import isValid

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.widgets.theme import theme
from annotool.gui.window.parts import open_window
from annotool.workspace.workspace import Workspace
from tests.gui.driving import within_reach


@pytest.fixture(scope="session", autouse=True)
def text_font(qapp):
    """On Windows, Qt's offscreen platform finds no font, and would write with that of the icons."""
    if sys.platform == "win32":
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            path = files("matplotlib") / "mpl-data/fonts/ttf" / name
            assert QFontDatabase.addApplicationFont(str(path)) >= 0
        qapp.setFont(QFont("DejaVu Sans", 9))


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
    opened = LiveCollection(Workspace(folder))
    settle(opened)
    yield opened
    opened.close()


@pytest.fixture
def browsing(collection):
    return Browsing(collection)


@pytest.fixture
def open_folder(qtbot, settle, eager_worker):
    """`open_folder(folder, features)` gives its whole window, active, indexed and fitted."""
    opened = []

    def open_one(folder, features=(), on_overview=False):
        opened.append(window := within_reach(open_window(Workspace(folder), features)))
        window.showNormal()
        window.resize(1366, 740)
        settle(window.collection)
        if window.navigation.page is Command.OVERVIEW and not on_overview:
            window.navigation.back()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.waitUntil(lambda: window.tagger.list_model.seen is window.tagger.list_model.shown)
        return window

    yield open_one
    for window in filter(isValid, opened):
        window.close()


@pytest.fixture
def window(open_folder, folder):
    return open_folder(folder)
