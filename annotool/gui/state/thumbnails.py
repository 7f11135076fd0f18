"""The thumbnails of a collection, shared by all widgets."""

from functools import partial
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QObject
from PySide6.QtGui import QPixmap

from annotool.errors import AnnotoolError
from annotool.gui.state.image_cache import ImageCache
from annotool.media.thumbnails import Thumbnails

_SIDES = (64, 128, 192, 512)
"""Past 192 a thumbnail is kept as it is stored: reducing it would take longer than decoding it."""


class ThumbnailCache(ImageCache):
    """Connect `loaded` to the `update` of a widget that paints thumbnails."""

    def __init__(self, parent: QObject, cache: Path) -> None:
        super().__init__(parent, megabytes=128, most_waiting=600, threads=1)
        self._files = Thumbnails(cache)

    def pixmap(self, key: str, side: float) -> QPixmap | None:
        """Return a photo's thumbnail at about this longer side, or None while it is not at hand."""
        kept_side = next((each for each in _SIDES if each >= side), _SIDES[-1])
        return self.get((key, kept_side), partial(self._decode, key, kept_side))

    def _decode(self, key: str, side: int) -> Image.Image:
        picture = self._files.load(key)
        if picture is None:
            raise AnnotoolError("The thumbnail has not been made yet.")
        picture.thumbnail((side, side))
        return picture
