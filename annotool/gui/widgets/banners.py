"""Messages that wait for the curator without stopping them."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QFrame, QWidget
from shiboken6 import isValid

from annotool.gui.widgets.controls import button, column, icon_button, row
from annotool.gui.widgets.empty_state import Symbol
from annotool.gui.widgets.report_dialog import ReportDialog
from annotool.gui.widgets.text import Label
from annotool.gui.widgets.theme import GAP, MARGIN, TIGHT

WARNING = "alert-outline"

_MOST_MESSAGES = 3
_MOST_CHARACTERS = 300


class Banner(QFrame):
    dismissed = Signal()
    left = Signal()
    """It is about to go while it has the keyboard."""

    def __init__(self, icon_name: str, text: str, *controls: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.message = Label(text, wrap=True)
        self.controls = controls
        self.setAccessibleName(text)
        symbol = Symbol(icon_name, 18, "warning" if icon_name == WARNING else "accent")
        line = row(
            symbol, self.message, *controls, icon_button("close", "Dismiss", self.dismiss), grow=1
        )
        line.setContentsMargins(MARGIN, TIGHT + 2, GAP, TIGHT + 2)
        self.setLayout(line)

    def dismiss(self) -> None:
        self.dismissed.emit()
        self.withdraw()

    def withdraw(self) -> None:
        if (focused := QApplication.focusWidget()) is not None and self.isAncestorOf(focused):
            self.left.emit()
        self.hide()
        self.deleteLater()


class Banners(QWidget):
    """They lie below the photos, so that one that appears moves nothing under the mouse."""

    left = Signal()
    """The keyboard should go back to the photos."""
    warned = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._added: list[Banner] = []
        self._column = column(gap=0)
        self.setLayout(self._column)

    @property
    def all(self) -> list[Banner]:
        """Oldest first."""
        return [banner for banner in self._added if isValid(banner) and not banner.isHidden()]

    def withdraw(self, kind: type[Banner]) -> None:
        for banner in self.all:
            if isinstance(banner, kind):
                banner.withdraw()

    def add(self, banner: Banner) -> None:
        """A banner of a subclass takes the place of any earlier one of that class."""
        if type(banner) is not Banner:
            self.withdraw(type(banner))
        self._added = [*self.all, banner]
        # On top, because the stack grows upwards and the earlier ones must stay where they are.
        self._column.insertWidget(0, banner)
        banner.left.connect(self.left)
        banner.show()

    def warn(self, text: str) -> None:
        self._say(WARNING, text)
        self.warned.emit()

    def inform(self, text: str) -> None:
        self._say("information-outline", text)

    def _say(self, icon_name: str, text: str) -> None:
        """Show the first line, or a list's heading and first item. The rest is behind a button."""
        lines = [line.strip() for line in text.split("\n", 2)]
        first = " ".join(lines[: 2 if lines[0].endswith(":") else 1])[:_MOST_CHARACTERS]
        plain = [banner for banner in self.all if type(banner) is Banner]
        for number, banner in enumerate(reversed(plain), start=1):
            if number >= _MOST_MESSAGES or banner.message.text() == first:
                banner.withdraw()
        details = button(
            "Details…", lambda: ReportDialog(self, "Details", "", text.splitlines()).show()
        )
        self.add(Banner(icon_name, first, *[details] * (first.split() != text.split())))
