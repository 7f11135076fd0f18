"""Adding the grid and the loupe to the window."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from annotool.errors import AnnotoolError
from annotool.gui.photos.file_manager import show_in_file_manager
from annotool.gui.photos.photo_page import PhotoPage
from annotool.gui.state.commands import Command
from annotool.gui.state.preferences import recall, remember
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame

_IN_PHOTO_MENU = (
    Command.TYPE_TAG,
    Command.POINT,
    Command.ACCEPT_ALL,
    Command.COPY_TAGS,
    Command.PASTE_TAGS,
    Command.DONE,
    Command.MORE_LIKE,
    Command.SHOW_FILE,
)


def install(state: WindowState, frame: Frame) -> None:
    on, collection, browsing = frame.actions.on, state.collection, state.browsing
    navigation = state.navigation
    photos = PhotoPage(collection, browsing, navigation)
    frame.pages.set_photos(photos)
    state.indexing.indexing_changed.connect(photos.set_indexing)
    photos.grid.set_cell_width(recall("cell_width", photos.grid.cell_width))
    navigation.closing.connect(lambda: remember("cell_width", photos.grid.cell_width))

    def zoom() -> None:
        navigation.go(Command.LOUPE)
        photos.loupe.view.toggle_zoom()

    def point() -> None:
        navigation.go(Command.LOUPE)
        photos.loupe.view.start_box()

    def switch_where() -> None:
        """The grid has no place to show it, so there the key opens the loupe."""
        in_grid = navigation.page is Command.GRID
        if in_grid:
            navigation.go(Command.LOUPE)
        if not (in_grid and browsing.shows_where):
            browsing.switch_where()
        frame.actions[Command.WHERE].setChecked(browsing.shows_where)

    def change_size(steps: int) -> None:
        if navigation.on_photos:
            photos.grid.change_size(steps)

    def show_file() -> None:
        try:
            if browsing.current is not None:
                show_in_file_manager(collection.workspace.path(browsing.current))
        except AnnotoolError as error:
            collection.failed.emit(str(error))

    on(Command.GRID, partial(navigation.go, Command.GRID))
    on(Command.LOUPE, partial(navigation.go, Command.LOUPE))
    on(Command.ZOOM, zoom)
    on(Command.POINT, point)
    on(Command.WHERE, switch_where)
    browsing.where_changed.connect(frame.actions[Command.WHERE].setChecked)
    on(Command.LARGER, partial(change_size, 1))
    on(Command.SMALLER, partial(change_size, -1))
    on(Command.NEXT_FRAME, partial(photos.loupe.step_frame, 1))
    on(Command.PREVIOUS_FRAME, partial(photos.loupe.step_frame, -1))
    on(Command.SELECT_ALL, lambda: browsing.select(browsing.current, browsing.shown))
    on(Command.SELECT_ONE, lambda: browsing.select(browsing.current))
    on(Command.SHOW_FILE, show_file)
    menu = frame.actions.fill(QMenu(photos), _IN_PHOTO_MENU)
    photos.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    photos.customContextMenuRequested.connect(lambda point: menu.popup(photos.mapToGlobal(point)))
