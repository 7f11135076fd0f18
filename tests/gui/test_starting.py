import gc
import logging
import shutil
import sys
import threading
import weakref
from functools import partial

import pytest
from PySide6.QtCore import Qt
from shiboken6 import isValid

from annotool.errors import AnnotoolError
from annotool.gui.indexing.notices import LostCatalogBanner
from annotool.gui.launch import launch
from annotool.gui.state.commands import Command
from annotool.gui.tagging.rows import Section
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.gui.window.backups import BackupsDialog
from annotool.gui.window.crashes import log_file, open_workspaces, report_crashes
from annotool.gui.window.responsiveness import our_threads
from annotool.gui.window.welcome import Welcome
from annotool.gui.window.windows import Windows
from annotool.workspace.curating import tagging
from annotool.workspace.jobs import explain_failure
from annotool.workspace.sample.making import make_sample
from annotool.workspace.workspace import Workspace
from tests.gui.driving import click, messages, rows, within_reach
from tests.media.pictures import photo_folder


@pytest.fixture
def windows():
    made = Windows()
    yield made
    for window in (made.window, made.welcome):
        if window is not None and isValid(window):
            window.close()


def test_the_sample_opens_with_suggestions_and_is_recent_afterwards(
    windows, folder, qtbot, settle, monkeypatch
):
    monkeypatch.setattr("annotool.gui.window.windows.make_sample", partial(make_sample, count=64))
    monkeypatch.setattr("annotool.workspace.sample.making.sample_folder", lambda: folder)
    monkeypatch.setattr("annotool.gui.indexing.notices.sample_folder", lambda: folder)
    windows.start(None, [], None)
    qtbot.keyClick(windows.welcome.sample, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: windows.window is not None, timeout=60_000)
    settle(within_reach(windows.window).collection)
    assert rows(windows.window, Section.SUGGESTED)
    assert ["synthetic" in message for message in messages(windows.window)] == [True]
    click(windows.window.banners.all[0].accept)
    qtbot.waitUntil(lambda: len(windows.window.reviews.by_tag.wall.photos) > 0)
    assert messages(windows.window) == []

    windows.window.frame.actions[Command.CLOSE].trigger()
    assert [each.accessibleName() for each in windows.welcome.recent] == ["Open photos"]


def test_a_closed_collection_gives_its_memory_back(windows, folder, qtbot, settle, eager_worker):
    windows.start(folder, [], None)
    qtbot.waitUntil(lambda: windows.window is not None, timeout=60_000)
    settle(windows.window.state.collection)
    workspace = weakref.ref(windows.window.state.collection.workspace)
    gc.freeze()  # As the program does after each import.
    go_on, window = threading.Event(), windows.window
    window.state.collection.start_job("Slow to stop", lambda _: go_on.wait(60))
    window.frame.actions[Command.CLOSE].trigger()
    qtbot.waitUntil(lambda: not isValid(window), timeout=60_000)
    window = None
    qtbot.wait(50)
    go_on.set()
    qtbot.waitUntil(lambda: workspace() is None, timeout=30_000)


def test_a_missing_folder_is_named_on_the_welcome_screen(windows, tmp_path, qtbot):
    windows.start(tmp_path / "gone", [], None)
    qtbot.waitUntil(lambda: messages(windows.welcome) == [f"{tmp_path / 'gone'} does not exist."])
    assert windows.welcome.open.isEnabled()


def test_a_damaged_catalog_can_be_restored(windows, folder, qtbot):
    with Workspace(folder) as workspace:
        workspace.back_up()
        tags = len(workspace.labels.vocabulary)
    workspace.location.catalog.write_bytes(b"damaged" * 999)
    windows.start(folder, [], None)
    qtbot.waitUntil(lambda: bool(windows.welcome.banners.all))
    (offer,) = windows.welcome.banners.all
    assert "is damaged" in offer.message.text()
    click(offer.controls[0])
    qtbot.waitUntil(lambda: windows.window is not None, timeout=60_000)
    assert len(windows.window.state.collection.labels.vocabulary) == tags


def test_a_short_sitting_is_offered_back_after_its_catalog_is_lost(windows, tmp_path, qtbot):
    def start():
        windows.start(folder, [], None)
        qtbot.waitUntil(lambda: windows.window is not None, timeout=60_000)
        qtbot.waitUntil(lambda: windows.window.state.indexing.all_found, timeout=60_000)
        return windows.window

    folder = photo_folder(tmp_path / "new", 2)
    tagging.add_tags(start().state.collection.workspace, [0], [("sea",)])
    windows.window.frame.actions[Command.CLOSE].trigger()
    qtbot.waitUntil(lambda: not our_threads(), timeout=60_000)
    shutil.rmtree(folder / ".annotool")
    window = start()
    (offer,) = [each for each in window.frame.banners.all if isinstance(each, LostCatalogBanner)]
    click(offer.accept)
    qtbot.waitUntil(lambda: window.findChild(BackupsDialog) is not None)
    click(window.findChild(BackupsDialog).accept_button)
    qtbot.waitUntil(lambda: windows.window not in (None, window), timeout=60_000)
    assert windows.window.state.collection.labels.yeses()[0].tolist() == [0]


def test_an_unexpected_error_gives_one_dialog_and_a_log(qtbot, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.getLogger("annotool"), "handlers", [])
    report_crashes()
    qtbot.addWidget(welcome := Welcome())
    welcome.show()
    welcome.activateWindow()
    qtbot.waitUntil(welcome.isActiveWindow)
    welcome.sample_chosen.connect(lambda: 1 / 0)
    for _ in range(3):
        click(welcome.sample)
    qtbot.waitUntil(lambda: welcome.findChild(ReportDialog) is not None)
    (dialog,) = welcome.findChildren(ReportDialog)
    assert str(log_file()) in dialog.summary.text()
    logging.getLogger("annotool").handlers[0].close()
    assert "ZeroDivisionError" in log_file().read_text(encoding="utf-8")


def test_the_log_names_no_tag(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.getLogger("annotool"), "handlers", [])
    report_crashes()
    name, typed = "Dr. Secret", "Add “unsaved”"
    with Workspace(tmp_path) as workspace:
        open_workspaces.add(workspace)
        tagging.add_tags(workspace, [], [(name,), ("line",)])
        try:
            raise KeyError((name,))
        except KeyError as error:
            explain_failure(typed, error)
    logging.getLogger("annotool").handlers[0].close()
    log = log_file().read_text(encoding="utf-8")
    assert "KeyError" in log
    assert ", line " in log
    assert "Secret" not in log
    assert "unsaved" not in log


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
def test_a_missing_display_or_library_is_said_plainly(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(AnnotoolError, match="needs a display"):
        launch(None, [], None)

    def lacking(name):
        raise OSError(f"{name}: cannot open shared object file")

    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setattr("ctypes.CDLL", lacking)
    with pytest.raises(AnnotoolError, match="apt install libxcb-cursor0"):
        launch(None, [], None)
