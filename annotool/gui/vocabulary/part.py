"""Adding the tree of tags to the window."""

from PySide6.QtCore import Qt

from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.vocabulary.panel import VocabularyPanel
from annotool.gui.widgets.frame import Frame


def install(state: WindowState, frame: Frame) -> None:
    navigation = state.navigation
    panel = VocabularyPanel(state.collection, state.browsing)
    frame.docks.add_side("Tags", panel, Qt.DockWidgetArea.LeftDockWidgetArea)
    panel.typed.connect(navigation.tags_typed)
    panel.removing.connect(navigation.removing_tags)
    panel.review_requested.connect(lambda tag: navigation.review(tag))
    navigation.new_tag_requested.connect(panel.new_tag)
    frame.actions.on(Command.NEW_TAG, panel.new_tag)
