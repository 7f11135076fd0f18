"""The vocabulary as a tree with counts."""

from collections import Counter
from functools import partial

import numpy as np
from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QDrag, QDropEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from annotool.catalog.labels import as_ids
from annotool.catalog.rules import with_ancestors
from annotool.catalog.vocabulary import NameIndex, Tag, TagId
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.text import RIGHT, Label, isolated, paint_text, path_text, tip_text
from annotool.gui.widgets.theme import MARGIN, TIGHT, icon, theme
from annotool.terms import name_key
from annotool.workspace.curating.finishing import StatusCache, TagStage, TagStatus
from annotool.workspace.curating.organising import named

NAME, PHOTOS, LEFT = range(3)
_TAG = Qt.ItemDataRole.UserRole
_MILLISECONDS_BEFORE_COUNTING = 200
_MOST_LISTED = 2_000
_MOST_OF_A_KIND = 200
_LEFT_ADVICE = "How many undecided photos have the tag, nine times in ten. Click to review them."


class TagTree(QTreeWidget):
    """Items change only with the vocabulary. Counts are painted, so a decision touches no item.

    Of a thesaurus it lists the terms in use, and those that are opened or searched for.
    """

    dropped = Signal(list, object)
    """Tags, and the tag or None that they were dragged into."""

    def __init__(self, collection: LiveCollection) -> None:
        super().__init__()
        self.collection = collection
        self.items_by_tag: dict[TagId, QTreeWidgetItem] = {}
        self.statuses: dict[TagId, TagStatus] = {}
        """Of the tags in sight."""
        self._cache = StatusCache(collection.workspace)
        self._narrowed_to = ""
        self._shown: dict[TagId, tuple[Tag, bool]] = {}
        self._opened: set[TagId] = set()
        self.setAccessibleName("Tags")
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setHeaderLabels(["Tag", "Found", "Left"])
        self.headerItem().setToolTip(LEFT, tip_text(_LEFT_ADVICE))
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for column, widest in ((PHOTOS, "Found"), (LEFT, "9999–9999")):
            self.headerItem().setTextAlignment(column, RIGHT)
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(widest) + 3 * TIGHT)
            self.setItemDelegateForColumn(column, _CountPainter(self))

        self._counting = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_COUNTING)
        self._counting.timeout.connect(self._count)
        scrolled = self.verticalScrollBar().valueChanged
        for signal in (collection.suggestions_changed, self.expanded, self.collapsed, scrolled):
            signal.connect(self._count_soon)
        self.itemExpanded.connect(self._list_children)
        collection.vocabulary_changed.connect(self._rebuild)
        collection.labels_changed.connect(self._take_labels)
        self._rebuild()

    @property
    def tag(self) -> TagId | None:
        """The tag with the cursor."""
        return _tag_of(self.currentItem())

    @property
    def selected_tags(self) -> list[TagId]:
        """In tree order, and without those inside another, which go wherever that one goes."""
        vocabulary = self.collection.labels.vocabulary
        tags = {_tag_of(item) for item in self.selectedItems() if not item.isHidden()} or {self.tag}
        listed = (tag for tag in self.items_by_tag if tag in tags and tag in vocabulary)
        return [tag for tag in listed if tags.isdisjoint(vocabulary.lineage(tag)[:-1])]

    def set_tag(self, tag: TagId | None) -> None:
        if tag not in self.items_by_tag and tag in self.collection.labels.vocabulary:
            self._rebuild(tag)
        if tag != self.tag and tag in self.items_by_tag:
            flag = QItemSelectionModel.SelectionFlag
            self.setCurrentItem(self.items_by_tag[tag], NAME, flag.ClearAndSelect | flag.Rows)

    def narrow(self, text: str) -> None:
        """Show only the tags with this in a name or synonym, and those above and below."""
        self._narrowed_to = name_key(text)
        if self._is_partial:
            self._rebuild()
        self._hide_the_rest()

    def _hide_the_rest(self) -> None:
        vocabulary = self.collection.labels.vocabulary
        matches = set(self._matches() if self._narrowed_to else self.items_by_tag)
        listed = matches & self.items_by_tag.keys()
        above = {part for tag in listed for part in vocabulary.lineage(tag)}
        for tag, item in self.items_by_tag.items():
            item.setHidden(tag not in above and matches.isdisjoint(vocabulary.lineage(tag)))
            if self._narrowed_to and item.childCount():
                item.setExpanded(True)
        self._count_soon()

    def go_to_match(self) -> None:
        """Take the keyboard, with the cursor on the first tag that was searched for."""
        self.set_tag(next(iter(self._matches()), None))
        self.setFocus()

    def startDrag(self, actions: Qt.DropAction) -> None:
        """Carry a small label beside the pointer. Copies of the rows would hide the target."""
        label = Label(named([self.collection.labels.vocabulary[tag] for tag in self.selected_tags]))
        label.setContentsMargins(MARGIN, TIGHT, MARGIN, TIGHT)
        label.resize(label.sizeHint().boundedTo(self.size()))
        drag = QDrag(self)
        drag.setMimeData(self.mimeData(self.selectedItems()))
        drag.setPixmap(label.grab())
        drag.setHotSpot(QPoint(-2 * MARGIN, -MARGIN))
        drag.exec(Qt.DropAction.MoveAction)

    def dropEvent(self, event: QDropEvent) -> None:
        """Ask for the move. The tree itself changes only once the catalog has."""
        target = self.itemAt(event.position().toPoint())
        if target is not None and self.dropIndicatorPosition() != self.DropIndicatorPosition.OnItem:
            target = target.parent()
        event.setDropAction(Qt.DropAction.IgnoreAction)
        self.stopAutoScroll()
        self.setState(QAbstractItemView.State.NoState)
        tags, parent = self.selected_tags, _tag_of(target)
        if tags and parent not in tags:
            QTimer.singleShot(0, self, lambda: self.dropped.emit(tags, parent))

    def initViewItemOption(self, option: QStyleOptionViewItem) -> None:
        """Put a tag's mark after its name, where it cannot pass for an indent."""
        super().initViewItemOption(option)
        option.decorationPosition = QStyleOptionViewItem.Position.Right

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._count_soon()

    @property
    def _is_partial(self) -> bool:
        return len(self.collection.labels.vocabulary) > _MOST_LISTED

    def _matches(self) -> list[TagId]:
        """In tree order; in a thesaurus, the shortest names first."""
        vocabulary, text = self.collection.labels.vocabulary, self._narrowed_to
        tables = vocabulary.index.names, vocabulary.index.synonyms
        keys = sorted((key for table in tables for key in table if text in key), key=len)
        keys = keys[:_MOST_OF_A_KIND] if self._is_partial else keys
        found = dict.fromkeys(t.id for key in keys for table in tables for t in table.get(key, ()))
        return list(found) if self._is_partial else [tag for tag in vocabulary if tag in found]

    def _listed(self, current: TagId | None) -> list[TagId]:
        labels = self.collection.labels
        vocabulary = labels.vocabulary
        if not self._is_partial:
            return list(vocabulary)
        tags = np.flatnonzero(labels.yes_counts).tolist()
        tags += self._matches() if self._narrowed_to else []
        for parent in (None, *self._opened):
            tags += vocabulary.children(parent)[:_MOST_OF_A_KIND]
        wanted = as_ids([tag for tag in (*tags, current) if tag is not None and tag in vocabulary])
        ids = vocabulary.ids
        return list(ids[np.isin(ids, with_ancestors(wanted, vocabulary)[0])].tolist())

    def _list_children(self, item: QTreeWidgetItem) -> None:
        if self._is_partial and (tag := _tag_of(item)) is not None and tag not in self._opened:
            self._opened.add(tag)
            QTimer.singleShot(0, self, self._rebuild)

    def _rebuild(self, current: TagId | None = None) -> None:
        vocabulary = self.collection.labels.vocabulary
        current = self.tag if current is None else current
        closed = {tag for tag in self._parents() if not self.items_by_tag[tag].isExpanded()}
        scrolled_to = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.selectionModel().clear()
        self._renew_items(self._listed(current))
        self.setRootIsDecorated(bool((vocabulary.parents >= 0).any()))
        part = f"{len(self.items_by_tag):,} of {len(vocabulary):,}"
        self.headerItem().setText(NAME, part if self._is_partial else "Tag")
        for parent in self._parents() - closed:
            self.items_by_tag[parent].setExpanded(True)
        if self._narrowed_to:
            self._hide_the_rest()
        self.set_tag(current)
        self.blockSignals(False)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled_to)
        if self._is_partial:  # So that the first key typed does not wait for it.
            self.collection.compute(NameIndex, lambda _: vocabulary.index, lambda _: None)
        self._count_soon()

    def _parents(self) -> set[TagId]:
        """The tags that have items inside them."""
        return {tag.parent for tag, _ in self._shown.values() if tag.parent is not None}

    def _renew_items(self, tags: list[TagId]) -> None:
        """List these tags, in tree order. An item stays if its whole lineage is as it was."""
        vocabulary, root = self.collection.labels.vocabulary, self.invisibleRootItem()
        shown = {tag: (vocabulary[tag], bool(vocabulary.children(tag))) for tag in tags}
        items: dict[TagId | None, QTreeWidgetItem] = {None: root}
        for tag, item in self.items_by_tag.items():
            if (above := items.get(self._shown[tag][0].parent)) is not None:
                if shown.get(tag) == self._shown[tag]:
                    items[tag] = item
                else:
                    above.removeChild(item)
        places = Counter[TagId | None]()
        for tag, (own, has_children) in shown.items():
            if tag not in items:
                item = items[tag] = _item(own, path_text(vocabulary.path(tag)))
                if has_children:
                    item.setChildIndicatorPolicy(item.ChildIndicatorPolicy.ShowIndicator)
                items[own.parent].insertChild(places[own.parent], item)
            places[own.parent] += 1
        self.items_by_tag, self._shown = {tag: items[tag] for tag in tags}, shown

    def _take_labels(self) -> None:
        if self._is_partial:
            used = np.flatnonzero(self.collection.labels.yes_counts).tolist()
            if not self.items_by_tag.keys() >= set(used):
                self._rebuild()
        self._count_soon()

    def _count_soon(self) -> None:
        self._counting.start()

    def _count(self) -> None:
        tags, item = [], self.itemAt(0, 0)
        while item is not None and self.visualItemRect(item).top() < self.viewport().height():
            tags.append(item.data(NAME, _TAG))
            item = self.itemBelow(item)
        work = partial(self._cache.get, self.collection.suggestions, tags)
        self.collection.compute(self, work, self._take_counts)

    def _take_counts(self, statuses: list[TagStatus]) -> None:
        self.statuses = {status.tag: status for status in statuses}
        self.viewport().update()


class _CountPainter(QStyledItemDelegate):
    def __init__(self, tree: TagTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        tag, colours = index.sibling(index.row(), NAME).data(_TAG), theme().colours
        area = QRect(option.rect).adjusted(0, 0, -TIGHT - 2, 0)
        if index.column() == PHOTOS:
            count = self._tree.collection.labels.yes_counts[tag]
            # Guesses are not found yet, so they are counted apart.
            guessed = status.progress.guessed if (status := self._tree.statuses.get(tag)) else 0
            text = f"{max(count - guessed, 0):,}" + "+" * bool(guessed)
            paint_text(painter, area, text, colours.muted, RIGHT)
        elif (status := self._tree.statuses.get(tag)) is not None:
            inks = {TagStage.FINISHED: colours.yes, TagStage.READY: colours.muted}
            paint_text(
                painter, area, left_cell(status), inks.get(status.stage, colours.accent), RIGHT
            )


def left_cell(status: TagStatus) -> str:
    if status.stage is TagStage.FINISHED:
        return "finished"
    if not status.knows_left:
        return ""
    low, high = status.progress.left_range
    if high >= 10_000:
        return f"{low // 1000}k–{-(-high // 1000)}k"
    return f"{low}" if low == high else f"{low}–{high}"


def _tag_of(item: QTreeWidgetItem | None) -> TagId | None:
    return None if item is None else int(item.data(NAME, _TAG))


def _item(tag: Tag, path: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem([isolated(tag.name)])
    item.setData(NAME, _TAG, tag.id)
    marks = [
        mark
        for is_set, *mark in (
            (tag.private, "lock-outline", "Private"),
            (not tag.suggested, "lightbulb-off-outline", "Never suggested"),
            (not tag.by_name, "format-clear", "Found by examples only"),
            (tag.taught, "school-outline", "Taught in another collection"),
            (tag.exclusive, "radiobox-marked", "The tags inside exclude each other"),
        )
        if is_set
    ]
    if marks:
        item.setIcon(NAME, icon(marks[0][0], "muted"))
    also = f"Also: {', '.join(tag.synonyms)}" if tag.synonyms else ""
    lines = [path, also, tag.note, tag.description, tag.identifier, *(words for _, words in marks)]
    item.setToolTip(NAME, tip_text("\n".join(filter(None, lines))))
    return item
