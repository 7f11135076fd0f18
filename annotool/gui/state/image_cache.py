"""Pictures that are decoded in the background and kept within a budget."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from typing import TypeAlias

from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from annotool.workspace.jobs import explain_failure

Decode: TypeAlias = Callable[[], Image.Image]

_MILLISECONDS_BETWEEN_LOOKS = 3
_SECONDS_BETWEEN_BATCHES = 0.04
"""While more are on their way. Each batch costs a repaint, which holds up the decoding."""
_MILLISECONDS_BEFORE_RETRYING = 4000


class ImageCache(QObject):
    """Call it from the GUI thread. The newest request is decoded first, and old ones lapse.

    Its threads touch no QObject and end when nothing is waiting, so it needs no closing.
    """

    loaded = Signal()
    """Some pictures have arrived or failed, so ask again."""

    def __init__(self, parent: QObject, *, megabytes: int, most_waiting: int, threads: int) -> None:
        super().__init__(parent)
        self._room = megabytes << 20
        self._most_waiting = most_waiting
        self._pixmaps: OrderedDict[Hashable, QPixmap] = OrderedDict()
        self._failures: dict[Hashable, str] = {}
        self._pending: set[Hashable] = set()
        self._waiting: OrderedDict[Hashable, Decode] = OrderedDict()
        self._arrived: deque[tuple[Hashable, QImage | str]] = deque()
        self._idle_threads = threads
        self._next_batch = 0.0
        self._lock = threading.Lock()
        self._collecting = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._collecting.timeout.connect(self._collect)
        self._retrying = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_RETRYING)
        self._retrying.timeout.connect(self._forget_failures)

    def get(self, key: Hashable, decode: Decode) -> QPixmap | None:
        """Return the picture if it is at hand, or else have it decoded."""
        if key in self._pixmaps:
            self._pixmaps.move_to_end(key)
            return self._pixmaps[key]
        if key not in self._failures:
            self._request(key, decode)
        return None

    def failure(self, key: Hashable) -> str | None:
        """Return why a picture could not be decoded."""
        return self._failures.get(key)

    @property
    def settled(self) -> bool:
        return not self._pending

    def _request(self, key: Hashable, decode: Decode) -> None:
        with self._lock:
            if key in self._waiting:
                self._waiting.move_to_end(key)
            if key in self._pending:
                return
            self._pending.add(key)
            self._waiting[key] = decode
            if len(self._waiting) > self._most_waiting:
                self._pending.remove(self._waiting.popitem(last=False)[0])
            if self._idle_threads:
                self._idle_threads -= 1
                threading.Thread(target=self._work, name="annotool-images", daemon=True).start()
        if not self._collecting.isActive():
            self._collecting.start()
            self._next_batch = time.monotonic() + _SECONDS_BETWEEN_BATCHES

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._idle_threads += 1
                    return
                key, decode = self._waiting.popitem()
            try:
                self._arrived.append((key, _as_qimage(decode())))
            except Exception as error:  # noqa: BLE001  It is shown in the picture's place.
                self._arrived.append((key, explain_failure("Showing the photo", error)))

    def _collect(self) -> None:
        is_all, now = len(self._arrived) == len(self._pending), time.monotonic()
        if not self._arrived or not (is_all or now >= self._next_batch):
            return
        self._next_batch = now + _SECONDS_BETWEEN_BATCHES
        for _ in range(len(self._arrived)):
            key, result = self._arrived.popleft()
            self._pending.remove(key)
            if isinstance(result, str):
                self._failures[key] = result
                self._retrying.start()
            else:
                self._pixmaps[key] = QPixmap.fromImage(result)
                self._room -= result.sizeInBytes()
        while self._room < 0 and len(self._pixmaps) > 1:
            oldest = self._pixmaps.popitem(last=False)[1]
            self._room += oldest.width() * oldest.height() * 4
        if self.settled:
            self._collecting.stop()
        self.loaded.emit()

    def _forget_failures(self) -> None:
        """Indexing may have made the thumbnail since, or the drive may be back."""
        self._failures.clear()
        self.loaded.emit()


def _as_qimage(picture: Image.Image) -> QImage:
    """Convert to the screen's own format here, so that the GUI thread need not."""
    pixels = picture.convert("RGBA").tobytes("raw", "BGRA")
    return QImage(pixels, picture.width, picture.height, QImage.Format.Format_RGB32)
