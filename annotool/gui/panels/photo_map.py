"""A map of the whole collection, coloured by a tag's confidence."""

from functools import partial

from annotool.arrays import FloatArray, IntArray
from annotool.gui.panels.chart_bar import ChartBar
from annotool.gui.panels.map_view import MapView
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column
from annotool.gui.widgets.tag_chooser import TagChooser
from annotool.gui.widgets.text import Label
from annotool.progress import Report
from annotool.workspace.inspecting.collection_map import (
    CollectionMap,
    lassoed,
    map_collection,
    theme_places,
)
from annotool.workspace.inspecting.discovering import discover
from annotool.workspace.wording import counted


class MapPanel(Panel[CollectionMap]):
    title = "Map"
    icon_name = "map-outline"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.view = MapView(collection)
        self.tags = TagChooser(collection, "Colour by a tag")
        hint = Label("Draw around photos to select them. Shift and drag to move.", "muted")
        self.parts.addLayout(column(ChartBar(self.view, self.tags, hint), self.view))
        self.empty.say("Drawing the map…", "Similar photos will lie together.")
        self.tags.chosen.connect(browsing.set_tag)
        self.view.lassoed.connect(self._lasso)
        self.view.photo_chosen.connect(browsing.reveal)
        browsing.tag_changed.connect(self.refresh_soon)
        browsing.selection_changed.connect(self.refresh_soon)
        collection.suggestions_changed.connect(self.refresh_later)

    def question(self) -> Advice | Work[CollectionMap]:
        collection, tag = self.collection, self.browsing.tag
        if collection.suggestions.learned is None:
            return self.not_learned_yet
        within = collection.workspace.in_folder(collection.photos)
        return partial(
            map_collection, collection.suggestions, collection.labels, tag, within, self.view.map
        )

    def present(self, answer: CollectionMap) -> Advice | None:
        if not len(answer.order):
            return Advice("No photos are on the map yet", "They are taken in at the next full fit.")
        photos = counted(len(answer.order), "photo")
        self.caption.setText(
            f"{photos}, similar ones together. Choose a tag to colour them."
            if answer.tag is None
            else f"{photos} by their confidence for “{self.tag_text(answer.tag)}”"
        )
        self.view.setAccessibleDescription(self.caption.text())
        if answer.tag != self.tags.tag:
            self.tags.set_tag(answer.tag)
        earlier = self.view.map
        self.view.set_map(answer, self.browsing.selected)
        if earlier is None or earlier.places is not answer.places:
            self._find_names(answer.places)
        return None

    def _find_names(self, places: FloatArray) -> None:
        workspace, suggestions = self.collection.workspace, self.collection.suggestions

        def find(report: Report) -> list[tuple[str, FloatArray]]:
            overview = discover(workspace, suggestions, report, seconds=5, everything=True)
            return theme_places(overview.themes, places)

        if workspace.views.encoding.reads_text:
            self.collection.compute((self, "names"), find, self.view.set_names)

    def _lasso(self, outline: FloatArray) -> None:
        if (shown := self.view.map) is not None:
            self.collection.compute(self.view, lambda _: lassoed(shown, outline), self._select)

    def _select(self, photos: IntArray) -> None:
        if len(photos):
            self.browsing.show_photos("From the map", photos)
            self.browsing.select(self.browsing.current, self.browsing.shown)
