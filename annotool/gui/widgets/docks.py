"""The panels around the photos, and their arrangement."""

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QWidget

from annotool.gui.state.navigation import Navigation
from annotool.gui.state.preferences import recall, remember

_LAYOUT_VERSION = 2


class Docks(QObject):
    def __init__(self, window: QMainWindow, navigation: Navigation) -> None:
        super().__init__(window)
        self._window = window
        self.sides: list[QDockWidget] = []
        self._first_layout = QByteArray()
        self._with_photos: list[QDockWidget] = []
        self._stepped_aside: list[QDockWidget] = []
        navigation.page_changed.connect(lambda: self._follow_page(navigation.on_photos))
        area = Qt.DockWidgetArea
        window.setCorner(Qt.Corner.BottomLeftCorner, area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, area.RightDockWidgetArea)
        window.setAnimated(False)

    def add_side(
        self, title: str, panel: QWidget, area: Qt.DockWidgetArea, *, with_photos: bool = False
    ) -> QDockWidget:
        """with_photos: it leaves its room to any page but the grid and the loupe."""
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setWidget(panel)
        dock.setFocusProxy(panel)
        # The panel has a heading of its own, and the View menu hides it.
        dock.setTitleBarWidget(QWidget())
        self._window.addDockWidget(area, dock)
        self.sides.append(dock)
        self._with_photos += [dock] * with_photos
        return dock

    def focus_next(self, others: list[QWidget]) -> None:
        """Move the keyboard on through `others` and the panels in sight."""
        panels = [panel for panel in (*others, *self.sides) if panel.isVisible()]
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

    def reset(self) -> None:
        self._window.restoreState(self._first_layout, _LAYOUT_VERSION)

    def remember(self) -> None:
        self._follow_page(on_photos=True)
        remember("geometry", self._window.saveGeometry().data().hex())
        remember("layout", self._window.saveState(_LAYOUT_VERSION).data().hex())

    def _follow_page(self, on_photos: bool) -> None:
        self._stepped_aside += [dock for dock in self._with_photos if not dock.isHidden()]
        for dock in self._stepped_aside:
            dock.setVisible(on_photos)
        if on_photos:
            self._stepped_aside.clear()


def _last_proxy(widget: QWidget) -> QWidget:
    proxy = widget.focusProxy()
    return widget if proxy is None else _last_proxy(proxy)


def _takes_keys(widget: QWidget) -> bool:
    return widget.isEnabled() and bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
