"""A place for a panel, which is imported and built when it is first shown."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column
from annotool.progress import Report

if TYPE_CHECKING:
    from annotool.gui.panels.panel import Panel


class PanelLoader(QWidget):
    """source: the panel's module in this package, and its class."""

    built = Signal(object)

    def __init__(self, source: str, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self.panel: Panel[Any] | None = None
        self._source, self._collection, self._browsing = source, collection, browsing
        self._room = column()
        self.setLayout(self._room)
        self.setMinimumSize(240, 130)

    def sizeHint(self) -> QSize:
        return QSize(600, 240)

    def showEvent(self, event: QShowEvent) -> None:
        if self.panel is None:
            self._collection.compute(self, self._import, self._build)

    def _import(self, report: Report) -> "type[Panel[Any]]":
        # Two threads that enter one package by different modules can deadlock, so this one
        # takes the same way in as the worker.
        import_module("annotool.workspace.learning.fitting")
        module, name = self._source.split(".")
        kind: type[Panel[Any]] = getattr(import_module(f"{__package__}.{module}"), name)
        return kind

    def _build(self, kind: "type[Panel[Any]]") -> None:
        if self.panel is None and self.isVisible():
            self.panel = kind(self._collection, self._browsing)
            self._room.addWidget(self.panel)
            self.built.emit(self.panel)
