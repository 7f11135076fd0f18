"""What the window's own commands do."""

from functools import partial

from PySide6.QtCore import Qt

from annotool import __version__
from annotool.gui.actions import Command
from annotool.gui.look.controls import column, row
from annotool.gui.look.dialog import Dialog
from annotool.gui.look.text import Label
from annotool.gui.tagging.queue import Queue
from annotool.gui.window.advanced import AdvancedDialog
from annotool.gui.window.bars import fill_menu
from annotool.gui.window.crashes import log_file
from annotool.gui.window.file_manager import show_in_file_manager
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.shortcut_sheet import ShortcutSheet
from annotool.gui.window.welcome import TAGLINE, logo

_IN_PHOTO_MENU = (
    Command.TYPE_TAG,
    Command.ACCEPT_ALL,
    Command.COPY_TAGS,
    Command.PASTE_TAGS,
    Command.DONE,
    Command.MORE_LIKE,
    Command.SHOW_FILE,
)


def handle_photos(window: MainWindow) -> None:
    on, photos = window.commands.on, window.photos
    collection, browsing = window.collection, window.browsing

    def zoom() -> None:
        if not photos.in_loupe:
            photos.show_loupe()
        photos.loupe.view.toggle_zoom()

    def show_file() -> None:
        if browsing.current is not None:
            collection.change(show_in_file_manager, collection.workspace.path(browsing.current))

    on(Command.GRID, photos.show_grid)
    on(Command.LOUPE, photos.show_loupe)
    on(Command.ZOOM, zoom)
    on(Command.NEXT_FRAME, partial(photos.loupe.step_frame, 1))
    on(Command.PREVIOUS_FRAME, partial(photos.loupe.step_frame, -1))
    on(Command.SELECT_ALL, lambda: browsing.select(browsing.current, browsing.shown))
    on(Command.SELECT_ONE, lambda: browsing.select(browsing.current))
    on(Command.SHOW_FILE, show_file)
    fill_menu(window.photo_menu, window.commands, _IN_PHOTO_MENU)
    photos.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    photos.customContextMenuRequested.connect(
        lambda point: window.photo_menu.popup(photos.mapToGlobal(point))
    )


def handle_tagging(window: MainWindow) -> None:
    on = window.commands.on
    window.tagging.handle(window.commands)
    window.addActions(window.tagging.pins.keys)
    queue = Queue(window.collection, window.browsing, window.tagger)
    queue.started.connect(window.photos.show_loupe)
    on(Command.TYPE_TAG, window.type_tag)
    on(Command.QUEUE, queue.start)
    on(Command.SKIP, queue.skip)


def handle_window(window: MainWindow) -> None:
    on, collection, docks = window.commands.on, window.collection, window.docks
    on(Command.INSPECT, docks.show_lower)
    on(Command.NEXT_PANEL, lambda: docks.focus_next([window.pages, window.banners]))
    on(Command.RESET_LAYOUT, docks.reset)
    on(Command.REFIT, collection.worker.refit)
    on(Command.CANCEL, collection.cancel)
    on(Command.SHORTCUTS, lambda: ShortcutSheet(window).show())
    on(Command.ABOUT, lambda: _about(window).show())
    on(Command.QUIT, window.close)
    if not collection.workspace.read_only:
        on(Command.ADVANCED, lambda: AdvancedDialog(window, collection).show())


def _about(window: MainWindow) -> Dialog:
    content = column(
        row(logo(48), Label(f"annotool {__version__}", "title")),
        Label(TAGLINE, wrap=True),
        Label(f"Catalog: {window.collection.workspace.location.catalog}", "muted"),
        Label(f"Log: {log_file()}", "muted"),
    )
    return Dialog(window, "About annotool", content, accept="Close", cancel=False)
