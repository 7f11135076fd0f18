"""The grid of the photos on show, with their tags and suggestions."""

from collections import defaultdict

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QContextMenuEvent, QPainter

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.photos import PhotoId
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.grid import Cell, ThumbnailGrid
from annotool.gui.widgets.painting import (
    BADGE_HEIGHT,
    paint_badge,
    paint_confidence,
    paint_icon,
    percent,
)
from annotool.gui.widgets.text import CENTRE, RIGHT, isolated, paint_text, smaller
from annotool.gui.widgets.theme import GAP, TIGHT, theme
from annotool.media.formats import Medium
from annotool.terms import Source, Verdict
from annotool.workspace.learning.suggestions import Suggestions

CELL_WIDTHS = (96, 120, 150, 190, 250, 330)

_MOST_NAMES = 4
_CAPTION_ICON = 14
_LIKELY = 0.5
_GUESSED = "tag-outline"


class PhotoGrid(ThumbnailGrid):
    """Follows `Browsing`, and turns clicks and keys into its selection."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, "Photos", cell_width=CELL_WIDTHS[2], caption_lines=1)
        self._browsing = browsing
        self._anchor = browsing.current
        self._captions: dict[PhotoId, tuple[str, str]] = {}
        self.clicked.connect(self._choose)
        self.stepped.connect(self._step)
        self.verticalScrollBar().valueChanged.connect(self._note_what_is_seen)
        browsing.query_changed.connect(self._scroll_to_top)
        browsing.query_changed.connect(self._forget_captions)
        browsing.shown_changed.connect(self._take_shown)
        browsing.selection_changed.connect(self._take_selection)
        collection.labels_changed.connect(self._forget_captions)
        collection.suggestions_changed.connect(self._forget_captions)
        collection.photos_changed.connect(self._forget_captions)
        self._current = browsing.current
        self._take_shown()

    def change_size(self, steps: int) -> None:
        size = int(np.searchsorted(CELL_WIDTHS, self.cell_width)) + steps
        self.set_cell_width(CELL_WIDTHS[min(max(size, 0), len(CELL_WIDTHS) - 1)])
        self.set_cursor(self.cursor_position)

    def selected(self, photos: IntArray) -> BoolArray:
        marks = np.zeros(len(self.collection.photos), bool)
        marks[self._browsing.selected] = True
        return marks[photos]

    def paint_cells(self, painter: QPainter, cells: list[Cell]) -> None:
        self._note_what_is_seen()
        self.collection.workspace.views.encoding.encode_first(cell.photo for cell in cells)
        painter.setFont(smaller(self.font()))
        collection, tag = self.collection, self._browsing.query.suggested
        done = collection.labels.done_scopes
        self._write_captions([cell.photo for cell in cells])
        for cell in cells:
            self._paint_badges(painter, cell, done[cell.photo] >= 0)
        if tag is not None and tag in collection.suggestions.by_tag:
            confidences = collection.suggestions.column(tag, collection.labels)
            own = collection.suggestions.by_tag[tag]
            for cell in cells:
                confidence, area = float(confidences[cell.photo]), cell.caption
                bar = area.adjusted(TIGHT, 0, -painter.fontMetrics().horizontalAdvance("~100%"), 0)
                paint_confidence(painter, bar, confidence, proposed=confidence >= own.threshold)
                text = percent(confidence, own.calibrated)
                paint_text(painter, area, text, theme().colours.muted, RIGHT)
        else:
            for cell in cells:
                self._paint_caption(painter, cell)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Select what was clicked, and leave the menu to the parent."""
        position = self.position_at(event.pos())
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if by_mouse and position is not None and not self.selected(self.photos[[position]])[0]:
            self._choose(position, Qt.KeyboardModifier.NoModifier)
        event.ignore()

    def _paint_badges(self, painter: QPainter, cell: Cell, is_done: bool) -> None:
        inside = cell.picture.adjusted(TIGHT, TIGHT, -TIGHT, -TIGHT)
        corner, photos = inside.topLeft(), self.collection.photos
        if (size := self._browsing.stack_size(cell.photo)) > 1:
            badge = paint_badge(painter, corner, "layers-outline", f"{size:,}")
            corner = badge.topRight() + QPoint(TIGHT, 0)
        if photos.kinds[cell.photo] == Medium.VIDEO.value:
            paint_badge(painter, corner, "play")
        if self._captions[cell.photo][0] == _GUESSED:
            paint_badge(painter, inside.bottomLeft() - QPoint(0, BADGE_HEIGHT), "help", "guess")
        if is_done:
            paint_badge(painter, inside.topRight(), "check-bold", leftwards=True)

    def _paint_caption(self, painter: QPainter, cell: Cell) -> None:
        colours, area = theme().colours, cell.caption
        symbol, text = self._captions[cell.photo]
        if not symbol:
            paint_text(painter, area, text, colours.muted, CENTRE, Qt.TextElideMode.ElideMiddle)
            return
        width = painter.fontMetrics().horizontalAdvance(text) + _CAPTION_ICON + GAP
        left = area.left() + max(0, (area.width() - width) // 2)
        place = QRect(left, area.center().y() - _CAPTION_ICON // 2, _CAPTION_ICON, _CAPTION_ICON)
        is_tagged = symbol in ("tag", _GUESSED)
        paint_icon(painter, place, symbol, "muted" if is_tagged else "accent")
        area = area.adjusted(place.right() + TIGHT - area.left(), 0, 0, 0)
        paint_text(painter, area, text, colours.text if is_tagged else colours.muted)

    def _write_captions(self, visible: list[PhotoId]) -> None:
        """Caption each photo with its tags, or else what is likely, or else its file name."""
        photos = [photo for photo in visible if photo not in self._captions]
        if not photos:
            return
        labels, files = self.collection.labels, self.collection.photos
        standing = labels.standing(photos)
        yeses = standing[standing.values == Verdict.YES]
        is_guess = yeses.sources == Source.THRESHOLD
        tags, guessed = defaultdict(list), set(yeses.photos[is_guess].tolist())
        for photo, tag, unsure in zip(yeses.photos, yeses.tags, is_guess, strict=True):
            tags[int(photo)].append(isolated(labels.vocabulary[tag].name) + "?" * bool(unsure))
        # Where one tag's confidences are the captions, those of all the others are not needed.
        is_ranked = self._browsing.query.suggested is not None
        table = (Suggestions() if is_ranked else self.collection.suggestions).table(photos, labels)
        for photo, confidences, proposed in zip(
            photos, table.confidences, table.proposed, strict=True
        ):
            columns = np.flatnonzero(proposed & (confidences >= _LIKELY))
            likeliest = columns[np.argsort(-confidences[columns])[:_MOST_NAMES]]
            suggested = [
                f"{isolated(labels.vocabulary[tag].name)} "
                + percent(confidences[column], self.collection.suggestions.by_tag[tag].calibrated)
                for column in likeliest
                for tag in [table.tags[column]]
            ]
            names = ", ".join(tags[photo][:_MOST_NAMES] or suggested)
            if files.missing[photo]:
                self._captions[photo] = "", "File is missing"
            elif names:
                symbol = _GUESSED if photo in guessed else "tag"
                self._captions[photo] = symbol if tags[photo] else "lightbulb-outline", names
            else:
                self._captions[photo] = "", files.paths[photo].rpartition("/")[2]

    def _forget_captions(self) -> None:
        self._captions.clear()
        self.redraw()

    def _step(self, position: int, modifiers: Qt.KeyboardModifier) -> None:
        self._choose(position, modifiers & Qt.KeyboardModifier.ShiftModifier)

    def _choose(self, position: int, modifiers: Qt.KeyboardModifier) -> None:
        browsing, photo = self._browsing, int(self.photos[position])
        anchor = np.flatnonzero(self.photos == (photo if self._anchor is None else self._anchor))
        if modifiers & Qt.KeyboardModifier.ShiftModifier and len(anchor):
            first, last = sorted((int(anchor[0]), position))
            browsing.select(photo, self.photos[first : last + 1])
        elif modifiers & Qt.KeyboardModifier.ControlModifier:
            others = browsing.selected[browsing.selected != photo]
            was_selected = len(others) < len(browsing.selected)
            browsing.select(photo, others if was_selected else np.append(others, photo))
            self._anchor = photo
        else:
            browsing.select(photo)

    def _note_what_is_seen(self) -> None:
        self._browsing.last_seen = max(0, self.visible.stop - 1)

    def _scroll_to_top(self) -> None:
        self.verticalScrollBar().setValue(0)

    def _take_shown(self) -> None:
        # When the cursor only moved because its photo left, the grid must not scroll after it.
        browsing, before = self._browsing, self.cursor_position
        is_followed = browsing.current == self._current and before in self.visible
        has_grown = len(browsing.shown) > len(self.photos)
        self._current = browsing.current
        self.set_photos(browsing.shown)
        self.set_cursor(after := browsing.position, scroll=False)
        if is_followed and has_grown and before is not None and after is not None:
            # New photos have arrived ahead of it, and must not push it off the screen.
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self.cell_area(after).top() - self.cell_area(before).top())

    def _take_selection(self) -> None:
        browsing = self._browsing
        self.set_cursor(browsing.position, scroll=browsing.current != self._current)
        self._current = browsing.current
        if len(browsing.selected) <= 1 or self._anchor is None:
            self._anchor = browsing.current
