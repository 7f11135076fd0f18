"""The photo that the inspecting panels explain."""

from typing import Self

from PySide6.QtCore import QObject, Signal

from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.browsing import Browsing


class Subject(QObject):
    """The current photo or, in a review, the one at its cursor. The selection is left alone."""

    changed = Signal()

    def __init__(self, browsing: Browsing) -> None:
        super().__init__(browsing)
        self._browsing = browsing
        self._reviewed: PhotoId | None = None
        browsing.selection_changed.connect(self.changed)

    @classmethod
    def of(cls, browsing: Browsing) -> Self:
        return browsing.findChild(cls) or cls(browsing)

    @property
    def photo(self) -> PhotoId | None:
        return self._browsing.current if self._reviewed is None else self._reviewed

    def review(self, photo: PhotoId, tag: TagId) -> None:
        self._reviewed = photo
        self._browsing.set_tag(tag)
        self.changed.emit()

    def end_review(self) -> None:
        self._reviewed = None
        self.changed.emit()
