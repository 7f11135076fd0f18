"""Input controls, made in one call."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QLayout, QWidget

from annotool.gui.widgets.controls import column
from annotool.gui.widgets.text import Label

Widget = TypeVar("Widget", bound=QWidget)
Value = TypeVar("Value")

_INDENT = 23


def named(widget: Widget, name: str) -> Widget:
    """Give a control without a label the name that a screen reader says."""
    widget.setAccessibleName(name)
    return widget


def check_box(text: str, checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    return box


class Choice(QComboBox, Generic[Value]):
    """A drop-down list of Python values, each with its caption."""

    def __init__(self, name: str, captions: Mapping[Value, str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.offer(captions)

    def offer(self, captions: Mapping[Value, str]) -> None:
        self._values = list(captions)
        self.clear()
        self.addItems(list(captions.values()))

    @property
    def value(self) -> Value:
        return self._values[self.currentIndex()]

    def set_value(self, value: Value) -> None:
        """Show this value, or the first one if it is not on offer."""
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)


def explained(option: QAbstractButton, advice: str) -> QLayout:
    """Put a sentence below a check box or radio button, in line with its text."""
    option.setAccessibleDescription(advice)
    label = Label(advice, "muted", wrap=True)
    label.setIndent(_INDENT)
    return column(option, label, gap=0)
