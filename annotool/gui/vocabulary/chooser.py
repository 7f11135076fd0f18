"""Choosing one tag of the vocabulary."""

from collections.abc import Collection as Container

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QCompleter

from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.gui.collection import Collection
from annotool.gui.look.text import path_text
from annotool.gui.tagging.completion import Completion

_LEAST_LIST_WIDTH = 340


class TagChooser(QComboBox):
    """A list of the tags that narrows as the curator types."""

    chosen = Signal(object)
    """A tag's id, or None for the `nothing` entry."""

    def __init__(
        self,
        collection: Collection,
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
        collection.vocabulary_changed.connect(self._list_if_visible)

    def set_tag(self, tag: TagId | None) -> None:
        self.tag = tag
        self._list_if_visible()

    def showEvent(self, event: QShowEvent) -> None:
        self._list_if_visible()
        super().showEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Up and Down open the list, where a plain box would choose each tag in passing."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.showPopup()
        else:
            super().keyPressEvent(event)

    def _list_if_visible(self) -> None:
        if not self.isVisible():
            return
        if (vocabulary := self._collection.labels.vocabulary) is not self._listed:
            tags = [tag for tag in vocabulary if tag not in self._without]
            names = [path_text(vocabulary.path(tag)) for tag in tags]
            self._listed, self._tags = vocabulary, [None, *tags] if self._nothing else [*tags]
            self._names.setStringList([self._nothing, *names] if self._nothing else names)
        self.setCurrentIndex(self._tags.index(self.tag) if self.tag in self._tags else -1)

    def _take_typed(self) -> None:
        """Take what the tag entry would, or else a part that only one tag has; else put it back."""
        typed = self.currentText()
        if typed == self.itemText(self.currentIndex()):
            return
        names = [name.casefold() for name in self._names.stringList()]
        found = [row for row, name in enumerate(names) if name == typed.casefold()]
        meant = Completion(self._collection.labels.vocabulary).meaning(typed)
        if meant is not None and meant.tag is not None and meant.tag in self._tags:
            found = found or [self._tags.index(meant.tag)]
        found = found or [row for row, name in enumerate(names) if typed.casefold() in name]
        if typed and len(found) == 1:
            self._take(found[0])
        self._list_if_visible()

    def _take(self, row: int) -> None:
        self.tag = self._tags[row]
        self.chosen.emit(self.tag)
