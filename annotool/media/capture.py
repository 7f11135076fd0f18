"""When and where a photo was taken."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

# Archives date a scan by its year or month alone.
_TIME = re.compile(
    r"(?<!\d)(\d{4})(?!\d)(?:\D(\d\d)(?:\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:\D(\d\d))?)?)?)?"
)
_HOURS_FROM_HOME = 3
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


def exif_capture(exif: Image.Exif) -> Capture:
    """Read a still's metadata. Whatever is garbled there is left out."""
    details, gps = _directory(exif, IFD.Exif), _directory(exif, IFD.GPSInfo)
    times = [details.get(Base.DateTimeOriginal), details.get(Base.DateTimeDigitized)]
    return capture(
        times,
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
    """Read a video container's metadata. Its `creation_time` is UTC, and the others are local."""
    apple = "com.apple.quicktime."
    place = _ISO_PLACE.match(metadata.get(apple + "location.ISO6709", metadata.get("location", "")))
    where = (float(place[1]), float(place[2])) if place else ()
    # `date` is often only a year.
    times = [metadata.get(name, "") for name in (apple + "creationdate", "date")]
    local = capture([time for time in times if len(time) > len("2000-01-01")], *where)
    if local.time is None and (utc := _seconds(metadata.get("creation_time"))):
        return replace(local, time=utc + _utc_offset(utc, metadata, local.longitude))
    return capture(times, *where) if local.time is None else local


def _utc_offset(utc: float, metadata: Mapping[str, str], longitude: float | None) -> float:
    """Take the stated zone, else this computer's, or the sun's for a place far from that."""
    with suppress(ValueError):
        stated = datetime.strptime(metadata.get("com.samsung.android.utc_offset", ""), "%z")
        return (stated.utcoffset() or timedelta()).total_seconds()
    home = 0.0
    with suppress(OSError, OverflowError, ValueError):
        home = (camera_time(utc).astimezone().utcoffset() or timedelta()).total_seconds()
    solar = home if longitude is None else 3600.0 * round(longitude / 15)
    return solar if abs(solar - home) > 3600 * _HOURS_FROM_HOME else home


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
            return datetime(year, month or 1, day or 1, hour, minute, second, 0, UTC).timestamp()
    return None
