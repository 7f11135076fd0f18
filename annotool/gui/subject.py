"""The photo and the tag that the inspecting panels explain."""

from typing import Self

from PySide6.QtCore import QObject, Signal

from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.browsing import Browsing


class Subject(QObject):
    """The current photo and tag or, in a review, those at its cursor."""

    changed = Signal()

    def __init__(self, browsing: Browsing) -> None:
        super().__init__(browsing)
        self._browsing = browsing
        self._photo: PhotoId | None = None
        self._tag: TagId | None = None
        browsing.selection_changed.connect(self.changed)
        browsing.tag_changed.connect(self.follow_tag)

    @classmethod
    def of(cls, browsing: Browsing) -> Self:
        return browsing.findChild(cls) or cls(browsing)

    @property
    def photo(self) -> PhotoId | None:
        return self._browsing.current if self._photo is None else self._photo

    @property
    def tag(self) -> TagId | None:
        return self._browsing.tag if self._tag is None else self._tag

    def follow_tag(self) -> None:
        self.point_at(self._photo, None)

    def point_at(self, photo: PhotoId | None, tag: TagId | None) -> None:
        """Leave the selection alone. None goes back to the current photo, or tag."""
        self._photo, self._tag = photo, tag
        self.changed.emit()
