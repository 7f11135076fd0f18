"""Review by tag: a wall of proposed photos, page after page."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.threshold_dialog import ThresholdDialog
from annotool.gui.review.wall_page import WallPage
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.fields import Choice, check_box
from annotool.gui.widgets.painting import percent
from annotool.gui.widgets.tag_chooser import TagChooser
from annotool.gui.widgets.text import Label, isolated, tip_text
from annotool.progress import Report
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.reviewing import ReviewOrder, next_page, next_tag, reachable

LONG_ODDS = 1 / 3
"""A photo that is not suggested, and less likely than this, is called a long shot."""

_MILLISECONDS_TO_WAIT_FOR_THE_MODEL = 1000
_LETTERS_IN_CHOOSER = 22
_NO_PHOTOS = np.zeros(0, int)
_ORDERS = "Likely photos gain tags fastest; doubtful ones improve the suggestions fastest (O)"


class ReviewByTag(WallPage):
    """A page never changes once it is up. The next one comes from a model that has learned it."""

    new_tag_requested = Signal(str)
    """A name was typed that no tag has."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        self.chooser = TagChooser(collection, "Tag to review")
        self.order = Choice("Order of review", {order: order.caption for order in ReviewOrder})
        self.accept_above = button("Accept above…", self.accept_above_threshold, "check-all")
        self.chooser.setMinimumContentsLength(_LETTERS_IN_CHOOSER)
        self.chooser.setToolTip(tip_text("The tag to review (T)"))
        self.order.setToolTip(tip_text(_ORDERS))
        self._source = Label(role="muted")
        self.next_tag = button("Next tag", self.go_to_next_tag, "chevron-right")
        self.next_tag.setToolTip(tip_text("Go on to the next tag that has suggestions (N)"))
        self.caution = Label(role="warning")
        self.only_shown = check_box("", False)
        self.only_shown.setToolTip(tip_text("Review only the photos that the grid shows (F)"))
        buttons = self.only_shown, self.accept_above, self.next_tag
        controls = self.chooser, self.order, self._source, *buttons, self.caution
        heading = Label("Review", "heading")
        super().__init__(collection, browsing, "Proposed photos", heading, *controls)
        self.order.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tag: TagId | None = None
        self._picked: Picked | None = None
        self._skipped = _NO_PHOTOS
        self._confidences: FloatArray = np.zeros(0)
        self._page_order = ""
        self._waiting = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_WAIT_FOR_THE_MODEL)
        self.chooser.chosen.connect(self.review)
        self.chooser.finished.connect(self.setFocus)
        self.chooser.missed.connect(self.new_tag_requested)
        self.order.activated.connect(self.setFocus)
        self.order.activated.connect(self.turn_page)
        self.only_shown.clicked.connect(self.turn_page)
        browsing.query_changed.connect(lambda: self.only_shown.setChecked(False))
        self._waiting.timeout.connect(self._ask_for_page)
        collection.suggestions_changed.connect(self._take_suggestions)
        collection.vocabulary_changed.connect(self._forget_deleted_tag)

    def review(self, tag: TagId | None, picked: Picked | None = None) -> None:
        """Start on a tag: with the model's proposals, or else the `picked` photos in order."""
        self.take_down()
        self._turn_to(tag, picked)
        self._skipped = _NO_PHOTOS
        self.fetch_page()

    def go_to_next_tag(self) -> None:
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        after, within = self.tag, self._within()

        def take(tag: TagId | None) -> None:
            if self.tag == after and self.isVisible() and not self.chooser.hasFocus():
                self.review(tag)

        self.collection.compute(
            self.next_tag, lambda _: next_tag(workspace, suggestions, after, within), take
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_N:
            self.go_to_next_tag()
        elif event.key() == Qt.Key.Key_T:
            self.chooser.setFocus(Qt.FocusReason.ShortcutFocusReason)
        elif event.key() == Qt.Key.Key_F and self.only_shown.isVisible():
            self.only_shown.click()
        elif event.key() == Qt.Key.Key_O:
            if self._picked is None:
                self.order.setCurrentIndex(1 - self.order.currentIndex())
            self.take_down()
            self._turn_to(self.tag, None)
            self.fetch_page()
        else:
            super().keyPressEvent(event)

    def accept_above_threshold(self) -> None:
        if (tag := self.tag) is None:
            return

        def accept() -> None:
            preview = dialog.preview
            guesses = self.collection.workspace, tag, preview.photos, preview.confidences
            self.collection.write(tagging.accept_by_threshold, *guesses, size=len(preview.photos))
            self.turn_page()

        self.save_crosses()
        dialog = ThresholdDialog(self, self.collection, tag, self._within())
        dialog.accepted.connect(accept)
        dialog.open()

    def describe_marks(self, kept: int, crossed: int) -> str:
        return f"Accept {kept}, reject {crossed}"

    def tag_at(self, position: int) -> TagId:
        assert self.tag is not None
        return self.tag

    def record(self, decided: BoolArray) -> tuple[Callable[[], object], Callable[[], None]]:
        wall, workspace, tag = self.wall, self.collection.workspace, self.tag_at(0)
        photos, crossed = wall.photos[decided], wall.crossed[decided]
        verdicts = photos, ~crossed, self._confidences[decided], self._page_order
        step = partial(tagging.review_page, workspace, tag, *verdicts)
        self._skipped = np.concatenate([self._skipped, wall.photos[wall.skipped]])
        return step, partial(self._put_back, tag, self._picked, photos, crossed)

    def fetch_page(self) -> None:
        self.caution.clear()
        self._waiting.start(0 if self._model_is_current() else _MILLISECONDS_TO_WAIT_FOR_THE_MODEL)

    def _within(self) -> BoolArray:
        within = np.full(len(self.collection.photos), not self.only_shown.isChecked())
        within[self.browsing.shown] = True
        return within

    def _model_is_current(self) -> bool:
        learned = self.collection.suggestions.learned
        return learned is not None and learned.labels is self.collection.labels

    def _take_suggestions(self) -> None:
        if self.isVisible() and not len(self.wall.photos) and self._model_is_current():
            self._waiting.start(0)

    def _forget_deleted_tag(self) -> None:
        if self.tag is not None and self.tag not in self.collection.labels.vocabulary:
            self.wall.clear()
            self.review(None)

    def _turn_to(self, tag: TagId | None, picked: Picked | None) -> None:
        self.tag, self._picked = tag, picked
        self.chooser.set_tag(tag)
        self.browsing.set_tag(tag)
        self.order.setVisible(picked is None)
        self._source.setText("" if picked is None else picked.title)
        self._source.setVisible(picked is not None)
        self.accept_above.setEnabled(tag is not None)
        query = self.browsing.query
        is_filtered = self.browsing.picked is not None or query != query.cleared()
        self.only_shown.setVisible(
            is_filtered and picked is None and bool(len(self.browsing.shown))
        )
        self.only_shown.setText(f"Only the {len(self.browsing.shown):,} in the grid")

    def _put_back(
        self, tag: TagId, picked: Picked | None, photos: IntArray, crossed: BoolArray
    ) -> None:
        self._waiting.stop()
        self._turn_to(tag, picked)
        self._put_up(photos, crossed)

    def _ask_for_page(self) -> None:
        if (tag := self.tag) is None:
            if self.collection.labels.vocabulary:
                self.say("Choose a tag to review", "Press T and type its name, or N for the next.")
            else:
                self.say("No tags to review yet", "Press Esc, then T, and type what a photo shows.")
            return
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        order, count = self.order.value, self.wall.capacity
        within = self._within()
        within[self._skipped] = False
        picked = self._picked
        self._page_order = order.value if picked is None else "search"

        def choose(_: Report) -> IntArray:
            self.collection.writes.wait()
            if picked is None:
                return next_page(workspace, suggestions, tag, order, count, within)
            labels, allowed = reachable(workspace, within)
            allowed &= labels.column(tag) == Verdict.UNKNOWN
            return picked.photos[allowed[picked.photos]][:count]

        def take(photos: IntArray) -> None:
            if tag == self.tag and not len(self.wall.photos) and not self._waiting.isActive():
                self._put_up(photos)

        self.collection.compute(self, choose, take)

    def _put_up(self, photos: IntArray, crossed: BoolArray | None = None) -> None:
        assert self.tag is not None
        suggestions, labels = self.collection.suggestions, self.collection.labels
        own = suggestions.by_tag.get(self.tag)
        name = isolated(labels.vocabulary[self.tag].name)
        has_model = own is not None and np.isfinite(own.threshold)
        if not has_model and self._picked is None:
            if self._model_is_current():
                self.say(f"Nothing to go by for “{name}” yet", "Give it to a photo or two first.")
            else:
                self.say(f"Learning “{name}”…", "Its photos appear here in a moment.")
            return
        if not len(photos):
            widen = ", and F to all photos" * self.only_shown.isChecked()
            self.say(f"No photos left to review for “{name}”", f"N goes on to the next tag{widen}.")
        if own is not None and has_model:
            self._confidences = suggestions.column(self.tag, labels)[photos]
            captions = [percent(each, own.calibrated) for each in self._confidences.tolist()]
            # A name alone ranks photos well, but says little about their odds.
            has_odds = labels.yes_counts[self.tag] > 0
            if self._page_order == ReviewOrder.LIKELY and len(photos) and has_odds:
                backed = self._confidences >= min(own.threshold, LONG_ODDS)
                self.caution.setText(_caution(backed))
                for position in np.flatnonzero(~backed):
                    captions[position] += " · long shot"
        else:
            self._confidences, captions = np.full(len(photos), np.nan), [""] * len(photos)
        self.wall.put_up(photos, captions, crossed)


def _caution(suggested: BoolArray) -> str:
    """Enter accepts whatever is not crossed out, so say where the model's backing ends."""
    if suggested.all():
        return ""
    return f"Long shots: the last {np.sum(~suggested)}" if suggested.any() else "Long shots only"
