"""The centre of the window: the grid or the loupe, or why there is nothing to show."""

from PySide6.QtWidgets import QStackedWidget

from annotool.gui.photos.loupe import Loupe
from annotool.gui.photos.photo_grid import PhotoGrid
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.state.navigation import Navigation
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.empty_state import EmptyState
from annotool.workspace.indexing.stages import no_photos


class PhotoPage(QStackedWidget):
    def __init__(
        self, collection: LiveCollection, browsing: Browsing, navigation: Navigation
    ) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self._navigation = navigation
        self._indexing = False
        self.grid = PhotoGrid(collection, browsing)
        self.loupe = Loupe(collection, browsing)
        self._show_all = button("Show all photos", browsing.show_all)
        self.empty = EmptyState("image-multiple-outline", "", "", self._show_all)
        self.empty.setProperty("role", "canvas")
        for page in (self.grid, self.loupe, self.empty):
            self.addWidget(page)
        self.grid.activated.connect(lambda: navigation.go(Command.LOUPE))
        self.loupe.view.left.connect(lambda: navigation.go(Command.GRID))
        self.loupe.view.found.connect(lambda: navigation.go(Command.GRID))
        self.loupe.view.tagged.connect(navigation.tags_typed)
        navigation.page_changed.connect(self._take_page)
        browsing.shown_changed.connect(self._choose_page)
        browsing.query_changed.connect(self._choose_page)
        browsing.selection_changed.connect(self._leave_loupe_for_many)
        self._choose_page()

    def set_indexing(self, indexing: bool) -> None:
        self._indexing = indexing
        self._choose_page()

    def _take_page(self) -> None:
        if self._navigation.page is Command.LOUPE:
            # Keys must decide on the one photo that can be seen.
            self._browsing.select(self._browsing.current)
        self._choose_page()
        self.grid.set_cursor(self._browsing.position)

    def _leave_loupe_for_many(self) -> None:
        if self._navigation.page is Command.LOUPE and len(self._browsing.selected) > 1:
            self._navigation.go(Command.GRID)

    def _choose_page(self) -> None:
        page = self.loupe if self._navigation.photo_page is Command.LOUPE else self.grid
        had_focus = self.hasFocus()
        if not len(self._browsing.shown):
            self._explain_emptiness()
        shown = page if len(self._browsing.shown) else self.empty
        self.setCurrentWidget(shown)
        self.setFocusProxy(shown)
        if had_focus:
            self.setFocus()

    def _asks_for_unused_tag(self) -> bool:
        labels, tag = self._collection.labels, self._browsing.tag
        is_asked_for = tag in self._browsing.query.all_of and tag in labels.vocabulary
        return tag is not None and is_asked_for and not labels.yes_counts[tag]

    def _explain_emptiness(self) -> None:
        workspace = self._collection.workspace
        has_photos = bool(workspace.in_folder(self._collection.photos).any())
        self._show_all.setVisible(has_photos)
        if has_photos and self._browsing.query.suggested is not None:
            self.empty.say(
                "No suggestions for this tag", "Give it to a few more photos, or widen the filter."
            )
        elif has_photos and self._asks_for_unused_tag():
            self.empty.say("No photo has this tag yet", "Review by tag (R) offers the likely ones.")
        elif has_photos:
            self.empty.say("No photos match", "Change the filter, or show all photos.")
        elif self._indexing:
            self.empty.say("Looking for photos…", "They appear here as they are read.")
        else:
            advice = "Add some and choose File › Refresh, or open another folder."
            self.empty.say("No photos yet", f"{no_photos(workspace.folder)}\n{advice}")
