"""The window of an open collection: a frame that `parts.assemble` fills."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from annotool.gui.actions import Actions, Command
from annotool.gui.browsing import Browsing
from annotool.gui.collection import Collection
from annotool.gui.look.controls import column
from annotool.gui.photos.photo_page import PhotoPage
from annotool.gui.tagging.panel import TaggingPanel
from annotool.gui.tagging.tagger import Tagger
from annotool.gui.window.banners import Banners
from annotool.gui.window.docks import Docks
from annotool.gui.window.leaving import Leaving
from annotool.gui.window.status_bar import StatusBar
from annotool.gui.window.upkeep import Upkeep
from annotool.workspace.workspace import Workspace

_FIRST_SIZE = QSize(1500, 950)
_LEAST_REVIEW_HEIGHT = 600
"""Three rows of a wall. With less, the lower panels make room."""


class MainWindow(QMainWindow):
    """It owns the workspace, and closes it."""

    closing = Signal()
    """The last moment at which the collection is open."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(
            f"{workspace.folder.name}{' (read-only)' * workspace.read_only} – annotool"
        )
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() * 0.9))
        if self.size() != _FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.collection = collection = Collection(workspace, self)
        self.browsing = browsing = Browsing(collection)
        self.commands = Actions(self)
        self.docks = Docks(self, self.commands[Command.INSPECT])
        self.upkeep = Upkeep(collection)
        self.tagger = Tagger(collection, browsing)
        self.photos = PhotoPage(collection, browsing)
        self.tagging = TaggingPanel(collection, browsing, self.tagger)
        self.banners = Banners()
        self.photo_menu = QMenu(self)
        self.status = StatusBar(collection, browsing)
        self.setStatusBar(self.status)
        self._page_commands: dict[QWidget, Command] = {}
        self._above_photos = column(self.photos, gap=0)
        self._photos_with_bars = QWidget()
        self._photos_with_bars.setLayout(self._above_photos)
        self._photos_with_bars.setFocusProxy(self.photos)
        self.pages = QStackedWidget()
        self.pages.addWidget(self._photos_with_bars)
        layout = column(self.pages, self.banners, gap=0)
        layout.setStretch(0, 1)
        self.setCentralWidget(centre := QWidget())
        centre.setLayout(layout)
        self._tagging_dock = self.docks.add_side(
            "Tagging", self.tagging, Qt.DockWidgetArea.RightDockWidgetArea
        )
        collection.failed.connect(self.banners.warn)
        self.photos.mode_changed.connect(self.show_photos)
        self.banners.left.connect(self.focus_page)
        self.tagging.left.connect(self.focus_page)
        self.upkeep.indexing_changed.connect(self.photos.set_indexing)
        browsing.query_changed.connect(self._show_what_was_asked_for)

    def add_bar(self, bar: QWidget) -> None:
        """Put a bar above the grid and the loupe."""
        self._above_photos.insertWidget(self._above_photos.count() - 1, bar)
        self._above_photos.setStretchFactor(self.photos, 1)

    def add_page(self, page: QWidget, command: Command) -> None:
        """Add a page for the centre. Its checkable command is ticked while it is on show."""
        self.pages.addWidget(page)
        self._page_commands[page] = command

    def show_page(self, page: QWidget) -> None:
        """Bring a page to the front. Away from the photos, the tagging keys are the page's own."""
        on_photos = page is self._photos_with_bars
        if page is not self.pages.currentWidget():
            self._tagging_dock.setVisible(on_photos)
            if on_photos:
                self.docks.come_back()
                self.tagger.sheet.reorder()
            elif self.pages.height() < _LEAST_REVIEW_HEIGHT:
                self.docks.step_aside()
        self.pages.setCurrentWidget(page)
        self.pages.setFocusProxy(page)
        self.commands.allow_selection(on_photos)
        for key in self.tagging.pins.keys:
            key.setEnabled(on_photos)
        own = Command.LOUPE if self.photos.in_loupe else Command.GRID
        for command in (Command.GRID, Command.LOUPE, *self._page_commands.values()):
            self.commands[command].setChecked(command is self._page_commands.get(page, own))
        self.focus_page()

    def show_photos(self) -> None:
        """Go back to the grid or the loupe."""
        self.show_page(self._photos_with_bars)

    def focus_page(self) -> None:
        self.pages.setFocus()

    def type_tag(self) -> None:
        self._tagging_dock.show()
        self.tagging.entry.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.focus_page()
        else:
            super().keyPressEvent(event)

    def after_writing(self, leave: Callable[[], object]) -> None:
        """Leave the collection now or, if files are being written, when they have been."""
        for earlier in self.findChildren(Leaving):
            earlier.withdraw()
        if self.collection.writing:
            self.banners.add(Leaving(self.collection, self.banners, leave))
        else:
            leave()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.collection.writing:
            self.after_writing(self.close)
            event.ignore()
            return
        if self.pages.currentWidget() is not self._photos_with_bars:
            self.show_photos()
        self.closing.emit()
        self.hide()
        self.status.stop()
        self.upkeep.stop()
        self.tagger.saving.finish()
        self.collection.close()

    def _show_what_was_asked_for(self) -> None:
        if self.pages.currentWidget() is not self._photos_with_bars:
            self.photos.show_grid()
