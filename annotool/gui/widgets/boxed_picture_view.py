"""One photo, large, with its boxes."""

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QPainter

from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.locator import NO_REGIONS, Locator
from annotool.gui.widgets.boxes import paint_box, shade_around
from annotool.gui.widgets.painting import paint_badge
from annotool.gui.widgets.picture_view import PictureView, Stepping
from annotool.gui.widgets.text import isolated
from annotool.gui.widgets.theme import MARGIN
from annotool.terms import Box


class BoxedPictureView(PictureView):
    """Draws the photo's boxes and, if `browsing.shows_where`, where the tag at hand is seen."""

    def __init__(self, collection: LiveCollection, stepping: Stepping, browsing: Browsing) -> None:
        super().__init__(collection, stepping)
        self.browsing = browsing
        self.names: list[tuple[QRect, TagId, Box]] = []
        """Where each box's name was last drawn."""
        self.locator = Locator(collection, self)
        for signal in (
            self.locator.found,
            browsing.inspected_changed,
            browsing.where_changed,
            collection.labels_changed,
            collection.suggestions_changed,
        ):
            signal.connect(self.update)

    def paint_over(self, painter: QPainter, photo: PhotoId) -> None:
        self.names = []
        own = [(each.tag, each.box) for each in self.collection.labels.boxes_on(photo)]
        if self.browsing.shows_where and (seen := self._seen(painter, photo)):
            shade_around(painter, self.drawn, seen[1])
            if seen[1] not in [box for _, box in own]:
                self._paint_box(painter, *seen, guessed=True)
        for tag, box in own:
            self._paint_box(painter, tag, box, guessed=False)

    def _seen(self, painter: QPainter, photo: PhotoId) -> tuple[TagId, Box] | None:
        """Return where the tag at hand is, or else say why that is not known."""
        tag = self.browsing.inspected[1]
        tag = self.browsing.marked_tag if tag is None else tag
        problem = "Choose a tag to see where it is."
        if tag is not None and tag in self.collection.labels.vocabulary:
            self.locator.locate([(photo, tag)])
            if (photo, tag) not in self.locator.boxes:
                return None
            if (box := self.locator.boxes[photo, tag]) is not None:
                return tag, box
            has_regions = self.collection.workspace.views.encoding.has_regions
            problem = "The model cannot place this tag here yet." if has_regions else NO_REGIONS
        corner = QPoint(self.width() - MARGIN, MARGIN)
        paint_badge(painter, corner, "information-outline", problem, leftwards=True)
        return None

    def _paint_box(self, painter: QPainter, tag: TagId, box: Box, guessed: bool) -> None:
        name = isolated(self.collection.labels.vocabulary[tag].name) + "?" * guessed
        self.names.append((paint_box(painter, self.drawn, box, name, guessed=guessed), tag, box))
