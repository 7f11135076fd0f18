"""The keywords and details inside a video, which each program keeps in a place of its own."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from annotool.exchange.details import Details, video_details
from annotool.media.capture import video_capture
from annotool.media.formats import Unreadable
from annotool.media.heif import find_box

_KEYWORD_TAGS = ("keywords", "ikey", "wm/category")
_WINDOWS_KEYWORDS = b"WM/Category"


def read_video(file: BinaryIO) -> tuple[bytes, list[str], Details]:
    """Return the XMP packet, the container's own keywords, and its details."""
    from annotool.media.video import container_metadata

    metadata = container_metadata(file)
    tags = {name.lower().removeprefix("com.apple.quicktime."): v for name, v in metadata.items()}
    words = [word for name in _KEYWORD_TAGS for word in re.split("[,;]", tags.get(name, ""))]
    words += _windows_keywords(file)
    when = video_capture(metadata)
    details = video_details(lambda *names: next(filter(None, map(tags.get, names)), ""))
    details = details._replace(taken=when.time, latitude=when.latitude, longitude=when.longitude)
    return tags.get("xmp", "").encode(), list(filter(str.strip, words)), details


def _windows_keywords(file: BinaryIO) -> Iterator[str]:
    """Explorer's box has entries of: size, name, count, and each value's size, type and UTF-16."""
    with suppress(KeyError, Unreadable, struct.error):
        start, end = find_box(file, b"moov", b"udta", b"Xtra")
        file.seek(start)
        _, found, rest = file.read(end - start).partition(_WINDOWS_KEYWORDS)
        place = 4
        for _ in range(struct.unpack_from(">I", rest)[0] if found else 0):
            (size,) = struct.unpack_from(">I", rest, place)
            yield rest[place + 6 : place + size].decode("utf-16-le", "ignore").rstrip("\0")
            place += max(size, 6)
