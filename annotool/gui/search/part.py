"""Adding the filter bar to the window."""

from annotool.gui.search.bar import FilterBar
from annotool.gui.state.commands import Command
from annotool.gui.state.window_state import WindowState
from annotool.gui.widgets.frame import Frame


def install(state: WindowState, frame: Frame) -> None:
    on, navigation = frame.actions.on, state.navigation
    bar = FilterBar(state.collection, state.browsing)
    frame.pages.add_bar(bar)
    state.indexing.indexed.connect(bar.follow_encoder)
    bar.review_requested.connect(navigation.review)
    bar.finished.connect(navigation.focus_requested)
    for command, handler in ((Command.FIND, bar.focus_search), (Command.FILTERS, bar.toggle_form)):
        on(command, navigation.back)
        on(command, handler)
    on(Command.SHOW_ALL, bar.clear)
    on(Command.MORE_LIKE, bar.more_like_this)
