"""The window of an open collection: a frame that the parts fill."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow

from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.actions import Actions
from annotool.gui.widgets.banners import Banners
from annotool.gui.widgets.controls import column, holder
from annotool.gui.widgets.docks import Docks
from annotool.gui.widgets.frame import Frame
from annotool.gui.widgets.pages import Pages
from annotool.gui.window.closing import ClosingBanner
from annotool.gui.window.status_bar import StatusBar
from annotool.workspace.workspace import Workspace

_FIRST_SIZE = QSize(1500, 950)


class MainWindow(QMainWindow):
    """It owns the workspace, and closes it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(
            f"{workspace.folder.name}{' (read-only)' * workspace.read_only} – annotool"
        )
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() * 0.9))
        if self.size() != _FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.state = state = WindowState(workspace, self)
        actions = Actions(self)
        pages, banners = Pages(state.navigation, actions), Banners()
        self.frame = Frame(actions, pages, Docks(self, state.navigation), banners)
        self.status = StatusBar(state.collection, state.browsing)
        self.setStatusBar(self.status)
        self.setCentralWidget(holder(column(pages, banners, gap=0, grow=0)))
        state.collection.failed.connect(banners.warn)
        banners.left.connect(state.navigation.focus_requested)

    def changeEvent(self, event: QEvent) -> None:
        """A network share does not announce what other programs wrote meanwhile."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.state.collection.worker.wake()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.state.navigation.focus_requested.emit()
        else:
            super().keyPressEvent(event)

    def after_writing(self, leave: Callable[[], object]) -> None:
        """Leave the collection now or, if something is being written, when it has been."""
        if self._may_leave(leave):
            leave()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_leave(self.close):
            event.ignore()
            return
        self.state.navigation.closing.emit()
        self.hide()
        self.status.stop()
        self.state.indexing.stop()
        self.state.collection.close()

    def _may_leave(self, try_again: Callable[[], object]) -> bool:
        """Leaving a page may save its marks. If that fails, the window stays to say so."""
        collection, banners = self.state.collection, self.frame.banners
        banners.withdraw(ClosingBanner)
        shown = banners.all
        if not self.state.navigation.on_photos:
            self.state.navigation.leaving.emit()
            self.state.navigation.back()
        if any(banner not in shown for banner in banners.all):
            return False
        if collection.writing:
            banners.add(ClosingBanner(collection, banners, try_again))
        return not collection.writing
