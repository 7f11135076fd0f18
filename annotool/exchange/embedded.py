"""Reading the keywords inside a photo's own file."""

import mmap
import threading
from pathlib import Path

import exiv2

from annotool.errors import AnnotoolError
from annotool.exchange.keyword_fields import Field

_XMP_KEYS = {
    Field.SUBJECT: "Xmp.dc.subject",
    Field.LIGHTROOM: "Xmp.lr.hierarchicalSubject",
    Field.MEDIA_PRO: "Xmp.mediapro.CatalogSets",
    Field.DIGIKAM: "Xmp.digiKam.TagsList",
    Field.MICROSOFT: "Xmp.MicrosoftPhoto.LastKeywordXMP",
    Field.ACDSEE: "Xmp.acdsee.categories",
}
# Its XMP parser crashes when two threads use it at once.
_ONE_AT_A_TIME = threading.Lock()
exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
exiv2.XmpParser.initialize()


def read_embedded(path: Path) -> dict[Field, list[str]] | None:
    """Return the keyword fields, or None for a file with no place for them: no XMP or IPTC."""
    try:
        # Given a name, exiv2 fails on characters outside the system's code page.
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with _ONE_AT_A_TIME:
            image = exiv2.ImageFactory.open(content)
            image.readMetadata()
            fields = _xmp_fields(image.xmpData()) | _older_fields(image)
            return fields if fields or len(image.xmpData()) or len(image.iptcData()) else None
    except exiv2.Exiv2Error as error:
        if error.code == exiv2.ErrorCode.kerMemoryContainsUnknownImageType:
            return None
        raise AnnotoolError(f"{path} cannot be read: {error.message}.") from error
    except OSError as error:
        raise AnnotoolError(f"{path} cannot be read: {error.strerror}.") from error
    except (ArithmeticError, LookupError, MemoryError, RuntimeError, ValueError) as error:
        raise AnnotoolError(f"{path} cannot be read: its metadata is damaged.") from error


def _xmp_fields(data: exiv2.XmpData) -> dict[Field, list[str]]:
    fields = {}
    for field, key in _XMP_KEYS.items():
        if key in data:
            value = data[key].value()
            if isinstance(value, exiv2.LangAltValue):
                fields[field] = list(value.values())
            else:
                is_list = isinstance(value, exiv2.XmpArrayValue)
                fields[field] = list(value) if is_list else [str(value)]
    return fields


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
        value = image.exifData()["Exif.Image.XPKeywords"].value()
        if isinstance(value, exiv2.DataValue):
            text = bytes(value.data()).decode("utf-16-le", "ignore")
            fields[Field.WINDOWS] = [text.partition("\0")[0]]
    return fields
