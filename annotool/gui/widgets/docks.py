"""The panels around the photos, and their arrangement."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QTabBar, QTabWidget, QWidget

from annotool.gui.state.preferences import recall, remember

_LAYOUT_VERSION = 1
_LOWER_HEIGHT = 240


class Docks(QObject):
    """`inspect` shows and hides together all the panels that belong below the photos."""

    def __init__(self, window: QMainWindow, inspect: QAction) -> None:
        super().__init__(window)
        self._window = window
        self._inspect = inspect
        self.sides: list[QDockWidget] = []
        self.lower: list[QDockWidget] = []
        self._first_layout = QByteArray()
        self._in_front: list[QDockWidget] = []
        self._stepped_aside = False
        area = Qt.DockWidgetArea
        window.setCorner(Qt.Corner.BottomLeftCorner, area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, area.RightDockWidgetArea)
        window.setTabPosition(area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.setAnimated(False)

    def add_side(self, title: str, panel: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setWidget(panel)
        dock.setFocusProxy(panel)
        # The panel has a heading of its own, and the View menu hides it.
        dock.setTitleBarWidget(QWidget())
        self._window.addDockWidget(area, dock)
        self.sides.append(dock)
        return dock

    def add_lower(self, docks: Sequence[QDockWidget]) -> None:
        """Add docks as tabs under the photos."""
        self.lower += docks
        for dock in docks:
            self._window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
            if dock is not docks[0]:
                self._window.tabifyDockWidget(docks[0], dock)
            dock.toggleViewAction().toggled.connect(self._tick_inspect)
        docks[0].raise_()
        self._window.resizeDocks(docks[:1], [_LOWER_HEIGHT], Qt.Orientation.Vertical)

    def show_lower(self) -> None:
        if not self._inspect.isChecked():
            self._in_front = [dock for dock in self.lower if not dock.visibleRegion().isEmpty()]
        wanted = self._inspect.isChecked()
        for dock in self.lower:
            dock.setVisible(wanted)
        for dock in self._in_front or self.lower[:1]:
            dock.raise_()

    def toggle(self, dock: QDockWidget) -> None:
        """Bring a lower panel to the front or, if it is there, hide them all."""
        if self._inspect.isChecked() != dock.visibleRegion().isEmpty():
            self._inspect.trigger()
        if self._inspect.isChecked():
            dock.show()
            dock.raise_()

    def step_aside(self) -> None:
        """Hide the lower panels until `come_back`."""
        if self._inspect.isChecked():
            self._stepped_aside = True
            self._inspect.trigger()

    def come_back(self) -> None:
        if self._stepped_aside and not self._inspect.isChecked():
            self._inspect.trigger()
        self._stepped_aside = False

    def focus_next(self, others: list[QWidget]) -> None:
        """Move the keyboard on through `others` and the panels in sight."""
        direct = Qt.FindChildOption.FindDirectChildrenOnly
        tabs = self._window.findChildren(QTabBar, options=direct)
        panels = [*others, *self.sides, *tabs, *self.lower]
        panels = [panel for panel in panels if not panel.visibleRegion().isEmpty()]
        focused = QApplication.focusWidget()
        inside = [focused is not None and panel.isAncestorOf(focused) for panel in panels]
        start = inside.index(True) + 1 if any(inside) else 0
        for panel in panels[start:] + panels[:start]:
            for widget in [_last_proxy(panel), *panel.findChildren(QWidget)]:
                if widget.isVisible() and _takes_keys(widget):
                    panel.activateWindow()
                    widget.setFocus(Qt.FocusReason.TabFocusReason)
                    return

    def restore(self) -> None:
        """Call it once all the docks are there."""
        window = self._window
        self._first_layout = window.saveState(_LAYOUT_VERSION)
        window.restoreGeometry(QByteArray.fromHex(recall("geometry", "").encode()))
        window.restoreState(QByteArray.fromHex(recall("layout", "").encode()), _LAYOUT_VERSION)
        self._tick_inspect()

    def reset(self) -> None:
        self._window.restoreState(self._first_layout, _LAYOUT_VERSION)

    def remember(self) -> None:
        remember("geometry", self._window.saveGeometry().data().hex())
        remember("layout", self._window.saveState(_LAYOUT_VERSION).data().hex())

    def _tick_inspect(self) -> None:
        self._inspect.setChecked(not all(dock.isHidden() for dock in self.lower))


def _last_proxy(widget: QWidget) -> QWidget:
    proxy = widget.focusProxy()
    return widget if proxy is None else _last_proxy(proxy)


def _takes_keys(widget: QWidget) -> bool:
    return widget.isEnabled() and bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
