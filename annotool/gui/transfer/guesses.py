"""The collection's choice to keep unchecked bulk accepts out of exports and keywords."""

from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.widgets.actions import Actions

_SETTING = "leave_guesses_out"


def leaves_guesses_out(collection: LiveCollection) -> bool:
    return bool(collection.workspace.catalog.settings.get(_SETTING, False))


def connect_switch(collection: LiveCollection, actions: Actions) -> None:
    settings = collection.workspace.catalog.settings
    actions[Command.NO_GUESSES].setChecked(leaves_guesses_out(collection))
    actions.on_switch(Command.NO_GUESSES, lambda on: collection.write(settings.set, _SETTING, on))
