"""Finding the coded pictures in a HEIC or AVIF file (ISO/IEC 14496-12, the `meta` box)."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from annotool.media.fingerprint import read_span
from annotool.media.formats import TRUNCATED, Unreadable

_METADATA_ITEMS = (b"Exif", b"mime", b"uri ")


def heif_data(file: BinaryIO) -> Iterator[bytes]:
    """Yield the data of every item but the metadata. A sequence without items yields its frames."""
    top = _top_boxes(file)
    if b"meta" not in top:
        start, end = top[b"mdat"]
        yield from read_span(file, start, end - start)
        return
    meta = _meta_boxes(file)
    metadata = set(_metadata_items(file, *meta[b"iinf"]))
    extents = sorted(_extents(file, meta[b"iloc"][0]))
    for item, _, offset, length in extents:
        if item not in metadata:
            yield from read_span(file, offset, length)


def is_turned(file: BinaryIO) -> bool:
    """Tell whether the container states a rotation or mirroring, which its decoder applies."""
    return any(name in (b"irot", b"imir") for name, _ in _properties(file))


def colour_codes(file: BinaryIO) -> tuple[int, int] | None:
    """Return the primaries and the transfer function that the first `colr` box names, if any."""
    with suppress(KeyError):
        for name, (start, _) in _properties(file):
            if name == b"colr" and next(read_span(file, start, 4)) == b"nclx":
                return _number(file, 2), _number(file, 2)
    return None


def _properties(file: BinaryIO) -> Iterator[tuple[bytes, tuple[int, int]]]:
    return boxes(file, *dict(boxes(file, *_meta_boxes(file)[b"iprp"]))[b"ipco"])


def find_box(file: BinaryIO, *names: bytes) -> tuple[int, int]:
    """Return where the content of a nested box starts and ends, or raise KeyError."""
    span = 0, file.seek(0, io.SEEK_END)
    for name in names:
        span = dict(boxes(file, *span))[name]
    return span


def _top_boxes(file: BinaryIO) -> dict[bytes, tuple[int, int]]:
    return dict(boxes(file, 0, file.seek(0, io.SEEK_END)))


def _meta_boxes(file: BinaryIO) -> dict[bytes, tuple[int, int]]:
    start, end = _top_boxes(file)[b"meta"]
    return dict(boxes(file, start + 4, end))


def _number(file: BinaryIO, size: int) -> int:
    data = file.read(size)
    if len(data) < size:
        raise Unreadable(TRUNCATED)
    return int.from_bytes(data)


def boxes(file: BinaryIO, position: int, end: int) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """Yield the name of each box, with where its content starts and ends."""
    while position + 8 <= end:
        file.seek(position)
        size, name = _number(file, 4), file.read(4)
        if size == 1:
            size = _number(file, 8)
        box_end = position + max(size, 8) if size else end
        if box_end > end and name in (b"meta", b"mdat"):
            raise Unreadable(TRUNCATED)
        yield name, (file.tell(), min(box_end, end))
        position = box_end


def _metadata_items(file: BinaryIO, start: int, end: int) -> Iterator[int]:
    file.seek(start)
    count_size = 4 if _number(file, 1) else 2
    for _, (entry, _) in boxes(file, start + 4 + count_size, end):
        file.seek(entry)
        version = _number(file, 4) >> 24
        item = _number(file, 4 if version > 2 else 2)
        if file.read(6)[2:] in _METADATA_ITEMS:
            yield item


def _extents(file: BinaryIO, start: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield (item, part, offset, length) for each stretch of the file that an item occupies."""
    file.seek(start)
    version = _number(file, 4) >> 24
    offset_size, length_size = divmod(_number(file, 1), 16)
    base_size, index_size = divmod(_number(file, 1), 16)
    id_size = 4 if version > 1 else 2
    for _ in range(_number(file, id_size)):
        item = _number(file, id_size)
        elsewhere = _number(file, 2) & 0xF if version else 0
        _number(file, 2)
        base = _number(file, base_size)
        parts = _number(file, 2)
        # Parts whose fields have no width would take time without using up the file.
        for part in range(parts if offset_size or length_size else 0):
            _number(file, index_size if version else 0)
            offset, length = _number(file, offset_size), _number(file, length_size)
            if not elsewhere:
                yield item, part, base + offset, length
