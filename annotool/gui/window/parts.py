"""Where the window's parts are put together."""

from collections.abc import Sequence
from pathlib import Path

from annotool.gui.indexing import part as indexing
from annotool.gui.overview import part as overview
from annotool.gui.panels import part as panels
from annotool.gui.photos import details
from annotool.gui.photos import part as photos
from annotool.gui.review import part as review
from annotool.gui.search import part as search
from annotool.gui.state.commands import VIEW, Command
from annotool.gui.tagging import part as tagging
from annotool.gui.transfer import part as transfer
from annotool.gui.vocabulary import part as vocabulary
from annotool.gui.window.about import AboutDialog
from annotool.gui.window.advanced import AdvancedDialog
from annotool.gui.window.appearance import AppearanceMenu
from annotool.gui.window.bars import Toolbar, fill_menu_bar
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.resuming import resume
from annotool.gui.window.shortcut_sheet import ShortcutSheet
from annotool.workspace.workspace import Workspace

_PARTS = (
    photos.install,
    tagging.install,
    details.install,
    vocabulary.install,
    search.install,
    review.install,
    transfer.install,
    panels.install,
    indexing.install,
    overview.install,
)
_MODES = (
    Command.OVERVIEW,
    Command.GRID,
    Command.LOUPE,
    Command.REVIEW_TAG,
    Command.QUEUE,
    Command.CHECK,
)
"""The toolbar's first buttons."""


def open_window(workspace: Workspace, features: Sequence[Path] = ()) -> MainWindow:
    """Show a workspace as it was left, and start looking for changes in its folder."""
    window = MainWindow(workspace)
    state, frame = window.state, window.frame
    for install in _PARTS:
        install(state, frame)
    _connect_own_commands(window)
    window.addToolBar(Toolbar(state.collection, frame.actions, _MODES))
    view_menu = fill_menu_bar(window.menuBar(), frame.actions)[VIEW]
    view_menu.addMenu("Panels").addActions([dock.toggleViewAction() for dock in frame.docks.sides])
    view_menu.addMenu(AppearanceMenu(view_menu))
    frame.docks.restore()
    state.navigation.closing.connect(frame.docks.remember)
    window.show()
    state.navigation.go(state.navigation.page)
    resume(state)
    state.indexing.back_up()
    if not workspace.read_only:
        state.indexing.index(features)
    elif features:
        frame.banners.warn(f"{features[0]} was not added, because the collection is read-only.")
    return window


def _connect_own_commands(window: MainWindow) -> None:
    frame, collection = window.frame, window.state.collection
    on = frame.actions.on
    on(Command.NEXT_PANEL, lambda: frame.docks.focus_next([frame.pages, frame.banners]))
    on(Command.RESET_LAYOUT, frame.docks.reset)
    on(Command.REFIT, collection.worker.refit)
    on(Command.CANCEL, collection.cancel)
    on(Command.SHORTCUTS, lambda: ShortcutSheet(window).show())
    on(Command.ABOUT, lambda: AboutDialog(window, collection.workspace.location.catalog).show())
    on(Command.QUIT, window.close)
    if not collection.workspace.read_only:
        on(Command.ADVANCED, lambda: AdvancedDialog(window, collection).show())
