"""Connecting the File menu's ways in and out to the window."""

from annotool.gui.actions import Command
from annotool.gui.transfer.features import FeaturesDialog
from annotool.gui.transfer.keywords import KeywordWriter
from annotool.gui.transfer.tags_in import import_folders, import_tags
from annotool.gui.transfer.tags_out import ExportDialog
from annotool.gui.window.main_window import MainWindow


def add_transfer(window: MainWindow) -> None:
    on, collection, browsing = window.commands.on, window.collection, window.browsing
    on(Command.EXPORT, lambda: ExportDialog(window, collection, browsing).open())
    on(Command.FEATURES, lambda: FeaturesDialog(window, collection, window.upkeep.index).open())
    if collection.workspace.read_only:
        return
    writer = KeywordWriter(window)
    on(Command.IMPORT, lambda: import_tags(window))
    on(Command.IMPORT_FOLDERS, lambda: import_folders(window))
    on(Command.SIDECARS, lambda: writer.write_sidecars(None))
    on(Command.SELECTED_SIDECARS, lambda: writer.write_sidecars(browsing.targets))
    on(Command.EMBED, writer.embed)
