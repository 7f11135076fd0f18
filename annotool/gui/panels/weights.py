"""The feature weights α, their course, and the convergence of the last fit."""

import numpy as np

from annotool.gui.panels.bar_chart import Bar, BarChart
from annotool.gui.panels.line_chart import LineChart, LineSet
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import row
from annotool.gui.widgets.text import isolated
from annotool.gui.widgets.theme import MARGIN
from annotool.workspace.learning.suggestions import Suggestions, WeightRound

_MOST_LINES = 8


class WeightsPanel(Panel[Suggestions]):
    title = "Feature weights"
    icon_name = "chart-bar"
    stacks = True

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.weights = BarChart("Weight α of each view")
        self.course = LineChart("Course of α", "Tag more photos to see how the weights move.")
        self.convergence = LineChart(
            "Convergence of the last fit", "The last fit needed no rounds."
        )
        self.parts.addWidget(self.weights.scrolling(), 1)
        self.parts.addLayout(row(self.course, self.convergence, gap=2 * MARGIN), 1)
        self._asked: tuple[WeightRound, ...] = ()
        collection.suggestions_changed.connect(self._take_suggestions)

    def question(self) -> Advice | Work[Suggestions]:
        suggestions = self.collection.suggestions
        return (lambda _: suggestions) if suggestions.rounds else self.not_learned_yet

    def present(self, answer: Suggestions) -> None:
        latest = answer.rounds[-1]
        numbers = {view: number for number, view in enumerate(latest.weights)}
        ranked = sorted(latest.weights.items(), key=lambda pair: -pair[1])
        self.weights.set_bars(
            [Bar(view, weight, f"{weight:.0%}", numbers[view]) for view, weight in ranked]
        )
        self.caption.setText(
            f"The model relies most on {isolated(ranked[0][0])}"
            if latest.decisions
            else "A first guess. Tag a few photos, and the weights follow your tags."
        )
        self._show_course(answer.rounds, {view: numbers[view] for view, _ in ranked[:_MOST_LINES]})
        self._show_convergence(() if answer.learned is None else answer.learned.model.objective_)

    def _take_suggestions(self) -> None:
        """Only a full fit changes what is shown here."""
        if self.collection.suggestions.rounds is not self._asked:
            self._asked = self.collection.suggestions.rounds
            self.refresh_later()

    def _show_course(self, rounds: tuple[WeightRound, ...], numbers: dict[str, int]) -> None:
        series = {
            number: np.array([each.weights.get(view, np.nan) for each in rounds])
            for view, number in numbers.items()
        }
        top = np.ceil(np.nanmax(list(series.values())) * 5 - 1e-6) / 5
        levels = {level: f"{level:.0%}" for level in (0, top / 2, top)}
        ends = f"{rounds[0].decisions:,}", "decisions", f"{rounds[-1].decisions:,}"
        self.course.set_lines(
            LineSet(series if len(rounds) > 1 else {}, levels, ends),
            f"The weights over {len(rounds)} fits, from {ends[0]} to {ends[2]} decisions",
        )

    def _show_convergence(self, objective: tuple[float, ...]) -> None:
        if len(set(objective)) < 2:
            self.convergence.set_lines(LineSet(), "")
            return
        # The objective has no unit and may be negative, so its fall is shown as a share.
        changes = (np.array(objective) - objective[0]) / (abs(objective[0]) or 1)
        low, high = min(changes.min(), -1e-4), changes.max()
        levels = {level: f"{level * 100:.3g}%".replace("-", "−") for level in (low, high)}
        self.convergence.set_lines(
            LineSet({0: changes}, levels, ("1", "objective by round", str(len(objective)))),
            f"The objective went from {objective[0]:.4g} to {objective[-1]:.4g} "
            f"in {len(objective)} rounds",
        )
