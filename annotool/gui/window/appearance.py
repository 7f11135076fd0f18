"""Light or dark, for those whose system does not say, or who want otherwise for photos."""

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from annotool.gui.state.preferences import recall, remember
from annotool.gui.widgets.theme import DARK, LIGHT, theme

_SETTING = "appearance"
_SYSTEM = "As the system"
_CHOICES = {_SYSTEM: None, "Light": LIGHT, "Dark": DARK}


def apply_appearance() -> None:
    theme().choose(_CHOICES.get(recall(_SETTING, _SYSTEM)))


class AppearanceMenu(QMenu):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("Appearance", parent)
        group, chosen = QActionGroup(self), recall(_SETTING, _SYSTEM)
        for name in _CHOICES:
            action = QAction(name, group, checkable=True, checked=name == chosen)
            action.setData(name)
            self.addAction(action)
        group.triggered.connect(self._choose)

    def _choose(self, action: QAction) -> None:
        remember(_SETTING, action.data())
        apply_appearance()
