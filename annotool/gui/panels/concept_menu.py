"""The menu of a node or a link in the concept graph."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from annotool.catalog.vocabulary import TagId
from annotool.gui.panels.tidy import carry_out
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.text import menu_text
from annotool.workspace.curating.tidying import Relation, Tidying

_WITH_A_NEIGHBOUR = {
    Relation.SAME: "Merge into",
    Relation.INSIDE: "Put inside",
    Relation.EXCLUSIVE: "Make it exclude",
}


class ConceptMenu(QMenu):
    def __init__(self, parent: QWidget, collection: LiveCollection) -> None:
        super().__init__(parent)
        self._panel, self._collection = parent, collection
        self._submenus = {kind: QMenu(title, self) for kind, title in _WITH_A_NEIGHBOUR.items()}

    def fill_for_node(
        self, tag: TagId, linked: Sequence[TagId], proposals: Sequence[Tidying]
    ) -> None:
        """Offer what is proposed for a tag, and each change with each tag that it is linked to."""
        self.clear()
        for change in proposals:
            if tag in change.tags:
                self._offer(self, change)
        self.addSeparator()
        vocabulary = self._collection.labels.vocabulary
        for relation, submenu in self._submenus.items():
            submenu.clear()
            for other in filter(vocabulary.__contains__, linked):
                self._offer(submenu, Tidying(relation, (tag, other)), vocabulary[other].name)
            submenu.setEnabled(not submenu.isEmpty())
            self.addMenu(submenu)

    def fill_for_link(self, first: TagId, second: TagId) -> None:
        self.clear()
        for relation in (Relation.SAME, Relation.INSIDE):
            self._offer(self, Tidying(relation, (first, second)))
            self._offer(self, Tidying(relation, (second, first)))
        self._offer(self, Tidying(Relation.EXCLUSIVE, (first, second)))

    def _offer(self, menu: QMenu, change: Tidying, text: str = "") -> None:
        vocabulary = self._collection.labels.vocabulary
        if change.is_possible(vocabulary):
            act = partial(carry_out, self._panel, self._collection, change)
            menu.addAction(menu_text(text or change.title(vocabulary)), act)
