"""How far each tag has come, and which needs work next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from annotool.catalog.vocabulary import TagId, sorting_key
from annotool.gui.panels.chart import paint_symbol
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.painting import paint_rounded, translucent
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.text import RIGHT, paint_text
from annotool.gui.widgets.theme import GAP, theme
from annotool.models.quality import Estimate
from annotool.progress import Report
from annotool.workspace.inspecting.tag_progress import TagProgress, tag_progress, urgency
from annotool.workspace.learning.suggestions import Suggestions

_NEEDS = ((0.35, "Needs work"), (0.15, "Getting there"), (-1, "Good"))


@dataclass(frozen=True)
class ProgressAnswer:
    suggestions: Suggestions
    rows: list[TagProgress]


class ProgressPanel(Panel[ProgressAnswer]):
    title = "Progress"
    icon_name = "progress-check"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.table = TableView("Progress of each tag", self._columns(), lambda row: row.tag)
        self.table.horizontalHeader().setSortIndicator(
            len(self.table.columns) - 1, Qt.SortOrder.AscendingOrder
        )
        self.next_button = button("Review it", self._work_on_neediest)
        self.tools.insertWidget(0, self.next_button)
        self.idle_when_empty.append(self.next_button)
        self.parts.addWidget(self.table)
        self._answer = ProgressAnswer(Suggestions(), [])
        self.table.moved.connect(partial(self._with_chosen, browsing.set_tag))
        self.table.opened.connect(partial(self._with_chosen, self._work_on))
        browsing.tag_changed.connect(self.refresh_soon)
        collection.suggestions_changed.connect(self.refresh_later)

    def question(self) -> Advice | Work[ProgressAnswer]:
        suggestions, workspace = self.collection.suggestions, self.collection.workspace
        earlier = self._answer

        def measure(report: Report) -> ProgressAnswer:
            """Measure again only the tags that an update has changed."""
            offered, before = set(suggestions.offered_tags(workspace.labels)), earlier.suggestions
            kept = {
                row.tag: row
                for row in earlier.rows
                if row.tag in offered and suggestions.by_tag[row.tag] is before.by_tag[row.tag]
            }
            changed = {tag: own for tag, own in suggestions.by_tag.items() if tag not in kept}
            measured = tag_progress(workspace, replace(suggestions, by_tag=changed), report)
            return ProgressAnswer(suggestions, sorted([*kept.values(), *measured], key=urgency))

        return self.not_learned_yet if suggestions.learned is None else measure

    def present(self, answer: ProgressAnswer) -> Advice | None:
        self._answer = answer
        if not answer.rows:
            return Advice("No tags yet", "Press T and type a tag. Its progress will show here.")
        self.caption.setText(f"Needs work next: “{self.tag_text(answer.rows[0].tag)}”")
        self.table.set_rows(answer.rows)
        if [row.tag for row in self.table.chosen] != [self.browsing.tag]:
            self.table.choose({self.browsing.tag})
        return None

    def _columns(self) -> list[TableColumn[TagProgress]]:
        def name(row: TagProgress) -> str:
            return self.tag_text(row.tag)

        return [
            TableColumn("Tag", name, order=lambda row: sorting_key(name(row))),
            TableColumn("Yes", lambda row: f"{row.yes:,}", 6, True, lambda row: row.yes),
            TableColumn("No", lambda row: f"{row.no:,}", 6, True, lambda row: row.no),
            _estimates("Precision", "How many of the suggestions are right", _precision),
            _estimates("Recall", "How many of the photos with the tag are found", _recall),
            TableColumn(
                "To find",
                lambda row: f"~{row.quality.missing:,.0f}" if row.quality else "",
                8,
                is_number=True,
                order=lambda row: row.quality.missing if row.quality else -1,
                tip="About how many undecided photos have the tag",
            ),
            TableColumn("State", _state, 14, order=urgency),
        ]

    def _with_chosen(self, act: Callable[[TagId], None]) -> None:
        for row in self.table.chosen:
            if row.tag in self.collection.labels.vocabulary:
                act(row.tag)

    def _work_on_neediest(self) -> None:
        self.table.choose({row.tag for row in self._answer.rows[:1]})
        self._with_chosen(self._work_on)

    def _work_on(self, tag: TagId) -> None:
        self.browsing.set_tag(tag)
        self.review_requested.emit()


def _precision(row: TagProgress) -> Estimate | None:
    return row.quality.precision if row.quality else None


def _recall(row: TagProgress) -> Estimate | None:
    return row.quality.recall if row.quality else None


def _state(row: TagProgress) -> str:
    if row.quality is None:
        return "Too few labels"
    return next(words for least, words in _NEEDS if row.quality.need > least)


def _estimates(
    title: str, meaning: str, of: Callable[[TagProgress], Estimate | None]
) -> TableColumn[TagProgress]:
    def text(row: TagProgress) -> str:
        share = of(row)
        return f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%})" if share else "Not known"

    return TableColumn(
        title,
        text,
        18,
        order=lambda row: share.value if (share := of(row)) else -1,
        paint=lambda painter, area, row: _paint_estimate(painter, area, of(row)),
        tip=f"{meaning}: an estimate, and the range that holds it nine times in ten",
    )


def _paint_estimate(painter: QPainter, area: QRect, share: Estimate | None) -> None:
    """Draw the figure, and a dot within its range on a line from 0 to 100%."""
    colours = theme().colours
    figure = QRect(area)
    figure.setWidth(painter.fontMetrics().horizontalAdvance("100%") + 1)
    if share is None:
        paint_text(painter, figure, "–", colours.muted, RIGHT)
        return
    paint_text(painter, figure, f"{share.value:.0%}", colours.text, RIGHT)
    left, middle = figure.right() + GAP, area.center().y() + 1
    width = area.right() - left - GAP
    paint_rounded(painter, QRectF(left, middle - 1, width, 2), colours.line, 1)
    spread = QRectF(left + width * share.low, middle - 4, width * (share.high - share.low), 8)
    paint_rounded(painter, spread, translucent(colours.accent, 0.3), 4)
    paint_symbol(painter, QPointF(left + width * share.value, middle), colours.accent, "o", 7)
