"""Adding the notices of indexing to the window."""

from annotool.gui.indexing.notices import IndexingNotices
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame


def install(state: WindowState, frame: Frame) -> None:
    IndexingNotices(state, frame)
