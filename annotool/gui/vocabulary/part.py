"""Adding the tree of tags to the window."""

from PySide6.QtCore import Qt

from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.vocabulary.panel import VocabularyPanel
from annotool.gui.widgets.frame import Frame
from annotool.workspace.curating.locked_vocabulary import is_locked, set_locked


def install(state: WindowState, frame: Frame) -> None:
    navigation = state.navigation
    panel = VocabularyPanel(state.collection, state.browsing)
    frame.docks.add_side("Tags", panel, Qt.DockWidgetArea.LeftDockWidgetArea)
    panel.typed.connect(navigation.tags_typed)
    panel.removing.connect(navigation.removing_tags)
    panel.review_requested.connect(lambda tag: navigation.review(tag))
    navigation.new_tag_requested.connect(panel.new_tag)
    frame.actions.on(Command.NEW_TAG, panel.new_tag)
    workspace = state.collection.workspace
    frame.actions[Command.LOCK].setChecked(is_locked(workspace))
    if not workspace.read_only:
        write = state.collection.write
        frame.actions.on_switch(Command.LOCK, lambda on: write(set_locked, workspace, on))
