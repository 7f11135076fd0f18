"""Camera RAW files: the embedded preview where it is large enough, else the sensor's data."""

import io
import mmap
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import exiv2
import rawpy
from PIL import Image

from annotool.media.capture import Capture, capture, degrees
from annotool.media.fingerprint import digest
from annotool.media.formats import TRUNCATED, Unreadable
from annotool.media.original import Identity
from annotool.media.pixels import check_size, finish, reduced_size, turned_size
from annotool.media.still import Still

_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}
_AMPLE_PREVIEW_SIDE = 1000


class Raw:
    """A RAW file, open until `close`."""

    frame_count = 1

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._file = file
        try:
            try:
                self._raw = rawpy.imread(str(path))
            except UnicodeEncodeError:
                # Only here, since from a file object LibRaw reads all of it.
                self._raw = rawpy.imread(file)
        except rawpy.LibRawError as error:
            raise _explained(error) from error
        sizes = self._raw.sizes
        self._size = (sizes.width, sizes.height)
        check_size(self._size)
        self._orientation = _ORIENTATION_OF_FLIP.get(sizes.flip, 1)
        self._preview: Still | None = None
        with suppress(rawpy.LibRawError, Unreadable, OSError):
            preview = self._raw.extract_thumb().data
            if isinstance(preview, bytes):
                self._preview = Still(io.BytesIO(preview))

    def close(self) -> None:
        self._raw.close()

    def identify(self) -> Identity:
        # Unpacking the sensor's data would take ten times as long as all the rest.
        if self._preview:
            data = self._preview.identify().fingerprint.encode()
        else:
            try:
                data = self._raw.raw_image.tobytes()
            except rawpy.LibRawError as error:
                raise _explained(error) from error
        size = turned_size(self._size, self._orientation)
        return Identity(digest([b"RAW", data]), self._orientation, size, self._capture())

    def picture(self, side: int, frame: int = 0) -> Image.Image:
        preview = self._preview
        if not preview or min(preview.size) < min(side, _AMPLE_PREVIEW_SIDE):
            try:
                return self._developed(side)
            except rawpy.LibRawError as error:
                if not preview:
                    raise _explained(error) from error
        return preview.turned_picture(side, self._orientation)

    def _developed(self, side: int) -> Image.Image:
        half = min(self._size) >= 2 * side
        pixels = self._raw.postprocess(use_camera_wb=True, half_size=half, user_flip=0)
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        return finish(image, reduced_size(image.size, side), self._orientation)

    def _capture(self) -> Capture:
        """LibRaw gives no place, and the time only after unpacking."""
        with suppress(exiv2.Exiv2Error, OSError):
            # The map closes with its last user; exiv2 holds on to it until it is collected.
            content = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
            metadata = exiv2.ImageFactory.open(content)
            metadata.readMetadata()
            tags = {
                datum.tagName(): datum.toString()
                for datum in metadata.exifData()
                if datum.tagName().startswith(("GPSL", "DateTimeOriginal"))
            }
            latitude, longitude = (
                degrees(map(_ratio, tags.get(name, "").split()), tags.get(name + "Ref"))
                for name in ("GPSLatitude", "GPSLongitude")
            )
            return capture([tags.get("DateTimeOriginal")], latitude, longitude)
        return Capture()


def _ratio(text: str) -> float:
    numerator, _, denominator = text.partition("/")
    return float(numerator) / (float(denominator or 1) or 1)


def _explained(error: Exception) -> Unreadable:
    if isinstance(error, rawpy.LibRawIOError):
        # LibRaw's word for reading past the end.
        return Unreadable(TRUNCATED)
    return Unreadable("its RAW data is damaged, or in a format that LibRaw does not support")
