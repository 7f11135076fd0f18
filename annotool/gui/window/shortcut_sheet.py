"""All the keys on one sheet."""

from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from annotool.gui.state.commands import MENUS, OTHER_KEYS, Command
from annotool.gui.widgets.actions import key_names
from annotool.gui.widgets.controls import STRETCH, column, row
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import named
from annotool.gui.widgets.text import RIGHT, Label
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
        grids = [QGridLayout() for _ in range(_COLUMNS)]
        for title, keys in sorted(key_groups().items(), key=lambda group: -len(group[1])):
            grid = min(grids, key=QGridLayout.rowCount)
            grid.setVerticalSpacing(TIGHT)
            heading = Label(title, "heading")
            heading.setContentsMargins(0, MARGIN * bool(grid.count()), 0, 0)
            grid.addWidget(heading, grid.rowCount(), 0)
            for text, key in keys:
                line, key_label = grid.rowCount(), Label(key, "muted", wrap=len(key) > 24)
                key_label.setAlignment(RIGHT)
                grid.addWidget(Label(text), line, 0)
                grid.addWidget(key_label, line, 1)
        sheet, scrolling = QWidget(), named(QScrollArea(widgetResizable=True), "Keys")
        sheet.setLayout(row(*(column(grid, STRETCH) for grid in grids), gap=3 * MARGIN))
        scrolling.setWidget(sheet)
        super().__init__(
            parent, "Keyboard shortcuts", column(scrolling), accept="Close", cancel=False
        )
        self.resize(1180, 690)
