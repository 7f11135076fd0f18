"""The docks of the inspecting panels. Each panel is imported and built when it is first shown."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMargins, QPoint, QRect, Signal
from PySide6.QtWidgets import QDockWidget, QWidget

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, icon_button
from annotool.progress import Report

if TYPE_CHECKING:
    from annotool.gui.panels.panel import Panel


class PanelDock(QDockWidget):
    """source: the panel's module in this package, and its class."""

    review_requested = Signal()

    def __init__(
        self, title: str, source: str, collection: LiveCollection, browsing: Browsing
    ) -> None:
        super().__init__(title)
        self.setObjectName(source.partition(".")[0])
        self.panel: Panel[Any] | None = None
        self._source, self._collection, self._browsing = source, collection, browsing
        self._is_in_front = False
        self._room = column()
        holder = QWidget()
        holder.setLayout(self._room)
        holder.setMinimumSize(240, 130)
        self.setWidget(holder)
        self.setTitleBarWidget(QWidget())
        self.visibilityChanged.connect(self._take_visibility)

    def enlarge(self) -> None:
        """Float the dock over most of the window, or put it back."""
        window = self.parentWidget()
        self.setFloating(not self.isFloating())
        if self.isFloating() and window is not None:
            area = QRect(window.mapToGlobal(QPoint()), window.size())
            self.setGeometry(area - QMargins(*[area.height() // 12] * 4))
            self.activateWindow()
        self.raise_()

    def _take_visibility(self, is_in_front: bool) -> None:
        """A dock behind another tab is only moved out of sight, so its panel is hidden here."""
        self._is_in_front = is_in_front
        if self.panel is not None:
            self.panel.setVisible(is_in_front)
        elif is_in_front:
            self._collection.compute(self, self._import, self._build)

    def _import(self, report: Report) -> "type[Panel[Any]]":
        # Two threads that enter one package by different modules can deadlock, so this one
        # takes the same way in as the worker.
        import_module("annotool.workspace.learning.fitting")
        module, name = self._source.split(".")
        kind: type[Panel[Any]] = getattr(import_module(f"{__package__}.{module}"), name)
        return kind

    def _build(self, kind: "type[Panel[Any]]") -> None:
        if self.panel is not None or not self._is_in_front:
            return
        panel = self.panel = kind(self._collection, self._browsing)
        panel.tools.addWidget(icon_button("arrow-expand", "Enlarge, or put back", self.enlarge))
        panel.tools.addWidget(icon_button("close", "Close the panel", self.close))
        panel.review_requested.connect(self.review_requested)
        self.setTitleBarWidget(panel.header)
        self._room.addWidget(panel)
