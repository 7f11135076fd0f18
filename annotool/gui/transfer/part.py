"""Connecting the File menu's ways in and out."""

from importlib import import_module
from types import ModuleType

from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.transfer.code_page import CodePageDialog
from annotool.gui.transfer.features import FeaturesDialog
from annotool.gui.transfer.guesses import connect_switch
from annotool.gui.transfer.keywords import KeywordWriter
from annotool.gui.transfer.merging import Merging
from annotool.gui.transfer.pending import PendingWatcher
from annotool.gui.transfer.report import ask_for_report
from annotool.gui.transfer.tags_in import import_folders, import_tags
from annotool.gui.transfer.tags_out import ExportDialog
from annotool.gui.widgets.frame import Frame


def _taught() -> ModuleType:
    """Import it late, as it brings the models."""
    return import_module("annotool.gui.transfer.taught")


def install(state: WindowState, frame: Frame) -> None:
    on, parent = frame.actions.on, frame.pages
    collection, browsing, indexing = state.collection, state.browsing, state.indexing
    on(Command.EXPORT, lambda: ExportDialog(parent, collection, browsing).open())
    on(Command.REPORT, lambda: ask_for_report(parent, collection))
    on(Command.FEATURES, lambda: FeaturesDialog(parent, collection, indexing.index).open())
    on(Command.SAVE_TAUGHT, lambda: _taught().SaveTaughtDialog(parent, collection).open())
    PendingWatcher(state, frame)
    Merging(state, frame)
    if collection.workspace.read_only:
        return
    writer = KeywordWriter(collection, browsing, frame.banners)
    connect_switch(collection, frame.actions)
    on(Command.IMPORT, lambda: import_tags(parent, collection, indexing))
    on(Command.IMPORT_FOLDERS, lambda: import_folders(parent, collection, browsing, indexing))
    on(Command.USE_TAUGHT, lambda: _taught().UseTaughtDialog(parent, collection).open())
    on(Command.SIDECARS, lambda: writer.write_sidecars(None))
    on(Command.SELECTED_SIDECARS, lambda: writer.write_sidecars(browsing.targets))
    on(Command.CODE_PAGE, lambda: CodePageDialog(parent, collection, indexing.index).open())
    on(Command.EMBED, lambda: writer.embed())
