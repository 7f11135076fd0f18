import os
import time
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from annotool.catalog.photos import Photos
from annotool.gui.indexing.encoders import EncoderDialog, EncoderOffer
from annotool.gui.state.commands import OTHER_KEYS, Command
from annotool.gui.widgets.actions import key_names
from annotool.gui.widgets.progress import progress_text
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.gui.widgets.text import Label, tip_text
from annotool.gui.widgets.theme import DARK, LIGHT, theme
from annotool.gui.window.advanced import AdvancedDialog
from annotool.terms import Verdict
from annotool.workspace.curating.finding import Query, State
from annotool.workspace.jobs import Progress
from annotool.workspace.learning.model_settings import ModelKind
from tests.gui.driving import click, focused, messages, press, type_tag, verdict
from tests.media.pictures import photo_folder, save_photo, save_video


class WindowCounter(QObject):
    def __init__(self):
        super().__init__()
        self.shown = []

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Show and watched.isWidgetType() and watched.isWindow():
            self.shown.append(type(watched).__name__)
        return False


def test_one_window_opens_fits_a_laptop_and_names_its_controls(open_folder, folder, qapp):
    qapp.installEventFilter(counter := WindowCounter())
    window = open_folder(folder)
    qapp.removeEventFilter(counter)
    assert set(counter.shown) == {"MainWindow"}
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700
    unnamed = [
        widget
        for widget in window.findChildren(QWidget)
        if widget.isVisible()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not (widget.accessibleName() or widget.focusProxy() or widget.inherits("QTabBar"))
        and not (isinstance(widget, QAbstractButton) and widget.text())
    ]
    assert unnamed == []
    labels = [label for label in window.findChildren(QLabel) if label.text()]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in labels)

    visited = []
    for _ in range(6):
        press("F6")
        visited.append(focused())
    assert {window.photos.grid, window.tagging.entry} < set(visited)
    press("F6", "Esc")
    assert focused() is window.photos.grid


def test_no_two_commands_share_a_key_and_the_manual_lists_them_all():
    keys = [key for command in Command for key in key_names(command)]
    assert len(keys) == len(set(keys))
    manual = (Path(__file__).parents[2] / "docs" / "keys.md").read_text(encoding="utf-8")
    typed = [key for command in Command for key in command.value.keys.split("; ") if key]
    assert [key for key in typed if f"`{key}`" not in manual] == []
    others = [text for group in OTHER_KEYS.values() for text, _ in group]
    assert [text for text in others if text.lower() not in manual.lower()] == []


def test_layout_model_filter_and_position_come_back(open_folder, folder, settle):
    window = open_folder(folder)
    window.browsing.show(Query(state=State.NOT_DONE))
    press("Right", "Right", "+", "E", "W")
    photo, cell_width = window.browsing.current, window.photos.grid.cell_width
    model = window.findChild(QWidget, "Toolbar").model
    model.setFocus()
    press("Down")
    settle(window.collection)
    assert window.collection.suggestions.learned.settings.kind is ModelKind.CONTEXT
    window.close()

    window = open_folder(folder)
    assert (window.browsing.current, window.browsing.query.state) == (photo, State.NOT_DONE)
    assert window.photos.loupe.isVisible()
    assert window.photos.grid.cell_width == cell_width
    assert window.why.isVisible()
    assert window.findChild(QWidget, "Toolbar").model.value is ModelKind.CONTEXT
    assert window.collection.workspace.location.backups.all()


def test_bad_files_are_named_and_the_rest_carries_on(open_folder, tmp_path, settle, qtbot):
    folder = tmp_path / "photos"
    folder.mkdir()
    window = open_folder(folder)
    assert "no photos" in window.photos.empty.advice.text()
    window.close()

    photo_folder(folder, 4)
    (folder / "cut.jpg").write_bytes(save_photo(folder / "cut.jpg", 9).read_bytes()[:700])
    np.save(tmp_path / "wrong.npy", np.ones((7, 3)))
    window = open_folder(folder, [tmp_path / "wrong.npy"])
    assert len(window.browsing.shown) == 4
    assert focused() is window.photos.grid
    assert any("wrong.npy" in message for message in messages(window))
    type_tag("kept")

    (folder / "0.jpg").unlink()
    save_video(folder / "clip.mp4")
    press("F5")
    settle(window.collection)
    assert len(window.browsing.shown) == 5
    qtbot.waitUntil(lambda: "1 missing" in window.status.counts.text())
    assert verdict(window, window.browsing.current, "kept") is Verdict.YES

    press("E", "End", ".", ".")
    assert window.photos.loupe.frame.text() == "Frame 3 of 8"
    window.commands[Command.UNREADABLE].trigger()
    assert "cut.jpg: the file is truncated" in window.findChild(ReportDialog).details.toPlainText()


def test_a_model_that_raises_is_reported_and_loses_no_decision(window, monkeypatch, settle, qtbot):
    def fail(*_, **__):
        raise RuntimeError("no convergence")

    monkeypatch.setattr("annotool.workspace.learning.fitting.fit", fail)
    type_tag("kept")
    qtbot.waitUntil(lambda: "Learning failed: no convergence" in messages(window))
    assert QApplication.activeModalWidget() is None
    assert verdict(window, 0, "kept") is Verdict.YES


def test_a_fit_can_be_stopped_and_closing_does_not_wait_for_one(window, monkeypatch, qtbot):
    def endless(workspace, settings, report, **_):
        while True:
            report("Learning", 1, 2)
            time.sleep(0.01)

    monkeypatch.setattr("annotool.workspace.learning.fitting.fit", endless)
    worker = window.collection.worker
    press("Ctrl+L")
    qtbot.waitUntil(window.status.cancel.isVisible)
    click(window.status.cancel)
    qtbot.waitUntil(window.status.cancel.isHidden)
    press("Ctrl+L")
    qtbot.waitUntil(lambda: worker.meter is not None)
    window.close()
    worker.thread.join(5)
    assert not worker.thread.is_alive()


def test_a_read_only_collection_says_so_and_shows_nothing_as_saved(
    open_folder, folder, monkeypatch
):
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and access(path, mode))
    window = open_folder(folder)
    assert "read-only" in window.windowTitle()
    before = window.tagging.list.lines
    press("Shift+P")
    assert window.tagging.list.lines == before
    assert any(message.startswith("Nothing was saved") for message in messages(window))


def test_the_loupe_preloads_the_next_photo_and_zooms(window, qtbot):
    press("Return")
    view = window.photos.loupe.view
    view.repaint()
    qtbot.waitUntil(lambda: view.pictures.settled)
    before = view.grab().toImage()
    press("Right")
    assert window.photos.loupe.path.text() == "sample-002.jpg"
    assert view.pictures.get(view._key(1, 0), None) is not None
    fitted = view.grab().toImage()
    assert fitted != before
    original = Image.open(window.collection.workspace.path(1))
    middle = original.getpixel((original.width // 2, original.height // 8))
    drawn = fitted.pixelColor(view.width() // 2, 12 + (view.height() - 24) // 8).getRgb()[:3]
    assert drawn == pytest.approx(middle, abs=25)
    press("Z")
    qtbot.waitUntil(lambda: view.grab().toImage() != fitted)
    press("Esc")
    assert focused() is window.photos.grid


def test_the_file_manager_is_asked_for_the_photos_folder(window, folder, monkeypatch):
    asked = []
    monkeypatch.setattr("annotool.gui.photos.file_manager.sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: asked.append(url) or True)
    press("Ctrl+R")
    assert [Path(url.toLocalFile()) for url in asked] == [folder]


def test_advanced_settings_reach_the_model(window, settle):
    press("Ctrl+,")
    settle(window.collection)
    dialog = window.findChild(AdvancedDialog)
    dialog.trust.click()
    dialog.views["texture"].click()
    settle(window.collection)
    learned = window.collection.suggestions.learned
    assert learned.settings.trust_labels
    assert "texture" not in learned.views


def test_the_download_is_offered_once_and_can_be_chosen_later(
    open_folder, folder, settle, monkeypatch
):
    encoded = []
    monkeypatch.setattr(
        "annotool.workspace.views.encoding.encode_photos",
        lambda model, *_: encoded.append(model.view),
    )
    window = open_folder(folder)
    offer = window.findChild(EncoderOffer)
    assert offer.choice.currentText() == "Best (1,505 MB)"
    offer.dismiss()
    settle(window.collection)
    window.close()

    window = open_folder(folder)
    assert window.findChild(EncoderOffer) is None
    assert encoded == []
    window.commands[Command.ENCODER].trigger()
    dialog = window.findChild(EncoderDialog)
    dialog.options["fast"].click()
    dialog.accept_button.click()
    settle(window.collection)
    assert encoded == ["DINOv2"]


def test_selecting_a_quarter_million_photos_leaves_their_list_to_the_background(window, settle):
    collection = window.collection
    columns = [np.resize(getattr(collection.photos, each.name), 250_000) for each in fields(Photos)]
    catalog = collection.workspace.catalog
    collection.worker.stop()
    collection.worker.stop = lambda: None
    collection.write(
        setattr,
        catalog,
        "snapshot",
        (Photos(*columns), replace(catalog.labels, photo_count=250_000)),
    )
    press("Ctrl+A")
    assert window.tagging.title.text() == "250,000 photos"
    assert window.status.selection.text() == "250,000 selected"
    assert window.tagging.list.lines == []


def test_the_photos_follow_the_theme(window):
    try:
        for colours in (DARK, LIGHT):
            theme().choose(colours)
            assert window.photos.grid.grab().toImage().pixelColor(1, 1) == QColor(colours.canvas)
    finally:
        theme().choose(None)


def test_markup_in_a_name_stays_text(qtbot):
    label = Label("<b>bold</b>" * 40)
    qtbot.addWidget(label)
    assert label.minimumSizeHint().width() == 0
    assert label.sizeHint().width() > Label("bold" * 40).sizeHint().width() * 2
    assert "<img" not in tip_text("<img src=x>")


@pytest.mark.parametrize(
    ("progress", "text"),
    [
        (Progress("Looking for changes"), "Looking for changes"),
        (
            Progress("Reading photos", 1200, 5000, 85.0),
            "Reading photos: 1,200 of 5,000 · 85 a second · 45 s left",
        ),
        (
            Progress("Reading photos", 10, 5000, 2.5),
            "Reading photos: 10 of 5,000 · 2.5 a second · 33 min left",
        ),
    ],
)
def test_progress_says_the_rate_and_the_time_left(progress, text):
    assert progress_text(progress) == text
