"""The centre of the window, which shows the page that `Navigation` names."""

from collections.abc import Callable

from PySide6.QtWidgets import QStackedWidget, QWidget

from annotool.gui.state.commands import Command
from annotool.gui.state.navigation import Navigation
from annotool.gui.widgets.actions import Actions
from annotool.gui.widgets.controls import column, holder


class Pages(QStackedWidget):
    """Away from the photos, the keys that tag the selection are the page's own."""

    def __init__(self, navigation: Navigation, actions: Actions) -> None:
        super().__init__()
        self._navigation = navigation
        self._actions = actions
        self._above_photos = column(gap=0)
        self._photos = holder(self._above_photos)
        self.addWidget(self._photos)
        self._pages: dict[Command, Callable[[], QWidget]] = dict.fromkeys(
            (Command.GRID, Command.LOUPE), lambda: self._photos
        )
        navigation.page_changed.connect(self._show_page)
        navigation.focus_requested.connect(self.setFocus)

    def add(self, command: Command, page: Callable[[], QWidget]) -> None:
        """page: returns the same widget at each call. The first comes when it is first shown."""
        self._pages[command] = page

    def set_photos(self, photos: QWidget) -> None:
        """Give the widget that is the grid and the loupe."""
        self._above_photos.addWidget(photos, 1)
        self._photos.setFocusProxy(photos)

    def add_bar(self, bar: QWidget) -> None:
        """Put a bar above the grid and the loupe."""
        self._above_photos.insertWidget(0, bar)

    def _show_page(self) -> None:
        page = self._pages[self._navigation.page]()
        if self.indexOf(page) < 0:
            self.addWidget(page)
        self.setCurrentWidget(page)
        self.setFocusProxy(page)
        self._actions.allow_selection(self._navigation.on_photos)
        for command in self._pages:
            self._actions[command].setChecked(command is self._navigation.page)
        self.setFocus()
