"""The two models, compared on the curator's own labels."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId, sorting_key
from annotool.errors import AnnotoolError
from annotool.gui.panels.bar_chart import Bar, BarChart
from annotool.gui.panels.line_chart import LineChart, LineSet
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import button, column, row
from annotool.gui.widgets.table import TableColumn, TableView
from annotool.gui.widgets.theme import MARGIN, TIGHT
from annotool.models.metrics import RECALL_LEVELS, defined_mean
from annotool.progress import Report
from annotool.workspace.inspecting.comparing import FOLDS, Comparison, compare_models
from annotool.workspace.learning.model_settings import ModelKind
from annotool.workspace.wording import counted

_SHORT_NAMES = {ModelKind.OGL: "OGL", ModelKind.CONTEXT: "Context"}
_NOT_COMPARED = Advice(
    "Which model suits your photos?",
    f"Press Compare. Each model learns {FOLDS} times from most of your labels, and is tested on "
    "the rest. You can go on tagging meanwhile.",
)


@dataclass(frozen=True)
class PrecisionRow:
    tag: TagId
    precisions: dict[ModelKind, float]
    """Average precision."""


class ComparisonPanel(Panel[Comparison]):
    title = "Compare the models"
    icon_name = "scale-balance"
    stacks = True

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.precisions = BarChart("Ranking (mean average precision)")
        self.f_scores = BarChart("Suggestions (mean F score)")
        self.curves = LineChart("Precision against recall")
        self.table = TableView(
            "Average precision of each tag", self._columns(), lambda row: row.tag
        )
        self.compare_button = button("Compare", self._compare, primary=True)
        self.tools.insertWidget(0, self.compare_button)
        bars = column(self.precisions, self.f_scores, gap=TIGHT)
        self.parts.addLayout(row(bars, self.curves, gap=2 * MARGIN), 2)
        self.parts.addWidget(self.table, 3)
        self._result: Advice | Comparison = _NOT_COMPARED
        self._labels: Labels | None = None
        self.table.moved.connect(self._take_row)
        browsing.tag_changed.connect(self.refresh_soon)
        collection.labels_changed.connect(self.refresh_later)

    def question(self) -> Advice | Work[Comparison]:
        result = self._result
        return result if isinstance(result, Advice) else lambda _: result

    def present(self, answer: Comparison) -> None:
        measures = list(answer.measures.items())
        precisions = {kind: own.mean_average_precision for kind, own in measures}
        self.precisions.set_bars(_bars(precisions))
        self.f_scores.set_bars(_bars({kind: defined_mean(own.f_scores) for kind, own in measures}))
        columns = np.column_stack([own.average_precisions for _, own in measures])
        measured = np.flatnonzero(np.isfinite(columns).all(axis=1))
        self.curves.set_lines(
            LineSet(
                {line: own.curves[measured].mean(axis=0) for line, (_, own) in enumerate(measures)},
                {level: f"{level:.0%}" for level in (0, 0.5, 1)},
                (f"{RECALL_LEVELS[0]:.0%}", "recall", f"{RECALL_LEVELS[-1]:.0%}"),
            ),
            "Mean precision at each level of recall, for both models",
        )
        self.table.set_rows(
            [
                PrecisionRow(
                    answer.tags[at], dict(zip(answer.measures, columns[at].tolist(), strict=True))
                )
                for at in measured
            ]
        )
        if [row.tag for row in self.table.chosen] != [self.browsing.tag]:
            self.table.choose({self.browsing.tag})
        verdict = "No clear difference"
        if answer.better is not None:
            verdict = f"{answer.better.caption} does better"
        since = "" if self._labels is self.collection.labels else ", before your latest decisions"
        basis = f"{counted(answer.photos, 'photo')} and {counted(len(measured), 'tag')}"
        self.caption.setText(f"{verdict} on {basis}{since}")

    def _columns(self) -> list[TableColumn[PrecisionRow]]:
        def figures(kind: ModelKind) -> TableColumn[PrecisionRow]:
            return TableColumn(
                _SHORT_NAMES[kind],
                lambda row: f"{row.precisions[kind]:.0%}",
                8,
                is_number=True,
                order=lambda row: row.precisions[kind],
                tip=f"{kind.caption}: the tag’s average precision",
            )

        def name(row: PrecisionRow) -> str:
            return self.tag_text(row.tag)

        return [
            TableColumn("Tag", name, order=lambda row: sorting_key(name(row))),
            *map(figures, ModelKind),
        ]

    def _take_row(self) -> None:
        for chosen in self.table.chosen:
            if chosen.tag in self.collection.labels.vocabulary:
                self.browsing.set_tag(chosen.tag)

    def _compare(self) -> None:
        workspace = self.collection.workspace

        def compare(report: Report) -> Advice | Comparison:
            try:
                return compare_models(workspace, report)
            except AnnotoolError as error:
                return Advice("The models cannot be compared yet", str(error))

        self._labels = self.collection.labels
        self._take_result(Advice("Comparing…", "The status bar shows how far it has come."))
        self.compare_button.setEnabled(False)
        stopped = partial(self._take_result, _NOT_COMPARED)
        self.collection.start_job(
            "Comparing the models", compare, self._take_result, otherwise=stopped
        )

    def _take_result(self, result: Advice | Comparison) -> None:
        self._result = result
        self.compare_button.setEnabled(True)
        self.refresh_soon()


def _bars(values: dict[ModelKind, float]) -> list[Bar]:
    return [
        Bar(_SHORT_NAMES[kind], value, f"{value:.1%}", line)
        for line, (kind, value) in enumerate(values.items())
    ]
