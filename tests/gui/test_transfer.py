import json
import shutil
import subprocess
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton

from annotool.errors import AnnotoolError
from annotool.gui.state.commands import Command
from annotool.gui.transfer import tags_in
from annotool.gui.transfer.features import AddFeaturesDialog, FeaturesDialog
from annotool.gui.transfer.preview import PreviewDialog
from annotool.gui.transfer.table_choices import TableChoices
from annotool.gui.transfer.tags_in import ImportDialog
from annotool.gui.transfer.tags_out import ExportDialog
from annotool.gui.transfer.taught import SaveTaughtDialog, UseTaughtDialog
from annotool.gui.widgets.file_chooser import FileChooser
from annotool.gui.widgets.lines import Lines
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.gui.widgets.text import Label
from annotool.gui.window.closing import ClosingBanner
from annotool.progress import silent
from annotool.terms import Verdict
from annotool.workspace.curating import organising, tagging
from annotool.workspace.indexing.stages import index
from annotool.workspace.transfer.exporting import Format, export_file
from annotool.workspace.transfer.keywords import keywords_turn
from annotool.workspace.workspace import Workspace
from tests.folders import move_user_folders
from tests.guesses import add_guesses
from tests.gui.driving import click, click_photo, messages, press, type_tag, verdict
from tests.media.pictures import save_photo

SHIFT = Qt.KeyboardModifier.ShiftModifier


class Curator:
    """Works the window's dialogs, and Qt's own file chooser."""

    def __init__(self, window, qtbot):
        self.window, self.workspace = window, window.collection.workspace
        self._wait = lambda condition: qtbot.waitUntil(condition, timeout=30_000)

    def front(self, kind):
        """Return the dialog or window in front, with the keyboard."""
        front = QApplication.activeModalWidget() or self.window
        assert isinstance(front, kind)
        QApplication.processEvents()
        front.activateWindow()
        self._wait(front.isActiveWindow)
        return front

    def sees(self, kind=object):
        """Wait for the work that shows progress, and return what is then in front."""
        self._wait(lambda: not self.window.collection.jobs)
        return self.front(kind)

    def picks(self, path):
        """Typed keys would race with the chooser's completion popup."""
        chooser = self.front(FileChooser)
        chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        chooser.accept()

    def chooses(self, command):
        self.window.commands[command].trigger()

    def selects(self, first, last):
        click_photo(self.window, first)
        click_photo(self.window, last, SHIFT)
        return self.window.browsing.selected.tolist()

    @property
    def note(self):
        return self.window.status.note.text()


@pytest.fixture(autouse=True)
def qt_file_choosers(qapp):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


@pytest.fixture(scope="module")
def drawn_sample(tmp_path_factory):
    """Six photos: `0.jpg` has `beach` and the private `secret`, and `1.jpg` is not a beach."""
    home = tmp_path_factory.mktemp("six")
    for seed, name in enumerate(["0", "1", "2", "3", "Trips/Rome/4", "Trips/Oslo/5"]):
        save_photo(home / "photos" / f"{name}.jpg", seed)
    with pytest.MonkeyPatch.context() as patch:
        move_user_folders(patch, home)
        with Workspace(home / "photos") as workspace:
            index(workspace)
            first, second = workspace.photos.by_path[:2]
            beach, secret = tagging.add_tags(workspace, [first], [("beach",), ("secret",)])
            tagging.decide(workspace, [second], [beach], Verdict.NO)
            private = replace(workspace.labels.vocabulary[secret], private=True)
            organising.change_tag(workspace, private)
    return home / "photos"


@pytest.fixture
def curator(window, qtbot):
    return Curator(window, qtbot)


def photo(window, name):
    return window.collection.workspace.photos.paths.tolist().index(name)


def tick(box):
    click(box, QPoint(8, box.height() // 2))


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("ending", ["written", "failed", "stopped"])
def test_closing_waits_for_an_export(curator, window, tmp_path, qtbot, monkeypatch, ending):
    go_on, closed = threading.Event(), []

    def slow_export(*arguments, **options):
        go_on.wait(30)
        if ending == "failed":
            raise AnnotoolError("The disk is full.")
        export_file(*arguments, **options)

    monkeypatch.setattr("annotool.gui.transfer.tags_out.export_file", slow_export)
    window.navigation.closing.connect(lambda: closed.append(True))
    press("Ctrl+Shift+E")
    curator.front(ExportDialog).accept()
    curator.picks(tmp_path / "tags.csv")
    assert not window.close()
    if ending == "stopped":
        window.findChild(ClosingBanner).stop.click()
    go_on.set()
    if ending == "failed":
        qtbot.waitUntil(lambda: "The disk is full." in messages(window))
        qtbot.wait(250)
        assert window.isVisible()
    else:
        qtbot.waitUntil(lambda: bool(closed))
        assert (tmp_path / "tags.csv").exists() == (ending == "written")


def test_import_during_a_scan_says_so_and_catches_up(curator, window, folder, tmp_path, qtbot):
    save_photo(folder / "late.jpg", 9)
    table = saved(tmp_path / "t.csv", "file,tags\nlate.jpg,sea")
    with curator.workspace.catalog.database.lock:
        press("F5", "Ctrl+Shift+I")
        curator.picks(table)
        dialog = curator.front(ImportDialog)
        assert not window.indexing.all_found
    qtbot.waitUntil(lambda: "for 1 photo: 1 yes" in dialog.summary.text(), timeout=30_000)
    curator.sees(ImportDialog)
    assert dialog.warning.text() == ""

    window.indexing.all_found = False
    tick(dialog.complete)
    assert "Not all of the folder has been read" in curator.sees(ImportDialog).warning.text()


def test_import_is_previewed_spares_own_decisions_and_is_one_undo_step(curator, window, tmp_path):
    table = saved(tmp_path / "t.csv", "file,tags\n1.jpg,beach;sea\n2.jpg,sea\n<b>gone</b>.jpg,sea")
    press("Ctrl+Shift+I")
    curator.picks(table)
    dialog = curator.sees(ImportDialog)
    assert dialog.summary.text() == "To import for 2 photos: 2 yes, 1 new tag."
    assert "1 name matched no photo. 1 conflict" in dialog.warning.text()
    assert "<b>gone</b>.jpg" in dialog.lines.toPlainText()
    assert "1.jpg: yes to beach" in dialog.lines.toPlainText()
    assert curator.workspace.labels.vocabulary.find(("sea",)) is None

    press("Return")
    curator.sees()
    assert curator.note == "Imported for 2 photos: 2 yes, 1 new tag."
    assert verdict(window, photo(window, "1.jpg"), "beach") is Verdict.NO
    assert verdict(window, photo(window, "2.jpg"), "sea") is Verdict.YES
    press("Ctrl+Z")
    curator.sees()
    assert curator.workspace.labels.vocabulary.find(("sea",)) is None


def test_the_options_change_the_preview_and_the_import(curator, window, tmp_path):
    press("Ctrl+Shift+I")
    curator.picks(saved(tmp_path / "t.csv", "file,tags\n1.jpg,beach\n2.jpg,sea\n"))
    dialog = curator.front(ImportDialog)
    tick(dialog.complete)
    tick(dialog.overwrite)
    assert not dialog.accept_button.isEnabled()
    curator.sees()
    assert dialog.summary.text() == "To import for 2 photos: 2 yes, 1 new tag, 2 done marks."
    click(dialog.accept_button)
    curator.sees()
    assert verdict(window, photo(window, "1.jpg"), "beach") is Verdict.YES
    assert verdict(window, photo(window, "2.jpg"), "beach") is Verdict.NO


def test_a_refused_file_says_why_until_the_options_suit_it(curator, tmp_path):
    press("Ctrl+Shift+I")
    curator.picks(saved(tmp_path / "keywords.txt", "Places\n\tVienna\n"))
    dialog = curator.sees(ImportDialog)
    tick(dialog.complete)
    curator.sees()
    assert "keywords.txt is not a table" in dialog.lines.toPlainText()
    press("Return")
    tick(curator.sees(ImportDialog).complete)
    assert curator.sees().summary.text() == "To import: 2 new tags."
    press("Return")
    curator.sees()
    assert curator.workspace.labels.vocabulary.find(("Places", "Vienna")) is not None


def test_leaving_a_slow_preview_stops_it(curator, window, tmp_path, monkeypatch):
    def endless(workspace, path, options, report):
        while not threading.Event().wait(0.01):
            report("Reading", 0, 0)

    monkeypatch.setattr(tags_in, "import_file", endless)
    press("Ctrl+Shift+I")
    curator.picks(saved(tmp_path / "t.csv", ""))
    curator.front(ImportDialog)
    press("Return")
    curator.front(ImportDialog)
    press("Esc")
    assert curator.sees() is window


def test_folder_names_of_the_selection_become_tags(curator, window):
    rome, oslo = photo(window, "Trips/Rome/4.jpg"), photo(window, "Trips/Oslo/5.jpg")
    click_photo(window, window.browsing.shown.tolist().index(rome))
    curator.chooses(Command.IMPORT_FOLDERS)
    assert "2 yes, 3 new tags" in curator.sees(ImportDialog).summary.text()
    press("Down")
    assert "1 yes, 2 new tags" in curator.sees().summary.text()
    press("Return")
    curator.sees()
    assert verdict(window, rome, "Trips", "Rome") is Verdict.YES
    assert verdict(window, oslo, "Trips") is Verdict.UNKNOWN


def test_each_format_is_exported_and_only_the_backup_has_private_tags(curator, tmp_path):
    for steps, form in enumerate(Format):
        press("Ctrl+Shift+E")
        dialog = curator.sees(ExportDialog)
        press(*["Down"] * steps)
        is_backup = form is Format.JSON_LINES
        assert ("left out" in dialog.privacy.text()) != is_backup
        press("Return")
        curator.picks(tmp_path / form.value)
        curator.sees()
        text = (tmp_path / f"{form.value}{form.suffix}").read_text("utf-8")
        assert "beach" in text
        assert ("secret" in text) == is_backup
    assert "1.jpg,beach,no" in (tmp_path / "pairs.csv").read_text("utf-8")


def test_guesses_are_left_out_of_tables_and_sidecars_on_request(curator, window, folder, tmp_path):
    collection = window.collection
    beach = collection.labels.vocabulary.find(("beach",))
    collection.write(add_guesses, collection.workspace, beach, [2], 0.9)
    window.commands[Command.NO_GUESSES].trigger()
    press("Ctrl+Shift+E")
    assert curator.sees(ExportDialog).no_guesses.isChecked()
    press("Return")
    curator.picks(tmp_path / "tags")
    curator.sees()
    assert {"0.jpg,beach", "2.jpg,"} < set((tmp_path / "tags.csv").read_text("utf-8-sig").split())
    press("Ctrl+S")
    assert curator.sees(PreviewDialog).summary.text().startswith("1 file to write")


def test_the_report_is_written_from_the_menu(curator, tmp_path):
    curator.chooses(Command.REPORT)
    curator.picks(tmp_path / "report")
    curator.sees()
    text = (tmp_path / "report.html").read_text("utf-8")
    assert "beach" in text and "secret" not in text


def test_the_selection_is_exported_beside_the_last_file_chosen(curator, tmp_path):
    curator.selects(0, 1)
    for name in (tmp_path / "first", "second"):
        press("Ctrl+Shift+E")
        curator.sees(ExportDialog)
        press("Tab", "Down", "Return")
        curator.picks(name)
        curator.sees()
    rows = (tmp_path / "second.csv").read_text("utf-8-sig").split()
    assert rows == ["file,tags", "0.jpg,beach", "1.jpg,"]
    assert curator.note == "Exported second.csv."


def test_only_the_first_write_of_sidecars_asks(curator, window, folder):
    press("Ctrl+S")
    dialog = curator.sees(PreviewDialog)
    assert dialog.summary.text() == "1 file to write: 1 new sidecar."
    assert any("Lightroom" in label.text() for label in dialog.findChildren(Label))
    press("Esc")
    curator.sees()
    assert not list(folder.rglob("*.xmp"))

    press("Ctrl+S")
    curator.sees(PreviewDialog)
    press("Return")
    curator.sees()
    written = (folder / "0.jpg.xmp").read_text("utf-8")
    assert "beach" in written
    assert "secret" not in written

    curator.selects(2, 3)
    type_tag("dune")
    click_photo(window, 2)
    press("Ctrl+Shift+S")
    assert curator.sees() is window
    assert sorted(path.name for path in folder.rglob("*.xmp")) == ["0.jpg.xmp", "2.jpg.xmp"]
    assert curator.note == "Wrote 1 file."


def test_writing_follows_steps_still_being_saved_and_earlier_writes(curator, window, folder):
    press("Ctrl+S")
    curator.sees(PreviewDialog)
    press("Return")
    curator.sees()

    def slow_step():
        threading.Event().wait(0.3)
        tagging.add_tags(curator.workspace, window.browsing.shown, [("late",)])

    window.collection.write(slow_step, size=10**6)
    press("Ctrl+S", "Ctrl+S")
    curator.sees()
    assert ["late" in path.read_text("utf-8") for path in folder.rglob("*.xmp")] == [True] * 6
    assert not [message for message in messages(window) if "written" in message]


def test_stopping_drops_the_waiting_writes_and_the_next_one_works(curator, window, folder):
    press("Ctrl+S")
    curator.sees(PreviewDialog)
    press("Return")
    curator.sees()
    click_photo(window, 2)
    type_tag("dune")
    with keywords_turn(curator.workspace, silent):
        press("Ctrl+S", "Ctrl+S", "Ctrl+.")
        curator.sees()
    assert messages(window)[-1].startswith("Writing was stopped")
    assert not (folder / "2.jpg.xmp").exists()
    press("Ctrl+S")
    curator.sees()
    assert "dune" in (folder / "2.jpg.xmp").read_text("utf-8")


def test_files_that_cannot_be_written_are_named_and_the_rest_written(curator, window, folder):
    curator.selects(1, 2)
    type_tag("dune")
    press("Ctrl+S")
    curator.sees(PreviewDialog)
    (folder / "1.jpg.xmp").mkdir()
    press("Return")
    curator.sees()
    assert "dune" in (folder / "2.jpg.xmp").read_text("utf-8")
    assert messages(window)[-1] == "Wrote 2 files, but 1 could not be written."
    click(window.banners.all[-1].findChild(QPushButton))
    assert "1.jpg.xmp" in window.findChild(ReportDialog).details.toPlainText()


@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_embedding_is_previewed_and_keeps_to_the_selection(curator, window, folder):
    curator.selects(0, 1)
    type_tag("dune")
    click_photo(window, 0)
    before = {path: path.read_bytes() for path in folder.glob("*.jpg")}
    curator.chooses(Command.EMBED)
    dialog = curator.sees(PreviewDialog)
    assert dialog.lines.toPlainText() == "0.jpg: add beach;dune\n1.jpg: add dune"
    press("Down")
    assert curator.sees().lines.toPlainText() == "0.jpg: add beach;dune"
    assert all(path.read_bytes() == old for path, old in before.items())
    click(dialog.accept_button)
    curator.sees()
    assert [path.name for path, old in before.items() if path.read_bytes() != old] == ["0.jpg"]
    read = subprocess.check_output(["exiftool", "-json", "-Subject", folder / "0.jpg"])
    assert sorted(json.loads(read)[0]["Subject"]) == ["beach", "dune"]
    press("Ctrl+S")
    curator.sees(PreviewDialog)


def test_embedding_without_exiftool_says_so(curator, monkeypatch):
    monkeypatch.setenv("PATH", "")
    curator.chooses(Command.EMBED)
    dialog = curator.sees(PreviewDialog)
    assert "needs ExifTool" in dialog.lines.toPlainText()
    assert not dialog.accept_button.isEnabled()


def test_features_are_previewed_learned_from_and_removed(curator, window, tmp_path, settle):
    files = curator.workspace.views.files
    names = [*curator.workspace.photos.paths[:5], "other.jpg", "another.jpg"]
    path = tmp_path / "mine.npz"
    np.savez(path, files=names, deep=np.random.default_rng(0).normal(size=(7, 3)), labels=range(7))
    curator.chooses(Command.FEATURES)
    click(curator.sees(FeaturesDialog).add_files)
    curator.picks(path)
    dialog = curator.sees(AddFeaturesDialog)
    assert cells(dialog.views) == [["deep", "3", "7", "5 of 6"]]
    assert "skipped 'labels'" in dialog.lines.toPlainText()
    assert not files.paths()
    press("Return")
    assert curator.sees() is window
    settle(window.collection)
    assert "deep" in window.collection.suggestions.learned.views

    curator.chooses(Command.FEATURES)
    settle(window.collection)
    dialog = curator.sees(FeaturesDialog)
    assert cells(dialog.files) == [["mine.npz", str(tmp_path), "1"]]
    assert cells(dialog.views) == [["deep", "3", "7", "5 of 6"]]
    click(dialog.remove)
    settle(window.collection)
    assert not cells(dialog.files)
    assert "deep" not in window.collection.suggestions.learned.views
    assert path.exists()


def test_a_folder_of_features_that_fit_no_photos_is_refused(curator, tmp_path):
    (tmp_path / "shards").mkdir()
    np.save(tmp_path / "shards" / "short.npy", np.eye(4))
    curator.chooses(Command.FEATURES)
    click(curator.sees(FeaturesDialog).add_folder)
    curator.picks(tmp_path / "shards")
    dialog = curator.sees(AddFeaturesDialog)
    assert "short.npy" in dialog.lines.toPlainText()
    assert not dialog.accept_button.isEnabled()


def cells(table):
    return [[column.text(row) for column in table.columns] for row in table.rows]


def test_a_read_only_collection_only_exports(open_folder, folder, qtbot, monkeypatch):
    monkeypatch.setattr(Workspace, "read_only", True)
    curator = Curator(open_folder(folder), qtbot)
    writing = ("IMPORT", "IMPORT_FOLDERS", "SIDECARS", "SELECTED_SIDECARS", "EMBED")
    assert not [name for name in writing if curator.window.commands[Command[name]].isEnabled()]
    curator.chooses(Command.FEATURES)
    dialog = curator.sees(FeaturesDialog)
    assert not dialog.add_files.isEnabled()
    assert not dialog.add_folder.isEnabled()
    press("Esc")
    curator.sees()
    press("Ctrl+Shift+E")
    curator.sees(ExportDialog)
    press("Return")
    curator.picks(folder.parent / "tags.csv")
    curator.sees()
    assert "0.jpg,beach" in (folder.parent / "tags.csv").read_text("utf-8")


def test_a_long_list_fills_between_events_and_gives_way_to_the_next(qtbot):
    qtbot.addWidget(box := Lines("Details"))
    box.show_lines(["old"] * 5000)
    box.show_lines(lines := [f"{number}.jpg" for number in range(3000)])
    assert box.blockCount() < len(lines)
    qtbot.waitUntil(lambda: box.toPlainText().splitlines() == lines)


def test_an_ambiguous_table_is_settled_in_the_preview(curator, window, tmp_path, qtbot):
    press("Ctrl+Shift+I")
    curator.picks(saved(tmp_path / "t.csv", 'Scan,Words\n2.jpg,"sea, sky"'))
    dialog = curator.sees(ImportDialog)
    assert not dialog.accept_button.isEnabled()
    choices = dialog.findChild(TableChoices)
    qtbot.waitUntil(choices.isVisible)
    qtbot.keyClick(choices.file, "s")
    choices.tags.actions()[1].trigger()
    assert "one tag or several" in curator.sees(ImportDialog).lines.toPlainText()
    qtbot.keyClick(choices.separator, "c")
    assert curator.sees(ImportDialog).summary.text() == "To import for 1 photo: 2 yes, 2 new tags."
    click(dialog.accept_button)
    curator.sees()
    assert verdict(window, photo(window, "2.jpg"), "sky") is Verdict.YES


def test_taught_tags_are_saved_without_private_ones_and_used_again(window, curator, tmp_path):
    curator.chooses(Command.SAVE_TAUGHT)
    dialog = curator.front(SaveTaughtDialog)
    assert [dialog.tags.item(row).text() for row in dialog.tags.ticked] == ["beach"]
    tick(dialog.tags.every)
    assert not dialog.accept_button.isEnabled()
    tick(dialog.tags.every)
    click(dialog.accept_button)
    curator.picks(tmp_path / "tags")
    curator.sees()
    assert "It needs the basic descriptors." in curator.note

    curator.chooses(Command.USE_TAUGHT)
    click(curator.front(UseTaughtDialog).file)
    curator.picks(tmp_path / "tags.annotags")
    click(curator.sees(UseTaughtDialog).accept_button)

    vocabulary = curator.workspace.labels.vocabulary
    assert [tag.name for tag in vocabulary.values() if tag.taught] == ["beach"]
    assert "Took 1 taught tag." in curator.note
