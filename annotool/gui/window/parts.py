"""Where the window's parts are put together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from annotool.gui.actions import VIEW, Command
from annotool.gui.panels.docks import PanelDock, add_panels
from annotool.gui.transfer.commands import add_transfer
from annotool.gui.window.appearance import AppearanceMenu
from annotool.gui.window.bars import Toolbar, fill_menu_bar
from annotool.gui.window.folder_news import FolderNews
from annotool.gui.window.handlers import handle_photos, handle_tagging, handle_window
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.sitting import resume_sitting
from annotool.gui.window.workbench import Workbench
from annotool.workspace.workspace import Workspace

_MODES = (Command.GRID, Command.LOUPE, Command.QUEUE, Command.REVIEW_TAG, Command.CHECK)
"""The toolbar's first buttons."""


def open_window(workspace: Workspace, features: Sequence[Path] = ()) -> MainWindow:
    """Show a workspace as it was left, and start looking for changes in its folder."""
    window = MainWindow(workspace)
    handle_photos(window)
    handle_tagging(window)
    handle_window(window)
    _add_parts(window)
    FolderNews(window)
    window.addToolBar(Toolbar(window.collection, window.commands, _MODES))
    view_menu = fill_menu_bar(window.menuBar(), window.commands)[VIEW]
    panels = view_menu.addMenu("Panels")
    panels.addActions([dock.toggleViewAction() for dock in window.docks.sides + window.docks.lower])
    view_menu.addMenu(AppearanceMenu(view_menu))
    resume_sitting(window)
    window.upkeep.back_up()
    if not workspace.read_only:
        window.upkeep.index(features)
    elif features:
        window.banners.warn(f"{features[0]} was not added, because the collection is read-only.")
    return window


def _add_parts(window: MainWindow) -> None:
    """Add the docks, bars and pages, and connect their commands."""
    collection, browsing = window.collection, window.browsing
    workbench = Workbench(window)
    add_transfer(window)
    panels = add_panels(window, collection, browsing)
    window.docks.add_lower(panels)
    why = next(panel for panel in panels if panel.objectName() == "why")
    window.commands.on(Command.WHY, partial(_explain, window, why))
    for panel in panels:
        panel.review_requested.connect(lambda: workbench.review(browsing.tag))


def _explain(window: MainWindow, why: PanelDock) -> None:
    """Show why the marked row is suggested or, if that is on show already, hide the panels."""
    marked = window.tagger.sheet.shown.cursor if window.photos.isVisible() else None
    is_other = marked is not None and marked.tag != window.browsing.tag
    if marked is not None:
        window.browsing.set_tag(marked.tag)
    if not is_other or why.visibleRegion().isEmpty():
        window.docks.toggle(why)
