"""The few settings of the model that a curator may want."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QScrollArea, QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, column, holder, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import Choice, check_box
from annotool.gui.widgets.text import Label, menu_text
from annotool.gui.widgets.theme import MARGIN, TIGHT
from annotool.workspace.learning.model_settings import ModelSettings

_STRENGTHS = {None: "Automatic", 0.0: "Off", 0.1: "Gentle", 0.5: "Medium", 2.0: "Strong"}
_VIEW_COLUMNS = 2


def _explained(advice: str, *controls: QWidget) -> QLayout:
    return column(row(*controls, STRETCH), Label(advice, "muted", wrap=True), gap=TIGHT)


class AdvancedDialog(Dialog):
    """It stays beside the window, and each change takes effect at once."""

    def __init__(self, parent: QWidget, collection: LiveCollection) -> None:
        self._collection = collection
        settings = ModelSettings.load(collection.workspace.catalog.settings)
        self.trust = check_box("Trust my labels fully", settings.trust_labels)
        self.strength = Choice("Graph strength", _STRENGTHS)
        self.strength.set_value(settings.graph_strength)
        self.views: dict[str, QCheckBox] = {}
        self._grid = QGridLayout()
        scrolling = QScrollArea(widgetResizable=True)
        scrolling.setWidget(holder(column(self._grid, STRETCH)))
        content = column(
            Label("Nothing here needs changing: your labels choose the settings.", wrap=True),
            _explained("Off, the model allows for the odd wrong decision.", self.trust),
            _explained(
                "How far a tag spreads among photos that look alike.",
                Label("Graph strength"),
                self.strength,
            ),
            _explained("The model weighs those that are on (α).", Label("Views", "heading")),
            scrolling,
            gap=MARGIN,
        )
        super().__init__(parent, "Advanced", content, accept="Close", cancel=False)
        self.resize(460, 470)
        self.trust.clicked.connect(self._save)
        self.strength.activated.connect(self._save)
        collection.compute(self, lambda _: collection.workspace.views.all_names(), self._list)

    def _save(self) -> None:
        settings = replace(
            ModelSettings.load(self._collection.workspace.catalog.settings),
            trust_labels=self.trust.isChecked(),
            graph_strength=self.strength.value,
        )
        self._collection.change_model(settings.save, self._collection.workspace.catalog.settings)

    def _list(self, names: list[str]) -> None:
        off = self._collection.workspace.views.switched_off()
        for number, name in enumerate(names):
            self.views[name] = box = check_box(menu_text(name), name not in off)
            box.clicked.connect(partial(self._switch, name))
            self._grid.addWidget(box, *divmod(number, _VIEW_COLUMNS))

    def _switch(self, name: str, _checked: bool = False) -> None:
        collection, box = self._collection, self.views[name]
        if not collection.change_model(collection.workspace.views.switch, name, box.isChecked()):
            box.toggle()
