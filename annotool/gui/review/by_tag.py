"""Review by tag: a wall of proposed photos, page after page."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QTimer

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.browsing import Browsing, Picked
from annotool.gui.collection import Collection
from annotool.gui.look.controls import button
from annotool.gui.look.fields import Choice
from annotool.gui.look.painting import percent
from annotool.gui.look.text import Label, isolated
from annotool.gui.review.threshold_dialog import ThresholdDialog
from annotool.gui.review.wall_page import WallPage
from annotool.gui.vocabulary.chooser import TagChooser
from annotool.progress import Report
from annotool.terms import Verdict
from annotool.workspace import tagging
from annotool.workspace.reviewing import ReviewOrder, next_page, reachable

_MILLISECONDS_TO_WAIT_FOR_THE_MODEL = 1000
_NO_PHOTOS = np.zeros(0, int)


@dataclass(frozen=True, eq=False)
class _SavedPage:
    action: int
    photos: IntArray
    crossed: BoolArray


class ReviewByTag(WallPage):
    """A page never changes once it is up. The next one comes from a model that has learned it."""

    def __init__(self, collection: Collection, browsing: Browsing) -> None:
        self.chooser = TagChooser(collection, "Tag to review")
        self.order = Choice("Order of review", {order: order.caption for order in ReviewOrder})
        self.accept_above = button("Accept above…", self.accept_above_threshold, "check-all")
        self._source = Label(role="muted")
        controls = self.chooser, self.order, self._source, self.accept_above
        super().__init__(collection, "Proposed photos", Label("Review", "heading"), *controls)
        self._browsing = browsing
        self.tag: TagId | None = None
        self._picked: Picked | None = None
        self._skipped = _NO_PHOTOS
        self._confidences: FloatArray = np.zeros(0)
        self._saved: list[_SavedPage] = []
        self._page_order = ""
        self._waiting = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_WAIT_FOR_THE_MODEL)
        self.chooser.chosen.connect(self.review)
        self.order.activated.connect(self._start_page)
        self._waiting.timeout.connect(self._ask_for_page)
        collection.suggestions_changed.connect(self._take_suggestions)
        collection.labels_changed.connect(self._take_labels)

    def review(self, tag: TagId | None, picked: Picked | None = None) -> None:
        """Start on a tag: with the model's proposals, or else the `picked` photos in order."""
        self.tag, self._picked, self._skipped, self._saved = tag, picked, _NO_PHOTOS, []
        self.chooser.set_tag(tag)
        self._browsing.set_tag(tag)
        self.order.setVisible(picked is None)
        self._source.setText("" if picked is None else picked.title)
        self.accept_above.setEnabled(tag is not None)
        self._start_page()
        if tag is None:
            self.chooser.setFocus()

    def accept_above_threshold(self) -> None:
        if self.tag is not None:
            dialog = ThresholdDialog(self, self.collection, self.tag)
            dialog.accepted.connect(self._start_page)
            dialog.open()

    def describe_marks(self, kept: int, crossed: int) -> str:
        return f"Accept {kept}, reject {crossed}"

    def save_page(self) -> None:
        wall, workspace = self.wall, self.collection.workspace
        decided, photos, crossed = wall.decided, wall.photos, wall.crossed
        assert self.tag is not None
        verdicts = photos[decided], ~crossed[decided], self._confidences[decided]
        if self.collection.change(
            tagging.review_page, workspace, self.tag, *verdicts, self._page_order
        ):
            if decided.any() and (action := workspace.catalog.undoable) is not None:
                self._saved.append(_SavedPage(action.id, photos[decided], crossed[decided]))
            self._skipped = np.concatenate([self._skipped, photos[wall.skipped]])
            self._start_page()

    def _start_page(self) -> None:
        self.wall.put_up(_NO_PHOTOS, ())
        self.wall.setFocus()
        self._waiting.start(0 if self._model_is_current() else _MILLISECONDS_TO_WAIT_FOR_THE_MODEL)

    def _model_is_current(self) -> bool:
        learned = self.collection.suggestions.learned
        return learned is not None and learned.labels is self.collection.labels

    def _take_suggestions(self) -> None:
        if self.isVisible() and not len(self.wall.photos) and self._model_is_current():
            self._waiting.start(0)

    def _take_labels(self) -> None:
        """Put a page back up when it is undone, with its crosses, to be corrected."""
        undone = self.collection.workspace.catalog.redoable
        if self.tag is not None and self.tag not in self.collection.labels.vocabulary:
            self.review(None)
        elif self._saved and undone is not None and undone.id == self._saved[-1].action:
            page = self._saved.pop()
            self._waiting.stop()
            self._put_up(page.photos, page.crossed)

    def _ask_for_page(self) -> None:
        if (tag := self.tag) is None:
            self.say("Choose a tag to review", "Pick one above, or click its count in the tree.")
            return
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        order, count = self.order.value, self.wall.capacity
        within = np.ones(len(self.collection.photos), bool)
        within[self._skipped] = False
        picked = self._picked
        self._page_order = order.value if picked is None else "search"

        def choose(_: Report) -> IntArray:
            if picked is None:
                return next_page(workspace, suggestions, tag, order, count, within)
            labels, allowed = reachable(workspace, within)
            allowed &= labels.column(tag) == Verdict.UNKNOWN
            return picked.photos[allowed[picked.photos]][:count]

        def take(photos: IntArray) -> None:
            if tag == self.tag and not len(self.wall.photos) and not self._waiting.isActive():
                self._put_up(photos)

        self.collection.ask(self, choose, take)

    def _put_up(self, photos: IntArray, crossed: BoolArray | None = None) -> None:
        assert self.tag is not None
        suggestions, labels = self.collection.suggestions, self.collection.labels
        own = suggestions.by_tag.get(self.tag)
        name = isolated(labels.vocabulary[self.tag].name)
        has_model = own is not None and np.isfinite(own.threshold)
        if not has_model and self._picked is None:
            self.say(f"Nothing to go by for “{name}” yet", "Give this tag to a photo or two first.")
            return
        if not len(photos):
            self.say(f"No photos left to review for “{name}”", "Choose another tag above.")
        if own is not None and has_model:
            self._confidences = suggestions.column(self.tag, labels)[photos]
            captions = [percent(each, own.calibrated) for each in self._confidences.tolist()]
        else:
            self._confidences, captions = np.full(len(photos), np.nan), [""] * len(photos)
        self.wall.put_up(photos, captions, crossed)
