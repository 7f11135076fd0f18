"""Lines to read and copy, however many there are."""

from collections.abc import Iterable, Iterator
from itertools import islice

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

_LINES_AT_ONCE = 500


class Lines(QPlainTextEdit):
    """It fills a slice at a time, so that a long list never holds the event loop."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName(name)
        by_keys = Qt.TextInteractionFlag.TextSelectableByKeyboard
        self.setTextInteractionFlags(self.textInteractionFlags() | by_keys)
        # Else a line that begins with a right-to-left name would run backwards as a whole.
        option = self.document().defaultTextOption()
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        self.document().setDefaultTextOption(option)
        self._rest: Iterator[str] = iter(())
        self._filling = QTimer(self, singleShot=True, interval=0)
        self._filling.timeout.connect(self._add_slice)

    def show_lines(self, lines: Iterable[str]) -> None:
        self._rest = iter(lines)
        self.setPlainText("\n".join(islice(self._rest, _LINES_AT_ONCE)))
        self._filling.start()

    def _add_slice(self) -> None:
        if lines := list(islice(self._rest, _LINES_AT_ONCE)):
            end = QTextCursor(self.document())
            end.movePosition(QTextCursor.MoveOperation.End)
            end.insertText("\n".join(["", *lines]))
            self._filling.start()
