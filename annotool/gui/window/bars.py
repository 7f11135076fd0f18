"""The menus and the toolbar, made from the table of actions."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolBar, QToolButton, QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import MENUS, Command
from annotool.gui.widgets.actions import Actions
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.text import Label, menu_text, tip_text
from annotool.gui.widgets.theme import GAP
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings

_MOST_TITLE_WIDTH = 380


def fill_menu_bar(bar: QMenuBar, actions: Actions) -> dict[str, QMenu]:
    return {
        title: actions.fill(bar.addMenu(title), (c for c in Command if c.value.menu == title))
        for title in MENUS
    }


class Toolbar(QToolBar):
    def __init__(
        self, collection: LiveCollection, actions: Actions, modes: Iterable[Command]
    ) -> None:
        super().__init__("Toolbar", movable=False, iconSize=QSize(18, 18))
        self.setObjectName("Toolbar")
        self._collection = collection
        self._actions = actions
        self.toggleViewAction().setVisible(False)
        for command in modes:
            self._add_with_text(command)
        self.addSeparator()
        self.addActions([actions[Command.UNDO], actions[Command.REDO]])
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.model = Choice("Model", {kind: kind.caption for kind in ModelKind})
        self.model.set_value(self._settings().kind)
        self.model.setEnabled(not collection.workspace.read_only)
        self.model.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.model.activated.connect(self._choose_model)
        caption = Label("Model", "muted")
        caption.setContentsMargins(0, 0, GAP, 0)
        self.addWidget(caption)
        self.addWidget(self.model)
        self.addAction(actions[Command.ADVANCED])
        self.addSeparator()
        self._add_with_text(Command.INSPECT)
        collection.labels_changed.connect(self._name_steps)
        collection.write_queued.connect(lambda: actions[Command.UNDO].setEnabled(True))
        self._name_steps()

    def _add_with_text(self, command: Command) -> None:
        self.addAction(action := self._actions[command])
        if isinstance(made := self.widgetForAction(action), QToolButton):
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def _settings(self) -> ModelSettings:
        return ModelSettings.load(self._collection.workspace.catalog.settings)

    def _choose_model(self) -> None:
        save = replace(self._settings(), kind=self.model.value).save
        if not self._collection.change_model(save, self._collection.workspace.catalog.settings):
            self.model.set_value(self._settings().kind)

    def _name_steps(self) -> None:
        catalog = self._collection.workspace.catalog
        for command, step in ((Command.UNDO, catalog.undoable), (Command.REDO, catalog.redoable)):
            text = command.value.text + (f": {step.title}" if step else "")
            fitted = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideMiddle, _MOST_TITLE_WIDTH
            )
            self._actions[command].setText(menu_text(fitted))
            self._actions[command].setToolTip(tip_text(text))
            self._actions[command].setEnabled(step is not None)
