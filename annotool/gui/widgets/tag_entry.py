"""Where tags are typed."""

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.completion import Completion, Offer, as_typed, split_typed
from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.text import isolated, path_text, tip_text
from annotool.gui.widgets.theme import TIGHT, icon
from annotool.workspace.curating.locked_vocabulary import is_locked

_ADVICE = "Commas part several tags, and | makes a hierarchy: Places|Austria|Vienna. Tab completes."
_WINDOW_KEYS = (
    QKeySequence.StandardKey.Undo,
    QKeySequence.StandardKey.Redo,
    QKeySequence.StandardKey.SelectAll,
)


class TagEntry(QLineEdit):
    """Enter takes the marked offer, which is what was typed until Tab or an arrow picks another.

    The offers lie over `panel` and are no window of their own, so they never take a key away.
    """

    entered = Signal(list)
    """Tag paths."""
    stepped = Signal(int)
    """Left or Right, while it is empty."""
    left = Signal()

    def __init__(self, collection: LiveCollection, panel: QWidget) -> None:
        super().__init__(placeholderText="Add a tag (T)")
        self._collection = collection
        self._offers: list[Offer] = []
        self.popup = QListWidget(panel)
        self.popup.setProperty("role", "popup")
        self.popup.setAccessibleName("Matching tags")
        self.popup.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.popup.setFocusProxy(self)
        self.popup.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.popup.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.popup.setIconSize(QSize(16, 16))
        self.popup.hide()
        self.popup.itemClicked.connect(self._enter)
        self.setAccessibleName("Add a tag")
        self.setToolTip(tip_text(_ADVICE))
        self.addAction(icon("tag-plus-outline", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.textChanged.connect(self._offer)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            is_override = event.type() == QEvent.Type.ShortcutOverride
            if is_override and not self.text() and any(map(event.matches, _WINDOW_KEYS)):
                return False
            is_tab = event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Tab
            if is_tab and self._offers:
                self._complete()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, pressed = Qt.Key, event.key()
        is_enter = pressed in ENTER
        if pressed == key.Key_Escape or (is_enter and not self.text().strip()):
            self.clear()
            self.left.emit()
        elif is_enter:
            self._enter()
        elif pressed in (key.Key_Up, key.Key_Down) and self._offers:
            offset = -1 if pressed == key.Key_Up else 1
            self.popup.setCurrentRow((self.popup.currentRow() + offset) % len(self._offers))
        elif pressed in (key.Key_Left, key.Key_Right) and not self.text():
            self.stepped.emit(-1 if pressed == key.Key_Left else 1)
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._offer()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.popup.hide()

    def _index(self) -> Completion:
        collection = self._collection
        return Completion(collection.labels.vocabulary, is_locked(collection.workspace))

    def _offer(self) -> None:
        self._offers = self._index().offers(split_typed(self.text())[-1])
        popup = self.popup
        popup.clear()
        for offer in self._offers:
            text = path_text(offer.path)
            if offer.tag is None:
                QListWidgetItem(icon("plus", "accent"), f"New tag “{text}”", popup)
            else:
                synonym = f" ({isolated(offer.synonym)})" if offer.synonym else ""
                QListWidgetItem(icon("tag-outline", "muted"), text + synonym, popup)
        popup.setCurrentRow(0)
        popup.setVisible(bool(self._offers))
        if self._offers and (panel := popup.parentWidget()) is not None:
            popup.move(self.mapTo(panel, QPoint(0, self.height() + 2)))
            popup.resize(self.width(), popup.sizeHintForRow(0) * popup.count() + 2 * TIGHT)
            popup.raise_()

    def _complete(self) -> None:
        existing = [
            each for each in self._offers[self.popup.currentRow() :] if each.tag is not None
        ]
        if existing:
            earlier = [part.strip() for part in split_typed(self.text())[:-1]]
            self.setText(", ".join([*earlier, as_typed(existing[0].path)]))

    def _enter(self) -> None:
        offers = [self._index().meaning(part) for part in split_typed(self.text())[:-1]]
        offers += self._offers[self.popup.currentRow() :][:1]
        self.clear()
        if paths := [offer.path for offer in offers if offer is not None]:
            self.entered.emit(paths)
