"""Review by tag: page after page of photos, marked by the model, until the tag is finished."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget

from annotool.arrays import BoolArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.bulk_dialog import BulkDialog
from annotool.gui.review.open_page import OpenPage
from annotool.gui.review.second_tags import SecondTags
from annotool.gui.review.status_strip import StatusStrip
from annotool.gui.review.wall import WallGroup
from annotool.gui.review.wall_page import WallPage, keyless
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.fields import check_box
from annotool.gui.widgets.painting import percent
from annotool.gui.widgets.tag_chooser import TagChooser
from annotool.gui.widgets.text import Label, isolated, tip_text
from annotool.progress import Report
from annotool.terms import Verdict
from annotool.workspace.curating import finishing
from annotool.workspace.curating.finishing import TagStage, range_text
from annotool.workspace.curating.page_marks import Marks, accept_in_bulk, save_page
from annotool.workspace.curating.review_pages import ReviewPage, next_page, page_of
from annotool.workspace.curating.review_progress import ReviewProgress, has_ranking
from annotool.workspace.curating.reviewing import reachable

_MILLISECONDS_TO_WAIT_FOR_THE_MODEL = 1000
_LETTERS_IN_CHOOSER = 22
_NO_PHOTOS = np.zeros(0, int)


class ReviewByTag(WallPage):
    """A page never changes once it is up. The next one comes from a model that has learned it."""

    new_tag_requested = Signal(str)
    """A name was typed that no tag has."""

    command = Command.REVIEW_TAG
    keys = "Click or drag to correct. B: no, but it is… E: look closely. H: crop"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing, "Photos to review")
        self.tag: TagId | None = None
        self._page: ReviewPage | None = None
        self._picked: Picked | None = None
        self._skipped = _NO_PHOTOS

        self.chooser = TagChooser(collection, "Tag to review")
        self.chooser.setMinimumContentsLength(_LETTERS_IN_CHOOSER)
        self.chooser.setToolTip(tip_text("The tag to review (T)"))
        self._source = Label(role="muted")
        self.only_shown = check_box("", False)
        self.only_shown.setToolTip(tip_text("Review only the photos that the grid shows (O)"))
        self.guesses = button("", self.review_guesses, "tag-search-outline")
        self.guesses.setToolTip(tip_text("Review the bulk accepts, the least likely first"))
        self.guesses.hide()
        self.bulk = button("Accept in bulk…", self.accept_in_bulk, "check-all")
        self.bulk.setToolTip(tip_text("Accept all the likely photos, after a spot check"))
        for each in (Label("Review", "heading"), self.chooser, self.only_shown):
            self.header.addWidget(each)
        self.header.addWidget(self._source, 1)
        self.header.addWidget(self.guesses)
        self.header.addWidget(self.bulk)

        self.strip = StatusStrip(collection)
        self.second_tags = SecondTags(self.wall, self, lambda: self.tag_at(0))
        self._line = QStackedWidget()
        self._line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._line.addWidget(self.strip)
        self._line.addWidget(self.second_tags)
        self.bars.addWidget(self._line)
        self.second_tag = button("Second tag", lambda: None)
        self.second_tag.setMenu(menu := QMenu(self))
        self.footer.insertWidget(2, self.second_tag)
        keyless(self.only_shown, self.guesses, self.bulk, self.second_tag)
        keyless(self.strip.finish, self.strip.next_tag)

        self._waiting = QTimer(self, singleShot=True)
        self._waiting.timeout.connect(self._ask_for_page)
        self.strip.changed.connect(self._count_guesses)
        menu.aboutToShow.connect(lambda: self.second_tags.fill_page_menu(menu))
        self.second_tags.opened.connect(lambda: self._line.setCurrentWidget(self.second_tags))
        self.second_tags.closed.connect(self._show_strip)
        self.wall.seen.connect(self._preload)
        self.strip.finish_requested.connect(self.finish_or_reopen)
        self.strip.next_requested.connect(self.go_to_next_tag)
        self.chooser.chosen.connect(self.review)
        self.chooser.finished.connect(self.setFocus)
        self.chooser.missed.connect(self.new_tag_requested)
        self.only_shown.clicked.connect(self.turn_page)
        browsing.query_changed.connect(lambda: self.only_shown.setChecked(False))
        collection.suggestions_changed.connect(self._take_suggestions)
        collection.vocabulary_changed.connect(self._forget_deleted_tag)

    def review(self, tag: TagId | None, picked: Picked | None = None) -> None:
        """Start on a tag: with the model's choice, or else the `picked` photos in order."""
        self.take_down()
        self._turn_to(tag, picked)
        self._skipped = _NO_PHOTOS
        self.fetch_page()

    def review_guesses(self) -> None:
        if (tag := self.tag) is not None:
            photos = finishing.guessed_photos(
                self.collection.workspace, self.collection.suggestions, tag
            )
            self.review(tag, Picked("Guesses, the least likely first", photos))

    def go_to_next_tag(self) -> None:
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        after = self.tag

        def take(tag: TagId | None) -> None:
            if self.tag != after or not self.isVisible() or self.chooser.hasFocus():
                return
            if tag is not None:
                self.review(tag)
            elif after is not None:
                self.collection.noted.emit("No other tag is unfinished. File › Report… sums up.")

        work = partial(finishing.next_tag, workspace, suggestions, after)
        self.collection.compute(self.strip.next_tag, work, take)

    def finish_or_reopen(self) -> None:
        """Finishing saves the marks made by hand, and goes on to the next tag."""
        collection, status, tag = self.collection, self.strip.status, self.tag
        if tag is None:
            return
        name = self._name()

        def go_on(progress: ReviewProgress) -> None:
            left = range_text(progress.left_range)
            collection.noted.emit(f"Finished “{name}”, with {left} left. Undo reopens it.")
            self.go_to_next_tag()

        if status is not None and status.stage is TagStage.FINISHED:
            collection.write(finishing.reopen_tag, collection.workspace, tag)
        elif collection.suggestions.learned is None and not collection.worker.settled:
            collection.noted.emit("The photos left are still being counted: try again in a moment.")
        else:
            self.save_marks()
            arguments = collection.workspace, collection.suggestions, tag
            collection.write(finishing.finish_tag, *arguments, then=go_on)

    def accept_in_bulk(self) -> None:
        if self.tag is None:
            return

        def accept() -> None:
            step = partial(accept_in_bulk, self.collection.workspace, *dialog.result_to_save())
            self.collection.write(step, size=len(dialog.photos))
            self.turn_page()

        def keep_marks() -> None:
            if dialog.wall.has_marks_to_take_back:
                step = partial(save_page, self.collection.workspace, dialog.check)
                self.collection.write(step, dialog.wall.marks, False)
                self.turn_page()

        self.save_marks()
        dialog = BulkDialog(self, self.collection, self.browsing, self.tag, self._within())
        dialog.accepted.connect(accept)
        dialog.rejected.connect(keep_marks)
        dialog.open()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self.strip.follow(None, self.page_size)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, marks, second = Qt.Key, self.wall.marks, self.second_tags
        is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        handlers: dict[int, Callable[[], object]] = {
            key.Key_N: self.go_to_next_tag,
            key.Key_F: self.finish_or_reopen,
            key.Key_T: partial(self.chooser.setFocus, Qt.FocusReason.ShortcutFocusReason),
            key.Key_A: partial(second.ask_also, marks.yes if is_shifted else marks.decided),
            key.Key_B: partial(second.ask_also, marks.no) if is_shifted else second.ask_instead,
        }
        if self.only_shown.isVisible():
            handlers[key.Key_O] = self.only_shown.click
        is_plain = not event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier
        if event.key() not in handlers or not is_plain:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            handlers[event.key()]()

    def tag_at(self, position: int) -> TagId:
        assert self.tag is not None
        return self.tag

    def fill_menu(self) -> None:
        self.second_tags.fill_photo_menu(self.menu)
        super().fill_menu()

    def saving(self, marks: Marks, whole: bool) -> Callable[[], object]:
        assert self._page is not None
        self._skipped = np.concatenate([self._skipped, self._page.photos[~marks.decided]])
        return partial(save_page, self.collection.workspace, self._page, marks, whole)

    def content(self) -> dict[str, Any]:
        assert self._page is not None
        return self._page.to_json()

    def put_back(self, content: dict[str, Any], marks: Marks) -> None:
        page = ReviewPage.from_json(content)
        if page.tag in self.collection.labels.vocabulary:
            self._waiting.stop()
            self._turn_to(page.tag, self._picked if page.tag == self.tag else None)
            self._put_up(page, marks)

    def resume(self, page: OpenPage) -> None:
        """What was decided meanwhile shows as it stands, and a page that was saved is not shown."""
        tag, marks = page.content["tag"], Marks.from_json(page.marks)
        if tag not in self.collection.labels.vocabulary:
            self.review(None)
            return
        known = self.collection.labels.confirmed(page.content["photos"], tag)[:, 0]
        if (known == marks.verdicts).all():
            self.review(tag)
            return
        stands = (known != Verdict.UNKNOWN) & ~marks.by_hand
        marks = replace(marks, verdicts=np.where(stands, known, marks.verdicts))
        super().resume(replace(page, marks=marks.to_json()))

    def fetch_page(self) -> None:
        is_current = self.collection.suggestions_are_current
        self._waiting.start(0 if is_current else _MILLISECONDS_TO_WAIT_FOR_THE_MODEL)

    def _name(self) -> str:
        return isolated(self.collection.labels.vocabulary[self.tag_at(0)].name)

    def _show_strip(self) -> None:
        if self.second_tags.entry.hasFocus():
            self.setFocus()
        self._line.setCurrentWidget(self.strip)

    def _within(self) -> BoolArray:
        within = np.full(len(self.collection.photos), not self.only_shown.isChecked())
        within[self.browsing.shown] = True
        return within

    def _take_suggestions(self) -> None:
        is_waiting = self.isVisible() and not len(self.wall.photos)
        if is_waiting and self.collection.suggestions_are_current:
            self._waiting.start(0)

    def _forget_deleted_tag(self) -> None:
        if self.tag is not None and self.tag not in self.collection.labels.vocabulary:
            self.clear()
            self.review(None)

    def _turn_to(self, tag: TagId | None, picked: Picked | None) -> None:
        self.tag, self._picked = tag, picked
        self.chooser.set_tag(tag)
        self.browsing.set_tag(tag)
        self._source.setText("" if picked is None else picked.title)
        self.bulk.setEnabled(tag is not None)
        is_filtered, count = self.browsing.is_filtered, len(self.browsing.shown)
        self.only_shown.setVisible(is_filtered and picked is None and bool(count))
        self.only_shown.setText(f"Only the {count:,} in the grid")
        self.strip.follow(tag, self.page_size)

    def _count_guesses(self) -> None:
        guessed = 0 if self.strip.status is None else self.strip.status.progress.guessed
        self.guesses.setText(f"Check {guessed:,} {'guess' if guessed == 1 else 'guesses'}")
        self.guesses.setVisible(guessed > 0)

    def _ask_for_page(self) -> None:
        if (tag := self.tag) is None:
            if self.collection.labels.vocabulary:
                self.say("Choose a tag to review", "Press T and type its name, or N for the next.")
            else:
                self.say("No tags to review yet", "Press T, and type what some photos show.")
            return
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        picked, count, within = self._picked, self.page_size, self._within()
        within[self._skipped] = False

        def choose(_: Report) -> ReviewPage:
            self.collection.writes.wait()
            if picked is None:
                return next_page(workspace, suggestions, tag, count, within)
            labels, allowed = reachable(workspace, within)
            allowed &= labels.confirmed(tags=tag)[:, 0] == Verdict.UNKNOWN
            photos = picked.photos[allowed[picked.photos]][:count]
            return page_of(workspace, suggestions, tag, photos)

        def take(page: ReviewPage) -> None:
            is_wanted = self.isVisible() and not len(self.wall.photos)
            if is_wanted and tag == self.tag and not self._waiting.isActive():
                self._offer(page[np.argsort(~page.marked, kind="stable")])

        self.collection.compute(self, choose, take)

    def _preload(self) -> None:
        """The next page depends on this one's answers, but most of it is among the runners-up."""
        if (tag := self.tag) is not None and self._picked is None:
            workspace, suggestions = self.collection.workspace, self.collection.suggestions
            count, within = 2 * self.page_size, self._within()
            within[self._skipped] = within[self.wall.photos] = False
            self.collection.compute(
                self.wall,
                lambda _: next_page(workspace, suggestions, tag, count, within).photos,
                self.wall.preload,
            )

    def _offer(self, page: ReviewPage) -> None:
        name, suggestions = self._name(), self.collection.suggestions
        is_ranked = has_ranking(suggestions, page.tag)
        # Picked photos wait for an update, which may mark them, but not for a whole first fit.
        may_wait = self._picked is None or suggestions.learned is not None
        is_learning = may_wait and not self.collection.suggestions_are_current
        if self._picked is not None and not len(page):
            self.collection.noted.emit(f"Those are done. Now the other photos for “{name}”.")
            self._turn_to(self.tag, None)
            self.fetch_page()
        elif not is_ranked and is_learning:
            self.say(f"Learning “{name}”…", "Its photos appear here in a moment.")
        elif not is_ranked and self._picked is None:
            self.say(f"Nothing to go by for “{name}” yet", "Give it to a photo or two first.")
        elif not len(page):
            advice = "O goes on to all photos" if self.only_shown.isChecked() else "F finishes it"
            self.say(f"No photos left to review for “{name}”", f"{advice}, and N to the next tag.")
        else:
            self._put_up(page, Marks.of(page.marked))

    def _put_up(self, page: ReviewPage, marks: Marks) -> None:
        self._page, name, likely = page, self._name(), int(page.marked.sum())
        own = self.collection.suggestions.by_tag.get(page.tag)
        groups = [
            WallGroup(likely, True, f"Probably “{name}”", "Click those that are not"),
            WallGroup(len(page) - likely, False, f"Probably not “{name}”", "Click those that are"),
        ]
        captions = [percent(each, bool(own and own.calibrated)) for each in page.confidences]
        is_unranked = not has_ranking(self.collection.suggestions, page.tag)
        # The model may not know the name, so its low confidences speak against no photo.
        is_first_look = not likely and not self.collection.labels.yes_counts[page.tag]
        if is_first_look or (self._picked is not None and is_unranked):
            advice = "Click them. If most are, press All yes and click the others"
            groups[1] = replace(groups[1], heading=f"Which of these are “{name}”?", advice=advice)
            captions = [""] * len(page)
        self.wall.put_up(page.photos, captions, marks, groups)
        self.strip.follow(page.tag, self.page_size)
