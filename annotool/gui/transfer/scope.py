"""Choosing between the whole collection and the selection."""

from PySide6.QtWidgets import QLayout

from annotool.arrays import IntArray
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import STRETCH, row
from annotool.gui.widgets.fields import Choice
from annotool.gui.widgets.text import Label
from annotool.workspace.wording import counted


class Scope(Choice[bool]):
    """The whole collection, or the photos that were selected when it was made."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        self._selected = browsing.targets
        count = int(collection.workspace.in_folder(collection.photos).sum())
        captions = {False: f"The whole collection ({counted(count, 'photo')})"}
        if len(self._selected):
            captions[True] = f"The selection ({counted(len(self._selected), 'photo')})"
        super().__init__("Photos", captions)

    @property
    def photos(self) -> IntArray | None:
        """None stands for all of them."""
        return self._selected if self.value else None

    def labelled(self) -> QLayout:
        return row(Label("Photos"), self, STRETCH)
