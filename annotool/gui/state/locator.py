"""Finding where tags are seen in photos, in the background."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QObject, Signal

from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.state.collection import LiveCollection
from annotool.progress import Report
from annotool.terms import Box

NO_REGIONS = "Seeing inside photos needs the best image model: Model › Image models."


class Locator(QObject):
    """One for each widget that shows places. What it has found stays until it is asked anew."""

    found = Signal()

    def __init__(self, collection: LiveCollection, parent: QObject) -> None:
        super().__init__(parent)
        self._collection = collection
        self._asked: object = None
        self._changes = 0
        collection.labels_changed.connect(self._count_change)
        collection.suggestions_changed.connect(self._count_change)
        self.boxes: dict[tuple[PhotoId, TagId], Box | None] = {}
        """None where the photo has no regions, or the tag nothing to go by."""

    def locate(self, pairs: Iterable[tuple[PhotoId, TagId]], *, steady: bool = False) -> None:
        """Look for these pairs, unless that has been done. Newer results count unless `steady`."""
        collection = self._collection
        workspace, suggestions, wanted = collection.workspace, collection.suggestions, list(pairs)
        question = wanted, None if steady else self._changes
        if question == self._asked:
            return
        self._asked = question

        def find(_: Report) -> dict[tuple[PhotoId, TagId], Box | None]:
            from annotool.workspace.curating.locating import where

            boxes: dict[tuple[PhotoId, TagId], Box | None] = {}
            for tag in {tag for _, tag in wanted if tag in workspace.labels.vocabulary}:
                pairs = [pair for pair in wanted if pair[1] == tag]
                places = where(workspace, suggestions, tag, np.array(pairs)[:, 0])
                boxes.update(zip(pairs, places, strict=True))
            return boxes

        collection.compute(self, find, self._take)

    def _count_change(self) -> None:
        self._changes += 1

    def _take(self, boxes: dict[tuple[PhotoId, TagId], Box | None]) -> None:
        self.boxes = boxes
        self.found.emit()
