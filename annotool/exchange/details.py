"""What a file says of its photo besides keywords: title, caption, creator and the like."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from annotool.exchange.xmp import Packet
from annotool.media.capture import capture, degrees
from annotool.terms import clean_name

MAX_TEXT_LENGTH = 10_000

# Cameras fill the caption with their own name, or with the file's.
_NO_CAPTION = re.compile(
    r"(.*\bdigital (still )?camera|sony dsc|samsung.*|dcim[\\/].*|default|exif_jpeg.*|\W*)",
    re.IGNORECASE,
)
_XMP_ANGLE = re.compile(r"\s*([\d.,]+)\s*([NSEW])\s*", re.IGNORECASE)


class Details(NamedTuple):
    """Each is empty or None where nothing is said."""

    title: str = ""
    caption: str = ""
    creator: str = ""
    rights: str = ""
    place: str = ""
    people: str = ""
    camera: str = ""
    rating: int | None = None
    """1 to 5 stars, 0 for none, and -1 for a reject."""
    taken: float | None = None
    latitude: float | None = None
    longitude: float | None = None


TEXTS = Details._fields[: Details._fields.index("rating")]


def first_said(sources: Iterable[Details]) -> Details:
    """Take each detail from the first source that has it."""
    columns = zip(*sources, Details(), strict=True)
    return Details._make(next((v for v in vs if v not in ("", None)), vs[-1]) for vs in columns)


def xmp_details(packet: Packet, camera_time: str = "") -> Details:
    """`camera_time` is EXIF's DateTimeOriginal. It stands unless DateCreated says another day."""

    def first(*names: str) -> str:
        return next((text for name in names for text in packet.texts(name)), "")

    def angle(name: str) -> float:
        found = _XMP_ANGLE.fullmatch(text := first(name))
        return degrees(found[1].split(","), found[2]) if found else degrees([text], "")

    shot, created = camera_time or first("exif:DateTimeOriginal"), first("photoshop:DateCreated")
    when = capture(
        [shot if _is_within(shot, created) else created, shot],
        angle("exif:GPSLatitude"),
        angle("exif:GPSLongitude"),
    )
    place = [first(name) for name in ("Iptc4xmpCore:Location", *_PHOTOSHOP_PLACE)]
    return Details(
        title=_text([first("dc:title", "photoshop:Headline")]),
        caption=_caption(first("dc:description")),
        creator=_text(packet.texts("dc:creator")),
        rights=_text([first("dc:rights")]),
        place=_text(place) or _text(packet.parts("Iptc4xmpExt:LocationShown", *_PLACE_PARTS)),
        people=_text([*packet.texts("Iptc4xmpExt:PersonInImage"), *packet.face_names()]),
        camera=_camera(first("tiff:Make"), first("tiff:Model")),
        rating=_rating(first("xmp:Rating")),
        taken=when.time,
        latitude=when.latitude,
        longitude=when.longitude,
    )


def older_details(texts: Mapping[str, list[str]], camera_time: str) -> Details:
    """Read IPTC's and EXIF's fields, given by the last part of their names in exiv2."""

    def first(*names: str) -> str:
        return next((text for name in names for text in texts.get(name, ()) if text.strip()), "")

    place = map(first, ("SubLocation", "City", "ProvinceState", "CountryName"))
    created = first("DateCreated")
    return Details(
        title=_text([first("ObjectName", "Headline", "XPTitle")]),
        caption=_caption(first("Caption", "ImageDescription", "XPComment")),
        creator=_text(texts.get("Byline") or [first("Artist", "XPAuthor")]),
        rights=_text([first("Copyright")]),
        place=_text(place),
        camera=_camera(first("Make"), first("Model")),
        rating=_rating(first("Rating")),
        taken=capture([camera_time if _is_within(camera_time, created) else created]).time,
    )


def video_details(tag: Callable[..., str]) -> Details:
    """`tag` returns the first of some names that the container has a value for."""
    return Details(
        title=_text([tag("title")]),
        caption=_caption(tag("description", "comment")),
        creator=_text([tag("artist", "author")]),
        rights=_text([tag("copyright")]),
        camera=_camera(tag("make"), tag("model")),
    )


_PHOTOSHOP_PLACE = ("photoshop:City", "photoshop:State", "photoshop:Country")
_PLACE_PARTS = ("Sublocation", "City", "ProvinceState", "CountryName")


def _is_within(time: str, date: str) -> bool:
    """Tell whether a time lies in the year, month or day that `date` begins with."""
    parts = [part for part in re.findall(r"\d+", date)[:3] if int(part)]
    return re.findall(r"\d+", time)[: len(parts)] == parts


def _text(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, dict.fromkeys(map(clean_name, parts))))[:MAX_TEXT_LENGTH]


def _caption(text: str) -> str:
    caption = _text([text])
    return "" if len(caption) < 50 and _NO_CAPTION.fullmatch(caption) else caption


def _camera(make: str, model: str) -> str:
    """Many models begin with the maker's name."""
    make, model = clean_name(make), clean_name(model)
    is_named = model.casefold().startswith(make.casefold().partition(" ")[0])
    return _text([model if is_named else f"{make} {model}"])


def _rating(text: str) -> int | None:
    with suppress(ValueError):
        if -1 <= (stars := float(text)) <= 5:
            return math.floor(stars)
    return None
