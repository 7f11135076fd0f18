"""All the keys on one sheet."""

from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from annotool.gui.state.commands import MENUS, OTHER_KEYS, Command
from annotool.gui.widgets.actions import key_names
from annotool.gui.widgets.controls import STRETCH, column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import named
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import MARGIN, TIGHT

_COLUMNS = 3


def key_groups() -> dict[str, list[tuple[str, str]]]:
    """Return what each key does and its name, by menu."""
    groups = {
        menu.replace("&", ""): [
            (command.value.text.rstrip("…"), " or ".join(key_names(command)))
            for command in Command
            if command.value.menu == menu and command.value.keys
        ]
        for menu in MENUS
    }
    return groups | {place: list(keys) for place, keys in OTHER_KEYS.items()}


class ShortcutSheet(Dialog):
    def __init__(self, parent: QWidget) -> None:
        columns = [column(gap=TIGHT // 2) for _ in range(_COLUMNS)]
        for title, keys in sorted(key_groups().items(), key=lambda group: -len(group[1])):
            shortest = min(columns, key=QVBoxLayout.count)
            shortest.addSpacing(MARGIN * bool(shortest.count()))
            shortest.addWidget(Label(title, "heading"))
            for text, key in keys:
                shortest.addLayout(row(Label(text, wrap=True), Label(key, "muted"), grow=0))
        sheet, scrolling = QWidget(), named(QScrollArea(widgetResizable=True), "Keys")
        sheet.setLayout(sides := row(gap=3 * MARGIN))
        for each in columns:
            sides.addLayout(column(each, STRETCH), 1)
        scrolling.setWidget(sheet)
        super().__init__(
            parent, "Keyboard shortcuts", column(scrolling), accept="Close", cancel=False
        )
        self.resize(1180, 690)
