"""The left panel: the tags, and what can be done to them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMenu,
    QStackedWidget,
    QTreeWidgetItem,
    QWidget,
)

from annotool.catalog.vocabulary import Tag, TagId
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.completion import Completion
from annotool.gui.vocabulary.dialogs import MergeDialog, MoveDialog, TagDialog
from annotool.gui.vocabulary.tree import LEFT, TagTree
from annotool.gui.widgets.conflicts_dialog import after_conflicts
from annotool.gui.widgets.controls import button, column, icon_button, row
from annotool.gui.widgets.dialog import TextDialog
from annotool.gui.widgets.empty_state import EmptyState
from annotool.gui.widgets.theme import GAP, TIGHT, icon
from annotool.workspace.curating import organising, tagging

_LEAST_WIDTH = 210


class VocabularyPanel(QWidget):
    """A click or Enter shows a tag's photos; a click on how many are left reviews it."""

    review_requested = Signal(int)
    typed = Signal(list)
    """The paths of new tags."""
    removing = Signal()
    """Tags are about to be merged or deleted."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__()
        self._collection = collection
        self._browsing = browsing
        self.tree = TagTree(collection)
        self.search = QLineEdit(placeholderText="Find a tag", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a tag")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.tree)
        advice = "Pick a theme in the Overview, or press + and type a name."
        self._pages.addWidget(EmptyState("tag-outline", "No tags yet", advice))
        self._review = button("Review this tag", self._ask_for_review, "view-grid-plus-outline")
        new = icon_button("plus", "New tag", self.new_tag)
        more = icon_button("dots-vertical", "Change the tag", lambda: self._pop_up(more, QPoint()))
        top = row(self.search, new, more, margin=GAP, gap=TIGHT)
        self.setLayout(column(top, self._pages, row(self._review, margin=GAP), gap=0))

        self.setFocusProxy(self.tree)
        self.setMinimumWidth(_LEAST_WIDTH)

        self._menu = QMenu(self)
        for text, key, icon_name, handler in (
            ("Show its photos", "", "image-multiple-outline", browsing.show_tag),
            ("Show suggested photos", "", "lightbulb-outline", browsing.show_suggested),
            ("Review", "", "view-grid-plus-outline", self.review_requested.emit),
            ("Rename or edit…", "F2", "pencil-outline", self._edit),
            ("Move into…", "V", "file-tree-outline", lambda _: self._ask_where_to()),
            ("Merge into…", "M", "merge", self._merge),
            ("Delete", "Del", "delete-outline", lambda _: self._delete()),
        ):
            action = QAction(icon(icon_name), text, self, shortcut=QKeySequence(key))
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.triggered.connect(partial(self._with_tag, handler))
            self._menu.addAction(action)
            self.tree.addAction(action)

        self.search.textChanged.connect(self.tree.narrow)
        self.search.returnPressed.connect(self.tree.go_to_match)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(partial(self._pop_up, self.tree.viewport()))
        self.tree.currentItemChanged.connect(lambda: browsing.set_tag(self.tree.tag))
        self.tree.itemClicked.connect(self._open)
        self.tree.itemActivated.connect(self._open)
        self.tree.dropped.connect(self._move)
        browsing.tag_changed.connect(self._follow)
        collection.vocabulary_changed.connect(self._follow)
        self._follow()

    def sizeHint(self) -> QSize:
        return QSize(270, 500)

    def new_tag(self, name: str = "") -> None:
        advice = (
            "Write a tag inside another as Places|Vienna, and several with commas between them."
        )
        dialog = TextDialog(self, "New tag", "Name", name, advice=advice, accept="Add")
        dialog.accepted.connect(lambda: self._add(dialog.text))
        dialog.open()

    def _add(self, text: str) -> None:
        collection = self._collection
        if paths := Completion(collection.labels.vocabulary).paths(text):
            step = partial(tagging.add_tags, collection.workspace, [], paths)
            collection.write(step, then=lambda _: self.typed.emit(paths))

    def _follow(self) -> None:
        self._pages.setCurrentIndex(0 if self._collection.labels.vocabulary else 1)
        self.tree.set_tag(self._browsing.tag)
        self._review.setEnabled(self._browsing.tag is not None)

    def _pop_up(self, widget: QWidget, point: QPoint) -> None:
        self._menu.setEnabled(self.tree.tag is not None)
        self._menu.popup(widget.mapToGlobal(point))

    def _with_tag(self, handler: Callable[[TagId], object]) -> None:
        if (tag := self.tree.tag) is not None:
            handler(tag)

    def _ask_for_review(self) -> None:
        self._with_tag(self.review_requested.emit)

    def _open(self, item: QTreeWidgetItem, column_number: int) -> None:
        keys = Qt.KeyboardModifier
        if QApplication.keyboardModifiers() & (keys.ControlModifier | keys.ShiftModifier):
            return
        is_review = column_number == LEFT
        self._with_tag(self.review_requested.emit if is_review else self._browsing.show_tag)
        if not is_review:
            self.tree.setFocus()  # Leaving a review has given the keyboard to the photos.

    def _edit(self, tag: TagId) -> None:
        dialog = TagDialog(self, self._collection, self._collection.labels.vocabulary[tag])
        dialog.accepted.connect(lambda: self._save(dialog.tag))
        dialog.open()

    def _ask_where_to(self) -> None:
        tags = self.tree.selected_tags
        dialog = MoveDialog(self, self._collection, tags)
        dialog.accepted.connect(lambda: self._move(tags, dialog.into.tag))
        dialog.open()

    def _move(self, tags: list[TagId], parent: TagId | None) -> None:
        vocabulary = self._collection.labels.vocabulary
        self._save(*(replace(vocabulary[tag], parent=parent) for tag in tags))

    def _save(self, *tags: Tag) -> None:
        workspace = self._collection.workspace
        after_conflicts(
            self,
            self._collection,
            partial(organising.conflicts_of_change, workspace, *tags),
            partial(organising.change_tag, workspace, *tags),
        )

    def _merge(self, tag: TagId) -> None:
        def merge() -> None:
            assert dialog.into.tag is not None
            self.removing.emit()
            arguments = self._collection.workspace, tag, dialog.into.tag
            after_conflicts(
                self,
                self._collection,
                partial(organising.conflicts_of_merge, *arguments),
                partial(organising.merge_tags, *arguments),
            )

        dialog = MergeDialog(self, self._collection, self._collection.labels.vocabulary[tag])
        dialog.accepted.connect(merge)
        dialog.open()

    def _delete(self) -> None:
        tags, vocabulary = self.tree.selected_tags, self._collection.labels.vocabulary
        what = organising.named([vocabulary[each] for t in tags for each in vocabulary.subtree(t)])
        self.removing.emit()
        self._collection.write(
            partial(organising.delete_tag, self._collection.workspace, *tags),
            then=lambda _: self._collection.noted.emit(f"Deleted {what}. Undo takes that back."),
        )
