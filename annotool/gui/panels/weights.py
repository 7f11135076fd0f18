"""The feature weights α, their course, and the convergence of the last fit."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker
from PySide6.QtWidgets import QMenu

from annotool.catalog.vocabulary import TagId
from annotool.gui.panels.bar_chart import Bar, BarChart
from annotool.gui.panels.line_chart import LineChart, LineSet
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import icon_button, row
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.text import isolated, menu_text
from annotool.gui.widgets.theme import MARGIN
from annotool.progress import Report
from annotool.workspace.inspecting.tag_views import FEWEST_YESES, views_of_tag
from annotool.workspace.learning.suggestions import Suggestions, WeightRound

_MOST_LINES = 8


_ALPHA_TITLE = "Weight α of each view"


@dataclass(frozen=True)
class ViewFigures:
    """off: the views that are switched off. of_tag: see `views_of_tag`."""

    suggestions: Suggestions
    off: list[str]
    tag: TagId | None
    of_tag: dict[str, float]


class WeightsPanel(Panel[ViewFigures]):
    title = "Feature weights"
    icon_name = "chart-bar"
    stacks = True

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.weights = BarChart(_ALPHA_TITLE)
        self.course = LineChart("Course of α", "Tag more photos to see how the weights move.")
        self.convergence = LineChart(
            "Convergence of the last fit", "The last fit needed no rounds."
        )
        self.parts.addWidget(self.weights.scrolling(), 1)
        self.parts.addLayout(row(self.course, self.convergence, gap=2 * MARGIN), 1)
        self.tags: Choice[TagId | None] = Choice("Whose views to show", {None: "All tags"})
        self.tags.setMinimumContentsLength(14)
        self.tags.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.switches = QMenu(self)
        self.switch_button = icon_button(
            "toggle-switch-outline", "Switch views on or off", self._offer_all
        )
        self.tools.insertWidget(0, self.switch_button)
        self.tools.insertWidget(0, self.tags)
        self.idle_when_empty += [self.tags, self.switch_button]
        self._offered: dict[TagId | None, str] = {}
        self._off: list[str] = []
        self.tags.currentIndexChanged.connect(self.refresh_soon)
        self.weights.pressed.connect(lambda view, place: self._offer_switches([view], place))
        self._asked: tuple[WeightRound, ...] = ()
        collection.suggestions_changed.connect(self._take_suggestions)

    def question(self) -> Advice | Work[ViewFigures]:
        suggestions, views = self.collection.suggestions, self.collection.workspace.views
        self._offer_tags()
        learned, tag = suggestions.learned, self.tags.value

        def measure(_: Report) -> ViewFigures:
            is_known = learned is not None and tag in learned.labels.vocabulary
            of_tag = views_of_tag(learned, tag) if learned and tag is not None and is_known else {}
            off = [view for view in views.all_names() if view in views.switched_off()]
            return ViewFigures(suggestions, off, tag, of_tag)

        return measure if suggestions.rounds else self.not_learned_yet

    def present(self, figures: ViewFigures) -> None:
        answer, self._off = figures.suggestions, figures.off
        latest = answer.rounds[-1]
        numbers = {view: number for number, view in enumerate(latest.weights)}
        ranked = sorted((figures.of_tag or latest.weights).items(), key=lambda pair: -pair[1])
        best = isolated(ranked[0][0])
        if figures.tag is not None and figures.of_tag:
            name, chance = self.tag_text(figures.tag), 0.5
            self.weights.title = f"How often each view alone puts {name} first (chance is 50%)"
            self.caption.setText(f"{name} is found best by {best}")
        else:
            self.weights.title, chance = _ALPHA_TITLE, 0
            self.caption.setText(
                f"The model relies most on {best}. Click a bar to switch its view off."
                if latest.decisions
                else "A first guess. Tag a few photos, and the weights follow your tags."
            )
        on = [(view, value) for view, value in ranked if view not in self._off]
        self.weights.set_bars(
            [
                Bar(view, max(value - chance, 0), f"{value:.0%}", numbers.get(view))
                for view, value in on
            ]
            + [Bar(view, 0, "off") for view in self._off]
        )
        self._show_course(
            answer.rounds,
            {view: numbers[view] for view, _ in ranked[:_MOST_LINES] if view in numbers},
        )
        self._show_convergence(() if answer.learned is None else answer.learned.model.objective_)

    def _offer_tags(self) -> None:
        labels, offered = self.collection.labels, self.collection.suggestions.by_tag
        captions: dict[TagId | None, str] = {None: "All tags"}
        for tag in labels.vocabulary.ids[
            labels.yes_counts[labels.vocabulary.ids] >= FEWEST_YESES
        ].tolist():
            if tag in offered:
                captions[tag] = self.tag_text(tag)
        if captions != self._offered:
            self._offered, chosen = captions, self.tags.value
            with QSignalBlocker(self.tags):
                self.tags.offer(captions)
                self.tags.set_value(chosen)

    def _offer_all(self) -> None:
        place = self.switch_button.mapToGlobal(self.switch_button.rect().bottomLeft())
        self._offer_switches([bar.name for bar in self.weights.bars], place)

    def _offer_switches(self, views: list[str], place: QPoint) -> None:
        self.switches.clear()
        for view in views:
            on = view in self._off
            text = f"Switch {'on' if on else 'off'} “{menu_text(view)}”"
            self.switches.addAction(text, partial(self._switch, view, on))
        self.switches.popup(place)

    def _switch(self, view: str, on: bool) -> None:
        self.collection.change_model(self.collection.workspace.views.switch, view, on)
        self.refresh_soon()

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
