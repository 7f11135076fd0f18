"""What must be known of a JPEG XL file before its decoder, which reads all at once, is called."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from annotool.media.fingerprint import read_span
from annotool.media.heif import boxes

SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def jxl_data(file: BinaryIO) -> Iterator[bytes]:
    """Yield the codestream, whether it is bare or in boxes among the metadata."""
    size = file.seek(0, io.SEEK_END)
    if next(read_span(file, 0, 2)) == SIGNATURES[0]:
        yield from read_span(file, 0, size)
        return
    for name, (start, end) in boxes(file, 0, size):
        if name in (b"jxlc", b"jxlp"):
            start += 4 * (name == b"jxlp")
            yield from read_span(file, start, end - start)


def jxl_size(file: BinaryIO) -> tuple[int, int]:
    """Return the width and height in the codestream's SizeHeader (ISO/IEC 18181-1)."""
    header = int.from_bytes(next(jxl_data(file), b"")[2:12], "little")

    def take(bits: int) -> int:
        nonlocal header
        header, value = divmod(header, 1 << bits)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, ratio = side(), take(3)
    return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height
