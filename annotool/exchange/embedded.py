"""Reading the keywords and details inside a photo's own file."""

import io
import mmap
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import exiv2
from PIL import Image

from annotool.errors import AnnotoolError
from annotool.exchange.details import Details, first_said, older_details, xmp_details
from annotool.exchange.keyword_fields import Field
from annotool.exchange.keyword_files import DEFAULT_CODE_PAGE
from annotool.exchange.named_regions import NamedRegion, named_regions
from annotool.exchange.safe_xml import escape_bare_ampersands
from annotool.exchange.video_metadata import read_video
from annotool.exchange.xmp import Packet
from annotool.media.capture import capture
from annotool.media.formats import Medium, Unreadable, medium_of

_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_GIF_XMP, _GIF_XMP_END = b"\x21\xff\x0bXMP DataXMP", b"\x01\xff\xfe\xfd"
_TIFF_METADATA = (700, 33723, 34377, 40094)  # XMP, IPTC, Photoshop's resources, XPKeywords
_OLDER_FIELDS = {Field.IPTC: "Keywords", Field.WINDOWS: "XPKeywords"}
_EXIF_TEXTS = [
    *(f"Exif.Image.{name}" for name in ("Make", "Model", "Artist", "Copyright", "Rating")),
    *(f"Exif.Image.XP{name}" for name in ("Title", "Comment", "Author", "Keywords")),
    *(f"Exif.Photo.{name}" for name in ("DateTimeOriginal", "DateTimeDigitized")),
    "Exif.Image.ImageDescription",
]
# Its XMP parser crashes when two threads use it at once.
_ONE_AT_A_TIME = threading.Lock()
exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
exiv2.XmpParser.initialize()


@dataclass(frozen=True)
class Contents:
    """What a photo's own file says."""

    fields: dict[Field, list[str]] | None = None
    """None for a file with no place for keywords: no XMP or IPTC."""
    details: Details = field(default_factory=Details)
    camera_time: str = ""
    regions: list[NamedRegion] | None = None


def read_embedded(path: Path, code_page: str = DEFAULT_CODE_PAGE) -> dict[Field, list[str]] | None:
    """Return the keyword fields, or None for a file with no place for them."""
    return read_contents(path, code_page).fields


def read_contents(path: Path, code_page: str = DEFAULT_CODE_PAGE) -> Contents:
    """`code_page` is that of IPTC text which is not UTF-8."""
    try:
        with path.open("rb") as file:
            if medium_of(path.name) is Medium.VIDEO:
                return _read_video(file, path)
            with _ONE_AT_A_TIME:
                return _read_still(file, path, code_page)
    except exiv2.Exiv2Error as error:
        if error.code == exiv2.ErrorCode.kerMemoryContainsUnknownImageType:
            return Contents()
        raise AnnotoolError(f"{path} cannot be read: {error.message}.") from error
    except (ImportError, Unreadable) as error:
        raise AnnotoolError(f"{path} cannot be read: {error}.") from error
    except OSError as error:
        cause = error.strerror or "its metadata is damaged"
        raise AnnotoolError(f"{path} cannot be read: {cause}.") from error
    except (ArithmeticError, EOFError, LookupError, MemoryError, RuntimeError, ValueError) as error:
        raise AnnotoolError(f"{path} cannot be read: its metadata is damaged.") from error


def _read_video(file: BinaryIO, path: Path) -> Contents:
    data, words, details = read_video(file)
    packet = _parsed(data, path)
    fields = packet.fields() | ({Field.VIDEO: words} if words else {})
    return Contents(
        fields if fields or not packet.is_blank else None,
        first_said([xmp_details(packet), details]),
    )


def _read_still(file: BinaryIO, path: Path, code_page: str) -> Contents:
    # Given a name, exiv2 fails on characters outside the system's code page.
    content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    known = _known_to_exiv2(file, content)
    image = exiv2.ImageFactory.open(known)
    image.readMetadata()
    packets = [_parsed(data, path) for data in _packets(file, content, image) if data]
    texts = _older_texts(image, code_page)
    fields = {kind: texts[name] for kind, name in _OLDER_FIELDS.items() if name in texts}
    for packet in packets:
        fields |= packet.fields()
    has_room = fields or len(image.iptcData()) or any(not packet.is_blank for packet in packets)

    shot = texts.get("DateTimeOriginal", [""])[0]
    digitized = [*texts.get("DateTimeDigitized", ())]
    digitized += [time for packet in packets for time in packet.texts("xmp:CreateDate")]
    details = [*(xmp_details(packet, shot) for packet in packets), older_details(texts, shot)]
    details.append(Details(taken=capture(digitized).time))
    return Contents(fields if has_room else None, first_said(details), shot, named_regions(packets))


def _known_to_exiv2(file: BinaryIO, content: mmap.mmap) -> mmap.mmap | bytes:
    """It knows neither PSB nor BigTIFF, so their metadata is put in the smaller format."""
    if content[:6] == b"8BPS\0\2":
        end = 30 + int.from_bytes(content[26:30])
        return b"8BPS\0\1" + content[6 : end + 4 + int.from_bytes(content[end : end + 4])]
    if content[:4] in (b"II+\0", b"MM\0+"):
        import tifffile

        tags, small = tifffile.TiffFile(file).pages.first.tags, io.BytesIO()
        blocks = [
            (t.code, "B", None, content[t.valueoffset : t.valueoffset + t.valuebytecount], True)
            for t in tags
            if t.code in _TIFF_METADATA
        ]
        tifffile.imwrite(small, [[0]], extratags=blocks)
        return small.getvalue()
    return content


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


def _older_texts(image: exiv2.Image, code_page: str) -> dict[str, list[str]]:
    """Return IPTC's fields and some of EXIF's, by the last part of their names."""
    texts: dict[str, list[str]] = {}
    iptc, exif = image.iptcData(), image.exifData()
    # exiv2 names the charset only if it is UTF-8 or ASCII.
    charset = iptc.detectCharset() or code_page
    for item in iptc:
        if item.key().startswith("Iptc.Application2."):
            data = item.toString().encode(errors="surrogateescape")
            texts.setdefault(item.tagName(), []).append(data.decode(charset, "replace"))
    for key in _EXIF_TEXTS:
        if key in exif:
            name, data = key.rpartition(".")[2], _bytes_of(exif[key])
            text = data.decode("utf-16-le" if name.startswith("XP") else "utf-8", "replace")
            texts.setdefault(name, []).append(text.partition("\0")[0])
    return texts
