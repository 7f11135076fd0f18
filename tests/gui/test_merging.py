import shutil

from annotool import open_collection
from annotool.gui.search.form import FilterForm
from annotool.gui.state.commands import Command
from annotool.gui.transfer.merging import (
    DisagreementsBanner,
    DisagreementsPage,
    MergeBanner,
    MergeCatalogsDialog,
)
from annotool.gui.widgets.dialog import TextDialog
from annotool.gui.window.windows import Windows
from annotool.terms import Verdict
from tests.gui.driving import click, press, type_tag, verdict
from tests.media.pictures import save_photo


def take_offer(qtbot, banners, kind):
    qtbot.waitUntil(lambda: any(isinstance(each, kind) for each in banners.all), timeout=60_000)
    click(next(each for each in banners.all if isinstance(each, kind)).accept)


def accept_preview(qtbot, window):
    dialog = next(each for each in window.findChildren(MergeCatalogsDialog) if each.isVisible())
    qtbot.waitUntil(dialog.accept_button.isEnabled, timeout=60_000)
    warning = dialog.warning.text()
    click(dialog.accept_button)
    return warning


def test_a_conflicted_copy_is_previewed_merged_and_reviewed(open_folder, folder, qtbot, settle):
    laptop = shutil.copytree(folder, folder.with_name("laptop"))
    with open_collection(laptop) as there, open_collection(folder) as here:
        files = here.workspace.photos.paths[2:4].tolist()
        there.author = "Ana"
        there.add_tags("boat", files)
        here.add_tags("boat")
        here.remove_tags("boat", files)
    shutil.copy(laptop / ".annotool/catalog.sqlite", folder / ".annotool/catalog (2).sqlite")
    window = open_folder(folder)
    take_offer(qtbot, window.banners, MergeBanner)
    assert accept_preview(qtbot, window).startswith("2 disagreements")
    take_offer(qtbot, window.banners, DisagreementsBanner)
    settle(window.collection)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    page = window.findChild(DisagreementsPage)
    assert [each.overruled_author for each in page.table.rows] == ["Ana", "Ana"]
    press("A", "K")
    settle(window.collection)
    assert [verdict(window, photo, "boat") for photo in (2, 3)] == [Verdict.YES, Verdict.NO]
    assert not page.table.rows
    assert not any(isinstance(each, MergeBanner) for each in window.banners.all)


def test_the_photos_that_one_curator_decided_can_be_shown(window, qtbot):
    window.commands[Command.AUTHOR].trigger()
    (dialog := window.findChild(TextDialog)).entry.setText("Ana")
    click(dialog.accept_button)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    tagged = window.browsing.current
    type_tag("boat")
    window.commands[Command.FILTERS].trigger()
    author = window.findChild(FilterForm).author
    author.set_value("Ana")
    author.activated.emit(author.currentIndex())
    qtbot.waitUntil(lambda: window.browsing.shown.tolist() == [tagged])


def test_a_folder_above_two_collections_gathers_them(tmp_path, qtbot, eager_worker):
    for number in range(2):
        with open_collection(save_photo(tmp_path / f"{number}/a.jpg", number).parent) as below:
            below.add_tags("sea", "a.jpg")
    (windows := Windows()).start(tmp_path, [], None)
    qtbot.waitUntil(lambda: bool(windows.welcome and windows.welcome.banners.all))
    click(windows.welcome.banners.all[0].controls[0])
    qtbot.waitUntil(lambda: windows.window is not None, timeout=60_000)
    collection = windows.window.state.collection
    for count in (1, 2):
        qtbot.waitUntil(lambda: collection.settled, timeout=60_000)
        take_offer(qtbot, windows.window.frame.banners, MergeBanner)
        accept_preview(qtbot, windows.window)
        qtbot.waitUntil(lambda: collection.settled, timeout=60_000)
        assert len(collection.labels.yeses()[0]) == count
    windows.window.close()
