"""Adding the inspecting panels to the window."""

from annotool.gui.panels.docks import PanelDock
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame

_WHY = "why.WhyPanel"
PANELS = {
    "weights.WeightsPanel": "Feature weights",
    "concepts.ConceptsPanel": "Concept graph",
    _WHY: "Why",
    "photo_graph.PhotoGraphPanel": "Photo graph",
    "photo_map.MapPanel": "Map",
    "progress.ProgressPanel": "Progress",
    "history.HistoryPanel": "History",
    "comparison.ComparisonPanel": "Compare",
}
"""Each panel's module in this package and its class, with the title of its tab."""

_LEAST_PAGE_HEIGHT = 600
"""Three rows of a review page. With less, the panels make room."""


def install(state: WindowState, frame: Frame) -> None:
    browsing, navigation = state.browsing, state.navigation
    docks = {
        source: PanelDock(title, source, state.collection, browsing)
        for source, title in PANELS.items()
    }
    frame.docks.add_lower(list(docks.values()))
    for dock in docks.values():
        dock.review_requested.connect(lambda: navigation.review(browsing.tag))

    def explain() -> None:
        """Show why the marked row is suggested or, if that is on show already, hide the panels."""
        marked = browsing.marked_tag if navigation.on_photos else None
        is_other = marked not in (None, browsing.tag)
        if marked is not None:
            browsing.set_tag(marked)
        if not is_other or docks[_WHY].visibleRegion().isEmpty():
            frame.docks.toggle(docks[_WHY])

    def make_room() -> None:
        if navigation.on_photos:
            frame.docks.come_back()
        elif frame.pages.height() < _LEAST_PAGE_HEIGHT:
            frame.docks.step_aside()

    navigation.page_changed.connect(make_room)
    frame.actions.on(Command.WHY, explain)
    frame.actions.on(Command.INSPECT, frame.docks.show_lower)
