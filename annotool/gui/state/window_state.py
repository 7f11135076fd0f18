"""All the state of one window."""

from PySide6.QtCore import QObject

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.indexing_controller import IndexingController
from annotool.gui.state.navigation import Navigation
from annotool.workspace.workspace import Workspace


class WindowState:
    """A part's `install` takes from it what each of its widgets needs."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        self.collection = LiveCollection(workspace, parent)
        self.browsing = Browsing(self.collection)
        self.navigation = Navigation(self.browsing)
        self.indexing = IndexingController(self.collection)
