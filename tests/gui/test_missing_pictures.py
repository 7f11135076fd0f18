from annotool import open_collection
from annotool.gui.indexing.questions import QuestionsBanner, QuestionsDialog
from annotool.gui.state.commands import Command
from tests.gui.driving import click
from tests.media.pictures import photo_folder, save_photo


def test_the_curator_says_which_replaced_files_are_edits(open_folder, tmp_path):
    with open_collection(folder := photo_folder(tmp_path / "scans", 2)) as collection:
        collection.add_tags("letter", ["0.jpg", "1.jpg"])
    for number in range(2):
        save_photo(folder / f"{number}.jpg", 5 + number)
    window = open_folder(folder)
    (offer,) = [each for each in window.frame.banners.all if isinstance(each, QuestionsBanner)]
    click(offer.accept)
    dialog = window.findChild(QuestionsDialog)
    click(dialog.same)
    click(dialog.different)
    assert not dialog.table.rows
    with open_collection(folder) as collection:
        assert collection.files("letter") == ["0.jpg"]


def test_with_nothing_to_ask_no_dialog_opens(qtbot, open_folder, tmp_path):
    window = open_folder(photo_folder(tmp_path / "scans", 2))
    with qtbot.waitSignal(window.state.collection.noted):
        window.frame.actions[Command.RELINK].trigger()
    assert window.findChild(QuestionsDialog) is None
