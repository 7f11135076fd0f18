"""Reading the keywords inside a photo's own file."""

import mmap
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import exiv2
from PIL import Image

from annotool.errors import AnnotoolError
from annotool.exchange.keyword_fields import Field
from annotool.exchange.safe_xml import escape_bare_ampersands
from annotool.exchange.xmp import Packet

_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_GIF_XMP, _GIF_XMP_END = b"\x21\xff\x0bXMP DataXMP", b"\x01\xff\xfe\xfd"
# Its XMP parser crashes when two threads use it at once.
_ONE_AT_A_TIME = threading.Lock()
exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
exiv2.XmpParser.initialize()


def read_embedded(path: Path) -> dict[Field, list[str]] | None:
    """Return the keyword fields, or None for a file with no place for them: no XMP or IPTC."""
    try:
        # Given a name, exiv2 fails on characters outside the system's code page.
        with path.open("rb") as file, _ONE_AT_A_TIME:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            image = exiv2.ImageFactory.open(content)
            image.readMetadata()
            fields, has_iptc = _older_fields(image), bool(len(image.iptcData()))
            packets = [_parsed(data, path) for data in _packets(file, content, image) if data]
    except exiv2.Exiv2Error as error:
        if error.code == exiv2.ErrorCode.kerMemoryContainsUnknownImageType:
            return None
        raise AnnotoolError(f"{path} cannot be read: {error.message}.") from error
    except OSError as error:
        cause = error.strerror or "its metadata is damaged"
        raise AnnotoolError(f"{path} cannot be read: {cause}.") from error
    except (ArithmeticError, EOFError, LookupError, MemoryError, RuntimeError, ValueError) as error:
        raise AnnotoolError(f"{path} cannot be read: its metadata is damaged.") from error
    for packet in packets:
        fields |= packet.fields()
    return fields if fields or has_iptc or any(not p.is_blank for p in packets) else None


def _parsed(data: bytes, path: Path) -> Packet:
    try:
        return Packet(data if b"\0" in data[:4] else escape_bare_ampersands(data))
    except ValueError as error:
        raise AnnotoolError(f"{path} has XMP that cannot be read: {error}.") from error


def _packets(file: BinaryIO, content: mmap.mmap, image: exiv2.Image) -> Iterator[bytes]:
    """Yield the bytes of the file's XMP. exiv2 is silent where it cannot find or parse them."""
    if content[:4] == b"GIF8":
        if (start := content.find(_GIF_XMP)) >= 0:
            yield content[start + len(_GIF_XMP) : content.find(_GIF_XMP_END, start)]
    elif image.mimeType() in ("image/heic", "image/heif", "image/avif"):
        import pillow_heif

        pillow_heif.register_heif_opener()
        yield Image.open(file, formats=("AVIF", "HEIF")).info.get("xmp") or b""
    elif "Exif.Image.XMLPacket" in (exif := image.exifData()) and content[:2] in (b"II", b"MM"):
        yield _bytes_of(exif["Exif.Image.XMLPacket"])
    else:
        yield (data := image.xmpPacket().encode(errors="surrogateescape"))
        if b"HasExtendedXMP" in data and content[:2] == b"\xff\xd8":
            yield _extended_packet(file, data)


def _extended_packet(file: BinaryIO, main: bytes) -> bytes:
    """Join the segments that hold what does not fit in a JPEG's first 64 kB of XMP.

    Each has a 32-byte id, which the main packet names, a 4-byte length and a 4-byte offset.
    """
    segments = getattr(Image.open(file, formats=["JPEG"]), "applist", [])
    parts = [data[len(_EXTENDED_XMP) :] for _, data in segments if data.startswith(_EXTENDED_XMP)]
    return b"".join(part[40:] for part in sorted(parts) if part[:32] in main)


def _bytes_of(datum: exiv2.Exifdatum) -> bytes:
    value = datum.value()
    if isinstance(value, exiv2.DataValue):
        return bytes(value.data())
    return str(value).encode(errors="surrogateescape")


def _older_fields(image: exiv2.Image) -> dict[Field, list[str]]:
    fields = {}
    iptc = image.iptcData()
    if words := [item.toString() for item in iptc if item.key() == "Iptc.Application2.Keywords"]:
        # exiv2 names the charset only if it is UTF-8 or ASCII.
        charset = iptc.detectCharset() or "cp1252"
        fields[Field.IPTC] = [
            word.encode(errors="surrogateescape").decode(charset, "replace") for word in words
        ]
    if "Exif.Image.XPKeywords" in image.exifData():
        text = _bytes_of(image.exifData()["Exif.Image.XPKeywords"]).decode("utf-16-le", "ignore")
        fields[Field.WINDOWS] = [text.partition("\0")[0]]
    return fields
