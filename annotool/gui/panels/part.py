"""Adding the inspecting panels to the window."""

from PySide6.QtCore import Qt

from annotool.gui.panels.inspector import Inspector
from annotool.gui.panels.loader import PanelLoader
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.controls import icon_button
from annotool.gui.widgets.frame import Frame

_WHY = "why.WhyPanel"
PANELS = {
    "weights.WeightsPanel": "Feature weights",
    "concepts.ConceptsPanel": "Concept graph",
    "tidy.TidyPanel": "Tidy",
    _WHY: "Why",
    "photo_graph.PhotoGraphPanel": "Photo graph",
    "photo_map.MapPanel": "Map",
    "progress.ProgressPanel": "Progress",
    "history.HistoryPanel": "History",
    "comparison.ComparisonPanel": "Compare",
}
"""Each panel's module in this package and its class, with the title of its tab."""


def install(state: WindowState, frame: Frame) -> None:
    collection, browsing, navigation = state.collection, state.browsing, state.navigation
    panels = {title: PanelLoader(source, collection, browsing) for source, title in PANELS.items()}
    inspector = Inspector(collection, browsing, navigation, panels)
    inspector.setParent(frame.pages)
    inspector.hide()
    frame.pages.add(Command.INSPECT, lambda: inspector)
    for loader in panels.values():
        loader.built.connect(
            lambda panel: panel.review_requested.connect(lambda: navigation.review(browsing.tag))
        )
    # While tagging and reviewing, Why lies under the photos, so that the work can go on.
    why = PanelLoader(_WHY, collection, browsing)
    drawer = frame.docks.add_side("Why", why, Qt.DockWidgetArea.BottomDockWidgetArea)
    drawer.hide()
    why.built.connect(
        lambda panel: panel.tools.addWidget(icon_button("close", "Close (W)", drawer.hide))
    )

    def explain() -> None:
        """Show why the marked row is suggested or, if that is on show already, hide it."""
        if navigation.page is Command.INSPECT:
            inspector.tabs.setCurrentWidget(panels[PANELS[_WHY]])
            return
        marked = browsing.marked_tag if navigation.on_photos else None
        drawer.setVisible(drawer.isHidden() or marked not in (None, browsing.tag))
        if marked is not None:
            browsing.set_tag(marked)

    def inspect() -> None:
        if navigation.page is Command.INSPECT:
            navigation.back()
        else:
            drawer.hide()
            navigation.go(Command.INSPECT)

    def leave_the_overview_clear() -> None:
        if navigation.page is Command.OVERVIEW:
            drawer.hide()

    navigation.page_changed.connect(leave_the_overview_clear)
    frame.actions.on(Command.WHY, explain)
    frame.actions.on(Command.INSPECT, inspect)
