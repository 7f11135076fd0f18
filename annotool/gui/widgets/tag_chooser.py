"""Choosing one tag of the vocabulary."""

from collections.abc import Collection as Container

from PySide6.QtCore import QEvent, QObject, QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QCompleter

from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.completion import Completion
from annotool.gui.widgets.keys import ENTER
from annotool.gui.widgets.text import path_texts

_LEAST_LIST_WIDTH = 340
_LETTERS_IN_SIGHT = 14


class TagChooser(QComboBox):
    """A list of the tags that narrows as the curator types."""

    chosen = Signal(object)
    """A tag's id, or None for the `nothing` entry."""
    missed = Signal(str)
    """Enter was pressed on a text that no tag matches."""
    finished = Signal()
    """The curator has chosen or given up, and has no more use for the keyboard here."""

    def __init__(
        self,
        collection: LiveCollection,
        name: str,
        *,
        nothing: str = "",
        without: Container[TagId] = (),
    ) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._collection = collection
        self._nothing = nothing
        self._without = without
        self._listed: Vocabulary | None = None
        self._tags: list[TagId | None] = []
        self._names = QStringListModel(self)
        self.tag: TagId | None = None
        self.setModel(self._names)
        self.setAccessibleName(name)
        self.setMaxVisibleItems(16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumContentsLength(14)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        completer, entry = self.completer(), self.lineEdit()
        assert completer is not None and entry is not None
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        if (popup := completer.popup()) is not None:
            popup.setProperty("role", "popup")
            for view in (popup, self.view()):
                view.setMinimumWidth(_LEAST_LIST_WIDTH)
                view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
                view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        entry.setPlaceholderText(name)
        entry.editingFinished.connect(self._take_typed)
        self.activated.connect(self._take)
        self.activated.connect(self.finished)
        self.view().installEventFilter(self)
        collection.vocabulary_changed.connect(self._list_if_visible)

    def set_tag(self, tag: TagId | None) -> None:
        self.tag = tag
        self._list_if_visible()

    def showEvent(self, event: QShowEvent) -> None:
        self._list_if_visible()
        super().showEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Typing replaces the name, however the keyboard came here."""
        super().focusInEvent(event)
        entry = self.lineEdit()
        assert entry is not None

        def select_unless_typed_in() -> None:
            if self.hasFocus() and entry.text() == self.itemText(self.currentIndex()):
                entry.selectAll()

        # The click that brings the focus would undo a selection made at once.
        QTimer.singleShot(0, entry, select_unless_typed_in)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A plain box would choose each tag in passing, as it would with Up and Down."""
        event.ignore()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """However the drop-down list closes, the choosing is over."""
        if event.type() == QEvent.Type.Hide:
            self.finished.emit()
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        completer = self.completer()
        offers = None if completer is None else completer.popup()
        assert offers is not None
        is_offering, is_enter = offers.isVisible(), event.key() in ENTER
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.showPopup()
        elif is_enter or event.key() == Qt.Key.Key_Escape:
            if is_enter and is_offering and offers.currentIndex().isValid():
                self.setEditText(offers.currentIndex().data())
            typed = self.currentText().strip()
            offers.hide()
            is_missed = is_enter and not self._take_typed()
            self._list_if_visible()
            self.finished.emit()
            if is_missed and typed:
                self.missed.emit(typed)
            # A dialog takes these keys as its own answer, unless they have just done a job here.
            event.setAccepted(is_offering or is_missed or not self.hasFocus())
        else:
            super().keyPressEvent(event)

    def _list_if_visible(self) -> None:
        if not self.isVisible():
            return
        if (vocabulary := self._collection.labels.vocabulary) is not self._listed:
            texts = path_texts(vocabulary.values())
            tags = [tag for tag in texts if tag not in self._without]
            names = [texts[tag] for tag in tags]
            self._listed, self._tags = vocabulary, [None, *tags] if self._nothing else [*tags]
            self._names.setStringList([self._nothing, *names] if self._nothing else names)
        self.setCurrentIndex(self._tags.index(self.tag) if self.tag in self._tags else -1)
        if not self.hasFocus() and (entry := self.lineEdit()):
            # A path that does not fit is scrolled just far enough to show how its last name begins.
            entry.setCursorPosition(0)
            entry.cursorForward(False, entry.text().rfind("›") + _LETTERS_IN_SIGHT)

    def _take_typed(self) -> bool:
        """Take the tag that is closest to the text, if any is. Otherwise put the old one back."""
        typed = self.currentText()
        if typed == self.itemText(self.currentIndex()):
            return True
        names = [name.casefold() for name in self._names.stringList()]
        offers = Completion(self._collection.labels.vocabulary).offers(typed)
        found = [
            *(row for row, name in enumerate(names) if name == typed.casefold()),
            *(self._tags.index(o.tag) for o in offers if o.tag is not None and o.tag in self._tags),
            *(row for row, name in enumerate(names) if typed and typed.casefold() in name),
        ]
        if found:
            self._take(found[0])
        self._list_if_visible()
        return bool(found)

    def _take(self, row: int) -> None:
        self.tag = self._tags[row]
        self.chosen.emit(self.tag)
