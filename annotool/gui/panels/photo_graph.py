"""The current photo's neighbours in the learned graph S, and in each view."""

from annotool.catalog.photos import PhotoId
from annotool.gui.panels.panel import NO_PHOTO, UNSEEN_PHOTO, Advice, Panel, Work
from annotool.gui.panels.photo_rows import PhotoRow, PhotoRows
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.text import isolated
from annotool.progress import Report
from annotool.workspace.inspecting.neighbourhood import (
    MOST_NEIGHBOURS,
    Neighbours,
    graph_neighbours,
    view_neighbours,
)
from annotool.workspace.learning.suggestions import Learned


class PhotoGraphPanel(Panel[tuple[PhotoId, list[PhotoRow]]]):
    title = "Photo graph"
    icon_name = "image-multiple-outline"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.photos = PhotoRows(collection, browsing, "Neighbours", MOST_NEIGHBOURS, 18)
        self.parts.addWidget(self.photos)
        self._graph: object = None
        browsing.inspected_changed.connect(self.refresh_soon)
        collection.suggestions_changed.connect(self._take_suggestions)

    def question(self) -> Advice | Work[tuple[PhotoId, list[PhotoRow]]]:
        photo, learned = self.browsing.inspected[0], self.collection.suggestions.learned
        if learned is None:
            return self.not_learned_yet
        if photo is None:
            return NO_PHOTO
        if photo >= learned.photo_count:
            return UNSEEN_PHOTO
        self._graph = learned.model.graph_
        return lambda report: (photo, _rows(learned, photo, report))

    def present(self, answer: tuple[PhotoId, list[PhotoRow]]) -> None:
        photo, rows = answer
        name = isolated(self.collection.workspace.name(photo))
        self.caption.setText(f"The neighbours of {name}")
        self.photos.show_rows(rows)

    def _take_suggestions(self) -> None:
        """Only a full fit changes the graph."""
        learned = self.collection.suggestions.learned
        if learned is None or learned.model.graph_ is not self._graph:
            self.refresh_later()


def _rows(learned: Learned, photo: PhotoId, report: Report) -> list[PhotoRow]:
    combined = graph_neighbours(learned, photo)
    weights = dict(zip(learned.views, learned.model.alpha_.tolist(), strict=True))
    return [
        _row("All views combined", "weight in graph S", combined, "no graph in this fit"),
        *(
            _row(view, f"similarity; α {weights[view]:.0%}", found, "lacks this photo")
            for view, found in view_neighbours(learned, photo, report).items()
        ),
    ]


def _row(name: str, note: str, found: Neighbours, if_none: str) -> PhotoRow:
    captions = [f"{weight:.2f}" for weight in found.weights.tolist()]
    return PhotoRow(name, note if captions else if_none, found.photos, captions)
