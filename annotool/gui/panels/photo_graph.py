"""The current photo's neighbours in the learned graph S, and in each view."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence

from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.panels.panel import NO_PHOTO, UNSEEN_PHOTO, Advice, Panel, Work
from annotool.gui.panels.photo_rows import PhotoRow, PhotoRows
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, button, column, row
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.painting import VERDICT_MARKS
from annotool.gui.widgets.text import Label, isolated
from annotool.progress import Report
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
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
        self.tags: Choice[TagId] = Choice("The tag at hand", {})
        self.tags.setSizeAdjustPolicy(self.tags.SizeAdjustPolicy.AdjustToContents)
        self.rejecting = QAction("Reject for this tag", self, shortcut=QKeySequence("X"))
        self.rejecting.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.photos.addAction(self.rejecting)
        self.photos.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.reject = button("Reject the chosen neighbour (X)", self.rejecting.trigger, "close")
        tools = row(Label("For the tag", "muted"), self.tags, self.reject, STRETCH)
        self.parts.addLayout(column(self.photos, tools))
        self._graph: object = None
        self._rows: list[PhotoRow] = []
        self.rejecting.triggered.connect(self._reject)
        self.tags.activated.connect(lambda: browsing.set_tag(self.tags.value))
        self.photos.moved.connect(self._enable)
        browsing.inspected_changed.connect(self.refresh_soon)
        collection.labels_changed.connect(self._show_verdicts)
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
        photo, self._rows = answer
        name, labels = isolated(self.collection.workspace.name(photo)), self.collection.labels
        self.caption.setText(f"The neighbours of {name}")
        # The tag at hand, then the photo's own, which are what it passes on to its neighbours.
        tags = [self.browsing.inspected[1], *labels.yeses(photo)[1].tolist()]
        self.tags.offer(
            {
                tag: self.tag_text(tag)
                for tag in tags
                if tag is not None and tag in labels.vocabulary
            }
        )
        self._show_verdicts()

    @property
    def _tag(self) -> TagId | None:
        exists = self.tags.count() and self.tags.value in self.collection.labels.vocabulary
        return self.tags.value if exists else None

    def _show_verdicts(self) -> None:
        def signed(own: PhotoRow, tag: TagId) -> PhotoRow:
            verdicts = self.collection.labels.verdicts(own.photos, tag)[:, 0].tolist()
            pairs = zip(verdicts, own.captions, strict=True)
            return replace(own, captions=[VERDICT_MARKS[verdict] + text for verdict, text in pairs])

        if self.isVisible():
            tag = self._tag
            self.photos.show_rows([own if tag is None else signed(own, tag) for own in self._rows])
            self._enable()
        else:
            self.refresh_later()

    def _enable(self) -> None:
        self.tags.setEnabled(self._tag is not None)
        for control in (self.reject, self.rejecting):
            control.setEnabled(self._tag is not None and self.photos.current_photo is not None)

    def _reject(self) -> None:
        photo, tag, collection = self.photos.current_photo, self._tag, self.collection
        if photo is not None and tag is not None:
            collection.write(tagging.decide, collection.workspace, photo, tag, Verdict.NO)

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
