"""The commands as Qt actions."""

from collections.abc import Callable, Iterable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from annotool.gui.state.commands import Command, Entry
from annotool.gui.widgets.theme import icon


class Actions:
    """A QAction for each command. One is disabled until something handles it."""

    def __init__(self, owner: QWidget) -> None:
        self._actions = {command: _action(command.value, owner) for command in Command}
        self._handled: set[Command] = set()
        owner.addActions(list(self._actions.values()))

    def __getitem__(self, command: Command) -> QAction:
        return self._actions[command]

    def on(self, command: Command, handler: Callable[[], object]) -> None:
        self[command].triggered.connect(lambda: handler())
        self[command].setEnabled(True)
        self._handled.add(command)

    def on_switch(self, command: Command, handler: Callable[[bool], object]) -> None:
        """Call the handler whenever a checkable command is switched on or off."""
        self[command].toggled.connect(handler)
        self.on(command, lambda: None)

    def fill(self, menu: QMenu, commands: Iterable[Command]) -> QMenu:
        for command in commands:
            if command.value.starts_group:
                menu.addSeparator()
            menu.addAction(self[command])
        return menu

    def allow_selection(self, allowed: bool) -> None:
        """Enable the commands that act on the selected photos, or leave their keys to a page."""
        for command in self._handled:
            if command.value.on_selection:
                self[command].setEnabled(allowed)


def key_names(command: Command) -> list[str]:
    """Return a command's keys as this system writes them."""
    keys = QKeySequence.listFromString(command.value.keys) if command.value.keys else []
    return [key.toString(QKeySequence.SequenceFormat.NativeText) for key in keys]


def _action(entry: Entry, owner: QWidget) -> QAction:
    action = QAction(entry.text, owner, checkable=entry.checkable, enabled=False)
    if entry.keys:
        action.setShortcuts(QKeySequence.listFromString(entry.keys))
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{entry.text.rstrip('…')} ({key})")
    if entry.icon:
        action.setIcon(icon(entry.icon))
    return action
