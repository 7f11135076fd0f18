"""The page for inspecting: the panels, with the photos that they choose beside them."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QTabWidget

from annotool.arrays import BoolArray, IntArray
from annotool.gui.panels.loader import PanelLoader
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.navigation import Navigation
from annotool.gui.widgets.controls import button, column, holder, icon_button, row
from annotool.gui.widgets.grid import ThumbnailGrid
from annotool.gui.widgets.text import Label, isolated
from annotool.gui.widgets.theme import GAP, MARGIN, TIGHT
from annotool.workspace.wording import counted

_PHOTOS_WIDTH = 300


class ChosenPhotos(ThumbnailGrid):
    """The photos on show, small. Its cursor is the current photo, which the panels explain."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, "Chosen photos", cell_width=125)
        self._browsing = browsing
        self.setMinimumWidth(160)
        for signal in (self.clicked, self.stepped):
            signal.connect(lambda position: browsing.select(int(self.photos[position])))
        browsing.query_changed.connect(lambda: self.verticalScrollBar().setValue(0))
        browsing.shown_changed.connect(self._take_shown)
        browsing.selection_changed.connect(self._take_selection)

    def selected(self, photos: IntArray) -> BoolArray:
        return np.isin(photos, self._browsing.selected)

    def showEvent(self, event: QShowEvent) -> None:
        self._take_shown()
        self._take_selection()

    def _take_shown(self) -> None:
        if self.isVisible():
            self.set_photos(self._browsing.shown)
            self.set_cursor(self._browsing.position, scroll=False)

    def _take_selection(self) -> None:
        if self.isVisible():
            self.set_cursor(self._browsing.position)


class Inspector(QSplitter):
    """panels: each one's place, by the title of its tab."""

    def __init__(
        self,
        collection: LiveCollection,
        browsing: Browsing,
        navigation: Navigation,
        panels: Mapping[str, PanelLoader],
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._collection, self._browsing, self._navigation = collection, browsing, navigation
        self.panels = panels
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Panels")
        self.tabs.setCornerWidget(
            icon_button("arrow-left", "Back (Esc)", navigation.back), Qt.Corner.TopLeftCorner
        )
        for title, panel in panels.items():
            self.tabs.addTab(panel, title)
        self.photos = ChosenPhotos(collection, browsing)
        self.heading, self._count = Label(role="heading", wrap=True), Label(role="muted")
        self._show_all = icon_button("close", "Show all photos", browsing.show_all)
        top = row(column(self.heading, self._count, gap=0), self._show_all, gap=TIGHT, grow=0)
        top.setContentsMargins(MARGIN, GAP, TIGHT, GAP)
        self.to_grid = button(
            "Tag them in the grid (G)", lambda: navigation.go(Command.GRID), "view-grid-outline"
        )
        self.addWidget(self.tabs)
        self.addWidget(holder(column(top, self.photos, row(self.to_grid, margin=GAP), gap=0)))
        self.setStretchFactor(0, 1)
        self.setSizes([3 * _PHOTOS_WIDTH, _PHOTOS_WIDTH])
        # Its width would otherwise squeeze the side panels, even while the page is hidden.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusProxy(self.photos)
        self.photos.activated.connect(lambda: navigation.go(Command.LOUPE))
        browsing.shown_changed.connect(self._describe)
        self._describe()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._navigation.back()
        else:
            event.ignore()

    def _describe(self) -> None:
        picked, query = self._browsing.picked, self._browsing.query
        vocabulary = self._collection.labels.vocabulary
        is_all = not self._browsing.is_filtered
        tags = " and ".join(isolated(vocabulary[t].name) for t in query.all_of if t in vocabulary)
        title = "All photos" if is_all else f"With {tags}" if tags else "Filtered"
        self.heading.setText(title if picked is None else picked.title)
        self._count.setText(counted(len(self._browsing.shown), "photo"))
        self._show_all.setVisible(not is_all)
