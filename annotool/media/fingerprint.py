"""Fingerprints of a file's image data, which no edit of its metadata changes.

Catalogs recognise moved files by these, so what goes into one must never change. They cover the
compressed data, not pixels: that needs no decoding, and does not depend on a decoder's version.
"""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import xxhash

from annotool.media.formats import TRUNCATED, Unreadable

_BLOCK = 1 << 20
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JPEG_SCAN, _JPEG_COMMENT = 0xDA, 0xFE
_PNG_IMAGE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_WEBP_IMAGE_CHUNKS = (b"VP8 ", b"VP8L", b"ALPH", b"ANMF")


def digest(pieces: Iterable[bytes | memoryview]) -> str:
    """Return the fingerprint of some pieces of image data, as 32 hexadecimal digits."""
    state = xxhash.xxh3_128()
    for piece in pieces:
        state.update(piece)
    return state.hexdigest()


def read_span(file: BinaryIO, start: int, length: int) -> Iterator[bytes]:
    """Yield a part of a file in blocks, so that a false length costs no memory."""
    file.seek(start)
    while length > 0:
        block = file.read(min(length, _BLOCK))
        if not block:
            raise Unreadable(TRUNCATED)
        length -= len(block)
        yield block


def jpeg_data(file: BinaryIO) -> Iterator[bytes]:
    """Yield a JPEG's tables and scans, without its APPn segments, comments and trailers."""
    size, position, strays = file.seek(0, io.SEEK_END), 2, 0
    while position + 4 <= size:
        file.seek(position)
        head = file.read(256)
        # Decoders put up with stray bytes between segments, and some cameras write them.
        marker = _JPEG_MARKER.search(head)
        if skipped := marker.start() if marker else max(1, len(head) - 1):
            position, strays = position + skipped, strays + skipped
            continue
        code, length = head[1], int.from_bytes(head[2:4])
        if code == _JPEG_SCAN:
            yield from _jpeg_scans(file, position + 2)
            return
        if not (0xE0 <= code <= 0xEF or code == _JPEG_COMMENT):
            file.seek(position + 2)
            yield file.read(length)
        position += 2 + length
    raise Unreadable("its JPEG header is damaged" if strays else TRUNCATED)


def _jpeg_scans(file: BinaryIO, start: int) -> Iterator[bytes]:
    """Yield everything before the end marker, which compressed data cannot contain."""
    file.seek(start)
    while block := file.read(_BLOCK):
        if block.endswith(b"\xff"):
            block += file.read(1)
        # A pattern that starts with a literal byte searches faster than `bytes.find` of two.
        if end := re.search(rb"\xff\xd9", block):
            yield block[: end.start()]
            return
        yield block


def png_data(file: BinaryIO) -> Iterator[bytes]:
    """Yield the chunks of a PNG that make its picture."""
    position = 8
    file.seek(position)
    while len(head := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", head)
        if name == b"IEND":
            return
        if name in _PNG_IMAGE_CHUNKS:
            yield from read_span(file, position + 8, length)
        position = file.seek(position + length + 12)


def webp_data(file: BinaryIO) -> Iterator[bytes]:
    """Yield the chunks of a WebP that make its picture."""
    position = 12
    file.seek(position)
    while len(head := file.read(8)) == 8:
        name, length = struct.unpack("<4sI", head)
        if name in _WEBP_IMAGE_CHUNKS:
            yield from read_span(file, position + 8, length)
        position = file.seek(position + 8 + length + length % 2)
