"""When and where a photo was taken."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:\D(\d\d))?)?")
_XMP_TIME = re.compile(
    rb"(?:exif:DateTimeOriginal|photoshop:DateCreated|xmp:CreateDate)(?:=.|>)([\dT:-]+)"
)
_ISO_PLACE = re.compile(r"([+-]\d\d(?:\.\d+)?)([+-]\d{2,3}(?:\.\d+)?)")


@dataclass(frozen=True)
class Capture:
    """`time` is what the camera's clock showed, in seconds since 1970 as if it had shown UTC."""

    time: float | None = None
    latitude: float | None = None
    longitude: float | None = None


def camera_time(seconds: float) -> datetime:
    """Return what the camera's clock showed at a `Capture.time`."""
    # Not `fromtimestamp`, which refuses dates before 1970 on Windows.
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def exif_capture(exif: Image.Exif, xmp: bytes) -> Capture:
    """Read a still's metadata. Whatever is garbled there is left out."""
    details, gps = _directory(exif, IFD.Exif), _directory(exif, IFD.GPSInfo)
    times = [details.get(Base.DateTimeOriginal), details.get(Base.DateTimeDigitized)]
    return capture(
        [*times, *(text.decode() for text in _XMP_TIME.findall(xmp))],
        degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
        degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
    )


def exif_size(exif: Image.Exif) -> tuple[object, object]:
    """Return the width and height that the camera stated, or None for each."""
    details = _directory(exif, IFD.Exif)
    return details.get(Base.ExifImageWidth), details.get(Base.ExifImageHeight)


def _directory(exif: Image.Exif, name: IFD) -> Mapping[int, Any]:
    with suppress(Exception):
        return exif.get_ifd(name)
    return {}


def video_capture(metadata: Mapping[str, str]) -> Capture:
    """Read a video container's metadata."""
    apple = "com.apple.quicktime."
    times = [metadata.get(name) for name in (apple + "creationdate", "date", "creation_time")]
    place = _ISO_PLACE.match(metadata.get(apple + "location.ISO6709", metadata.get("location", "")))
    return capture(times, float(place[1]), float(place[2])) if place else capture(times)


def capture(
    times: Iterable[object], latitude: float = math.nan, longitude: float = math.nan
) -> Capture:
    """Keep the first valid time, and the place if it is one. Cameras with no fix write 0, 0."""
    time = next((time for time in map(_seconds, times) if time is not None), None)
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return Capture(time, latitude, longitude)
    return Capture(time)


def degrees(parts: Any, hemisphere: object) -> float:
    """Return EXIF's degrees, minutes and seconds as one signed number, or NaN."""
    try:
        whole, *fractions = map(float, parts)
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan
    # Some cameras give decimal minutes, and 0/0 for the seconds.
    angle = whole + sum(
        part / scale for part, scale in zip(fractions, (60, 3600), strict=False) if part > 0
    )
    return -angle if str(hemisphere).upper().startswith(("S", "W")) else angle


def _seconds(text: object) -> float | None:
    if found := _TIME.search(str(text)):
        year, month, day, hour, minute, second = map(int, found.groups("0"))
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return None
