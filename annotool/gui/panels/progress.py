"""How far each tag has come, and which needs work next."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from annotool.catalog.vocabulary import TagId, sorting_key
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.painting import paint_rounded
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import RIGHT, paint_text
from annotool.gui.widgets.theme import theme
from annotool.workspace.curating.finishing import Share, StatusCache, TagStage, TagStatus


class ProgressPanel(Panel[list[TagStatus]]):
    title = "Progress"
    icon_name = "progress-check"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.table = TableView("Progress of each tag", self._columns(), lambda row: row.tag)
        self.table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.AscendingOrder)
        self.next_button = button("Review it", self._work_on_neediest)
        self.tools.insertWidget(0, self.next_button)
        self.idle_when_empty.append(self.next_button)
        self.parts.addWidget(self.table)
        self._statuses = StatusCache(collection.workspace)
        self.table.moved.connect(partial(self._with_chosen, browsing.set_tag))
        self.table.opened.connect(partial(self._with_chosen, self._work_on))
        browsing.tag_changed.connect(self.refresh_soon)
        collection.suggestions_changed.connect(self.refresh_later)
        collection.labels_changed.connect(self.refresh_later)

    def question(self) -> Advice | Work[list[TagStatus]]:
        suggestions = self.collection.suggestions
        if suggestions.learned is None:
            return self.not_learned_yet
        tags = suggestions.offered_tags(self.collection.labels)
        return partial(self._statuses.get, suggestions, tags)

    def present(self, answer: list[TagStatus]) -> Advice | None:
        if not answer:
            return Advice("No tags yet", "Press T and type a tag. Its progress will show here.")
        first = min(answer, key=_urgency)
        finished = sum(row.stage is TagStage.FINISHED for row in answer)
        caption = f"{finished:,} of {len(answer):,} finished."
        if finished < len(answer):
            caption += f" Needs work next: “{self.tag_text(first.tag)}”"
        self.caption.setText(caption)
        self.table.set_rows(answer)
        if [row.tag for row in self.table.chosen] != [self.browsing.tag]:
            self.table.choose({self.browsing.tag})
        return None

    def _columns(self) -> list[TableColumn[TagStatus]]:
        def name(row: TagStatus) -> str:
            return self.tag_text(row.tag)

        return [
            TableColumn("Tag", name, order=lambda row: sorting_key(name(row))),
            TableColumn("State", lambda row: row.stage.value, 12, order=_urgency),
            _counts(
                "Found", "Tagged by hand, in review or by an import", lambda r: r.progress.found
            ),
            _counts("Guessed", "Accepted in bulk, and not looked at", lambda r: r.progress.guessed),
            TableColumn(
                "Left",
                lambda row: row.left_text,
                11,
                is_number=True,
                order=lambda row: row.progress.left if row.has_estimate else -1,
                tip="How many undecided photos have the tag: it holds nine times in ten",
            ),
            _counts(
                "Next page",
                "About how many the next page of a review will find",
                lambda row: round(row.progress.next_yield) if row.has_estimate else 0,
            ),
            _shares("Precision", "How many of the tagged photos are right", lambda r: r.precision),
            _shares("Recall", "How many of the right photos are tagged", lambda r: r.recall),
        ]

    def _with_chosen(self, act: Callable[[TagId], None]) -> None:
        for row in self.table.chosen:
            if row.tag in self.collection.labels.vocabulary:
                act(row.tag)

    def _work_on_neediest(self) -> None:
        self.table.choose({min(self.table.rows, key=_urgency).tag})
        self._with_chosen(self._work_on)

    def _work_on(self, tag: TagId) -> None:
        self.browsing.set_tag(tag)
        self.review_requested.emit()


def _urgency(row: TagStatus) -> tuple[bool, bool, int, float]:
    """A tag with one photo may be a passing remark, so it waits behind the other open ones."""
    is_spent, progress = row.stage in (TagStage.READY, TagStage.FINISHED), row.progress
    is_single = progress.found == 1 and not is_spent
    return is_spent, is_single, list(TagStage).index(row.stage), -progress.next_yield


def _counts(title: str, meaning: str, of: Callable[[TagStatus], int]) -> TableColumn[TagStatus]:
    return TableColumn(title, lambda row: f"{of(row):,}", len(title), True, of, tip=meaning)


def _shares(
    title: str, meaning: str, of: Callable[[TagStatus], Share | None]
) -> TableColumn[TagStatus]:
    return TableColumn(
        title,
        lambda row: str(of(row) or "Not known"),
        11,
        is_number=True,
        order=lambda row: share.value if (share := of(row)) else -1,
        paint=lambda painter, area, row: _paint_share(painter, area, of(row)),
        tip=f"{meaning}. The low end allows for a slip of yours in every twenty found",
    )


def _paint_share(painter: QPainter, area: QRect, share: Share | None) -> None:
    """Draw the range in figures, above its place on a line from 0 to 100%."""
    colours = theme().colours
    if share is None:
        paint_text(painter, area, "–", colours.muted, RIGHT)
        return
    paint_text(painter, area.translated(0, -2), str(share), colours.text, RIGHT)
    line = QRectF(area.left(), area.bottom() - 3, area.width(), 3)
    paint_rounded(painter, line, colours.line, 1)
    line.adjust(area.width() * share.low - 1, 0, area.width() * (share.high - 1) + 1, 0)
    paint_rounded(painter, line, colours.accent, 1)
