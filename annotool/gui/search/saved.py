"""The menu of saved filters."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.dialog import TextDialog
from annotool.gui.widgets.text import menu_text
from annotool.workspace.curating.finding import Query, save_queries, saved_queries


class SavedFilters(QMenu):
    def __init__(self, parent: QWidget, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(parent)
        self._owner = parent
        self._collection = collection
        self._browsing = browsing
        self._settings = collection.workspace.catalog.settings
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        saved = saved_queries(self._settings)
        for name, query in sorted(saved.items()):
            self.addAction(menu_text(name), partial(self._browsing.show, query, None))
        self.addSeparator()
        self.addAction("Save this filter…", self._ask_for_name)
        if saved:
            forget = self.addMenu("Forget")
            for name in sorted(saved):
                forget.addAction(menu_text(name), partial(self._store, name, None))

    def _ask_for_name(self) -> None:
        dialog = TextDialog(self._owner, "Save this filter", "Name", accept="Save")
        dialog.accepted.connect(lambda: self._store(dialog.text, self._browsing.query))
        dialog.open()

    def _store(self, name: str, query: Query | None) -> None:
        saved = saved_queries(self._settings)
        saved.pop(name, None)
        saved |= {} if query is None else {name: query}
        self._collection.write(save_queries, self._settings, saved)
