"""The learned concept graph, with its controls."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QLineEdit, QSlider

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.vocabulary import TagId
from annotool.gui.panels.chart_bar import ChartBar
from annotool.gui.panels.concept_edges import MOST_EDGES, EdgeWeights, strongest_first
from annotool.gui.panels.concept_menu import ConceptMenu
from annotool.gui.panels.concept_view import ConceptView
from annotool.gui.panels.panel import Advice, Panel, Work
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, icon_button
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.text import Label, isolated
from annotool.progress import Report
from annotool.terms import name_key
from annotool.workspace.curating.tidying import Tidying, propose_tidying
from annotool.workspace.inspecting.concept_layout import NO_LAYOUT, load_layout, save_layout
from annotool.workspace.inspecting.concept_map import (
    ConceptMap,
    map_concepts,
    photos_behind,
    write_graphml,
)
from annotool.workspace.wording import counted

_SLIDER_STEPS = 100


class ConceptsPanel(Panel[ConceptMap]):
    title = "Concept graph"
    icon_name = "graph-outline"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.view = ConceptView()
        self.search = QLineEdit(placeholderText="Find a tag", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a tag in the graph")
        self.weighing = Choice("What the links show", {each: each.value[0] for each in EdgeWeights})
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setMaximum(_SLIDER_STEPS)
        self.threshold.setAccessibleName("Least weight of a link")
        self._threshold_text = Label(role="muted")
        self.arrange_button = icon_button("auto-fix", "Arrange afresh", self._arrange_afresh)
        bar = ChartBar(self.view, self.search, self.weighing, self.threshold, self._threshold_text)
        bar.buttons.addWidget(self.arrange_button)
        self.parts.addLayout(column(bar, self.view))
        self.exports.addAction(
            "Export as GraphML…", lambda: self.choose_file("graphml", self._export_graphml)
        )
        self.menu = ConceptMenu(self, collection)
        self._proposals: list[Tidying] = []
        self._is_threshold_chosen = self._starts_afresh = False
        self._dropped: dict[TagId, tuple[float, float]] = {}

        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self.view.activate)
        self.weighing.currentIndexChanged.connect(self._weigh)
        self.threshold.valueChanged.connect(self._choose_threshold)
        self.view.node_chosen.connect(self._show_tag)
        self.view.edge_chosen.connect(self._show_pair)
        self.view.node_moved.connect(self._pin)
        self.view.menu_requested.connect(self._offer_menu)
        self.view.pointed.connect(self._describe)
        self._followed: TagId | None = None
        browsing.tag_changed.connect(self.refresh_soon)
        collection.suggestions_changed.connect(self.refresh_later)

    def question(self) -> Advice | Work[ConceptMap]:
        learned = self.collection.suggestions.learned
        if learned is None:
            return self.not_learned_yet
        workspace, labels = self.collection.workspace, self.collection.labels
        earlier = NO_LAYOUT if self._starts_afresh else self.view.concepts
        self._starts_afresh = False

        def lay_out(report: Report) -> ConceptMap:
            concepts = map_concepts(learned, labels, earlier or load_layout(workspace), report)
            if earlier is None or concepts.places is not earlier.places:
                save_layout(workspace, concepts)
                self._proposals = propose_tidying(workspace, learned)
            return concepts

        return lay_out

    def present(self, answer: ConceptMap) -> Advice | None:
        if not len(answer.tags):
            return Advice(
                "No tags to draw yet",
                "Give a few photos two or more tags each. Related tags are linked here.",
            )
        if self.browsing.tag != self._followed:
            self._followed = self.view.tag = self.browsing.tag
        self._draw(answer.moved(self._dropped))
        return None

    def _draw(self, concepts: ConceptMap) -> None:
        view, vocabulary = self.view, self.collection.labels.vocabulary
        if not self._is_threshold_chosen:
            strengths = view.weighing.strengths(concepts.edges)
            left_out = strongest_first(strengths, 0)[min(len(concepts.tags) + 8, MOST_EDGES - 1) :]
            least = strengths[left_out[0]] if len(left_out) else 0
            with QSignalBlocker(self.threshold):
                self.threshold.setValue(int(np.sqrt(least) * _SLIDER_STEPS))
        # Most weights are small, so the slider is finer at that end.
        threshold = (self.threshold.value() / _SLIDER_STEPS) ** 2
        names = [
            vocabulary[tag].name if tag in vocabulary else "" for tag in concepts.tags.tolist()
        ]
        view.matches = self._matches(names)
        view.set_concepts(concepts, names, threshold)
        self._threshold_text.setText(
            f"The {MOST_EDGES} strongest links"
            if len(view.drawn) == MOST_EDGES
            else counted(len(view.drawn), "link")
            + (f" from {threshold:.2g} up" if threshold else "")
        )
        self._describe()

    def _matches(self, names: list[str]) -> BoolArray | None:
        wanted = name_key(self.search.text())
        return np.array([wanted in name_key(name) for name in names]) if wanted else None

    def _weigh(self) -> None:
        self.view.weighing = self.weighing.value
        if self.view.concepts is not None:
            self._draw(self.view.concepts)

    def _choose_threshold(self) -> None:
        self._is_threshold_chosen = True
        self._weigh()

    def _search(self) -> None:
        view = self.view
        view.matches = self._matches(view.names)
        if view.concepts is None or view.matches is None:
            view.set_cursor(view.tag)
            return
        found = np.flatnonzero(view.matches).tolist()
        closest = min(found, key=lambda node: len(view.names[node]), default=None)
        view.set_cursor(None if closest is None else int(view.concepts.tags[closest]))

    def _describe(self) -> None:
        view = self.view
        if (concepts := view.concepts) is None:
            return
        node, edge = (view.node, view.edge) if view.hovered == (None, None) else view.hovered
        if edge is not None:
            edges = concepts.edges
            text = (
                f"{self._pair_text(edge)}: learned {edges.learned[edge]:.2f}, "
                f"plain co-occurrence {edges.together[edge]:.2f}"
            )
        elif node is not None:
            tag, uses = int(concepts.tags[node]), int(concepts.uses[node])
            text = f"{self.tag_text(tag)}: {counted(uses, 'photo')}"
        elif view.matches is not None and not view.matches.any():
            text = "No tag in the graph has that in its name"
        else:
            text = f"{view.weighing.value[0]} of {counted(len(concepts.tags), 'tag')}. "
            text += "Right-click a tag or a link to merge or nest."
        self.caption.setText(text)
        view.setAccessibleDescription(text)

    def _pair_text(self, edge: int) -> str:
        assert self.view.concepts is not None
        ends = self.view.concepts.edges.ends[edge]
        return " and ".join(isolated(self.view.names[end]) for end in ends)

    def _show_tag(self, node: int) -> None:
        assert self.view.concepts is not None
        if (tag := int(self.view.concepts.tags[node])) in self.collection.labels.vocabulary:
            self.browsing.show_tag(tag)

    def _show_pair(self, edge: int) -> None:
        concepts, collection = self.view.concepts, self.collection
        assert concepts is not None
        pair, names = concepts.tags[concepts.edges.ends[edge]].tolist(), self._pair_text(edge)
        labels, suggestions = collection.labels, collection.suggestions

        def show(found: tuple[IntArray, int]) -> None:
            photos, both = found
            likely = f", then {len(photos) - both:,} likely" if len(photos) > both else ""
            self.browsing.show_photos(f"{names}: {both:,} with both{likely}", photos)

        if all(tag in labels.vocabulary for tag in pair):
            collection.compute(self.view, lambda _: photos_behind(pair, labels, suggestions), show)

    def _offer_menu(self, place: QPoint) -> None:
        view, concepts = self.view, self.view.concepts
        if concepts is not None and view.edge is not None:
            self.menu.fill_for_link(*concepts.tags[concepts.edges.ends[view.edge]].tolist())
        elif view.tag is not None:
            self.menu.fill_for_node(view.tag, view.linked_tags(), self._proposals)
        self.menu.popup(place)

    def _pin(self, node: int) -> None:
        """Keep a dragged tag's place even if a layout from before the drag is on its way."""
        assert self.view.concepts is not None
        x, y = self.view.concepts.places[node].tolist()
        self._dropped[int(self.view.concepts.tags[node])] = x, y
        save = partial(save_layout, self.collection.workspace, self.view.concepts)
        self.collection.compute(save_layout, lambda _: save(), lambda _: None)

    def _arrange_afresh(self) -> None:
        self._starts_afresh, self._dropped = True, {}
        self.refresh_soon()

    def _export_graphml(self, path: Path) -> None:
        concepts, vocabulary = self.view.concepts, self.collection.labels.vocabulary
        assert concepts is not None
        self.export(path, partial(write_graphml, concepts=concepts, vocabulary=vocabulary))
