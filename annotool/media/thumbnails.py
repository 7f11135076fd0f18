"""The small upright copy of each photo, which the grid shows and every view is computed from."""

import io
import os
import shutil
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from PIL import Image

from annotool.media.decode import open_original
from annotool.media.original import Identity

SHORT_SIDE = 256


def poster_of(frame_count: int) -> int:
    """Return which of a video's frames is its thumbnail. Videos often start on black."""
    return frame_count // 3


class Thumbnails:
    """JPEG files in a folder, by cache key. Any thread or process may use it."""

    def __init__(self, cache: Path) -> None:
        self._folder = cache / "thumbnails"
        self._drafts = self._folder / "drafts"

    def path(self, key: str) -> Path:
        """Return where a photo's thumbnail, or a video's poster frame, is or would be."""
        return self._folder / key[:2] / f"{key}.jpg"

    def keys(self) -> set[str]:
        """Return the keys that have a thumbnail."""
        found: set[str] = set()
        for shard in self._folder.glob("??"):
            with suppress(OSError):
                found.update(name[:-4] for name in os.listdir(shard))  # noqa: PTH208
        return found

    def load(self, key: str) -> Image.Image | None:
        """Return the thumbnail, or None if it is absent or damaged."""
        return self._read(key, key)

    def frames(self, key: str) -> list[Image.Image]:
        """Return the pictures to pool features over: a video's frames, or the one thumbnail.

        The list is empty if any of them is absent or damaged.
        """
        names = takewhile(lambda name: self.path(name).exists(), (f"{key}.{n}" for n in count()))
        pictures = [self._read(name, key) for name in list(names) or [key]]
        whole = [picture for picture in pictures if picture]
        return whole if len(whole) == len(pictures) else []

    def make(self, original: Path) -> tuple[Identity, bool]:
        """Identify a file, decode it unless its thumbnail is there, and tell if it was decoded.

        Raises `Unreadable` for a fault in the file, and `OSError` if the cache cannot be written.
        """
        with open_original(original) as source:
            identity = source.identify()
            if self.path(identity.key).exists() and self.frames(identity.key):
                return identity, False
            frames = [source.picture(SHORT_SIDE, frame) for frame in range(source.frame_count)]
        if len(frames) > 1:
            for number, frame in enumerate(frames):
                self._write(f"{identity.key}.{number}", frame)
        # Last, as the sign that the rest is there.
        self._write(identity.key, frames[poster_of(len(frames))])
        return identity, True

    def clear_drafts(self) -> None:
        """Remove what killed writers left. Call it only while none is running."""
        shutil.rmtree(self._drafts, ignore_errors=True)

    def _read(self, name: str, key: str) -> Image.Image | None:
        try:
            content = self.path(name).read_bytes()
        except OSError:
            return None
        try:
            picture = Image.open(io.BytesIO(content), formats=["JPEG"])
            picture.load()
        except OSError:
            # With the thumbnail gone, the next indexing run makes it again.
            with suppress(OSError):
                self.path(key).unlink()
            return None
        return picture

    def _write(self, name: str, picture: Image.Image) -> None:
        # No fsync as in `annotool.atomic`: it would take longer than the decoding, to protect
        # something that can be made again.
        draft, target = self._drafts / f"{os.getpid()}.jpg", self.path(name)
        for folder in (self._drafts, target.parent):
            folder.mkdir(parents=True, exist_ok=True)
        # Encoders enlarge small photos, and the artefacts with them.
        picture.save(draft, quality=90 if min(picture.size) >= SHORT_SIDE else 98, subsampling=0)
        try:
            draft.replace(target)
        except PermissionError:
            # Windows: a copy of the photo got there first, and someone is reading it.
            if not target.exists():
                raise
