"""Adding the overview to the window."""

from functools import cached_property

from PySide6.QtCore import QObject

from annotool.gui.overview.page import OverviewPage
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame

_FEWEST_PHOTOS = 20


def install(state: WindowState, frame: Frame) -> None:
    OverviewOpener(state, frame)


class OverviewOpener(QObject):
    """A collection with no tags opens on the overview.

    It gives way to the grid if the first scan finds keywords, or too few photos to have themes.
    """

    def __init__(self, state: WindowState, frame: Frame) -> None:
        super().__init__(frame.pages)
        self._state = state
        frame.pages.add(Command.OVERVIEW, lambda: self.page)
        frame.actions.on(Command.OVERVIEW, self._open)
        self._is_unasked = self._suits(is_scanned=len(state.collection.photos) > 0)
        if self._is_unasked:
            state.navigation.go(Command.OVERVIEW)
            state.indexing.scanned.connect(self._reconsider)
            state.collection.labels_changed.connect(self._reconsider)

    @cached_property
    def page(self) -> OverviewPage:
        return OverviewPage(self._state.collection, self._state.browsing, self._state.navigation)

    def _open(self) -> None:
        self._is_unasked = False
        self._state.navigation.go(Command.OVERVIEW)

    def _suits(self, is_scanned: bool) -> bool:
        workspace = self._state.collection.workspace
        is_small = is_scanned and workspace.present(workspace.photos).sum() < _FEWEST_PHOTOS
        return not (is_small or workspace.labels.yes_counts.any())

    def _reconsider(self) -> None:
        navigation = self._state.navigation
        self._is_unasked &= navigation.page is Command.OVERVIEW and not self.page.is_touched
        if self._is_unasked and not self._suits(self._state.indexing.all_found):
            navigation.go(navigation.photo_page)
