"""The frame of every dialog."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLayout, QLineEdit, QWidget

from annotool.gui.widgets.controls import column
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import MARGIN

_LEAST_WIDTH = 440


class Dialog(QDialog):
    """Content above an accepting button and Cancel. `open()` it, and connect `accepted`."""

    def __init__(
        self, parent: QWidget, title: str, content: QLayout, *, accept: str, cancel: bool = True
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.accept_button = self.buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole)
        self.accept_button.setProperty("role", "primary")
        self.accept_button.setDefault(True)
        if cancel:
            self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.setLayout(column(content, self.buttons, margin=MARGIN + 4, gap=MARGIN))
        self.setMinimumWidth(max(_LEAST_WIDTH, self.minimumSizeHint().width()))


class TextDialog(Dialog):
    """Asks for one line of text."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        label: str,
        text: str = "",
        *,
        advice: str = "",
        accept: str,
    ) -> None:
        self.entry = QLineEdit(text)
        form = QFormLayout()
        form.addRow(label, self.entry)
        if advice:
            form.addRow("", Label(advice, "muted", wrap=True))
        super().__init__(parent, title, form, accept=accept)
        self.entry.selectAll()
        self.accept_button.setEnabled(bool(self.text))
        self.entry.textChanged.connect(lambda: self.accept_button.setEnabled(bool(self.text)))

    @property
    def text(self) -> str:
        return self.entry.text().strip()
