"""Adding the tagging panel and its keys to the window."""

from functools import partial

from PySide6.QtCore import Qt

from annotool.gui.state.commands import Command
from annotool.gui.state.preferences import recall, remember
from annotool.gui.state.window_state import WindowState
from annotool.gui.tagging.panel import TaggingPanel
from annotool.gui.tagging.queue import InformativeQueue
from annotool.gui.tagging.tagger import Tagger
from annotool.gui.widgets.actions import Actions
from annotool.gui.widgets.frame import Frame
from annotool.terms import Verdict


def install(state: WindowState, frame: Frame) -> None:
    actions, navigation = frame.actions, state.navigation
    tagger = Tagger(state.collection, state.browsing)
    panel = TaggingPanel(state.collection, state.browsing, tagger)
    queue = InformativeQueue(state.collection, state.browsing, tagger)
    dock = frame.docks.add_side(
        "Tagging", panel, Qt.DockWidgetArea.RightDockWidgetArea, with_photos=True
    )
    frame.pages.addActions(panel.pins.keys)

    def type_tag() -> None:
        dock.show()
        panel.entry.setFocus()

    def follow_page() -> None:
        if navigation.on_photos != tagger.list_model.is_followed:
            tagger.list_model.follow(navigation.on_photos)
            for key in panel.pins.keys:
                key.setEnabled(navigation.on_photos)

    navigation.page_changed.connect(follow_page)
    navigation.closing.connect(lambda: remember("auto_advance", tagger.auto_advance))
    panel.entry.left.connect(navigation.focus_requested)
    panel.entry.entered.connect(
        lambda paths: tagger.add(paths, then=lambda _: navigation.tags_typed.emit(paths))
    )
    queue.started.connect(lambda: navigation.go(Command.LOUPE))
    actions.on(Command.TYPE_TAG, type_tag)
    actions.on(Command.PIN, panel.toggle_pin)
    actions.on(Command.QUEUE, queue.start)
    actions.on(Command.SKIP, queue.skip)
    _connect_tagger(actions, tagger)


def _connect_tagger(actions: Actions, tagger: Tagger) -> None:
    for verdict, stay, go_on in (
        (Verdict.YES, Command.ACCEPT, Command.ACCEPT_AND_NEXT),
        (Verdict.NO, Command.REJECT, Command.REJECT_AND_NEXT),
        (Verdict.UNKNOWN, Command.CLEAR, Command.CLEAR_AND_NEXT),
    ):
        actions.on(stay, partial(tagger.decide_at_cursor, verdict))
        actions.on(go_on, partial(tagger.decide_at_cursor, verdict, advance=True))
    actions.on(Command.ACCEPT_ALL, tagger.accept_all)
    actions.on(Command.NEXT_TAG, partial(tagger.list_model.step, 1))
    actions.on(Command.PREVIOUS_TAG, partial(tagger.list_model.step, -1))
    actions.on(Command.DONE, tagger.toggle_done)
    actions.on(Command.DONE_AND_NEXT, partial(tagger.set_done, True, advance=True))
    actions.on(Command.COPY_TAGS, tagger.copy)
    actions.on(Command.PASTE_TAGS, tagger.paste)
    actions.on(Command.UNDO, tagger.undo)
    actions.on(Command.REDO, tagger.redo)
    actions.on_switch(Command.AUTO_ADVANCE, partial(setattr, tagger, "auto_advance"))
    actions[Command.AUTO_ADVANCE].setChecked(recall("auto_advance", False))
