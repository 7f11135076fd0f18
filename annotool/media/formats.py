"""Which files are photos, and why one may be unreadable."""

from enum import Enum

from annotool.errors import AnnotoolError

VIDEO_FRAMES = 8
"""How many frames stand for a video."""

UNNAMED_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
"""How a JPEG and a PNG begin, which count as photos even without an extension."""

TRUNCATED = "the file is truncated (it ends before the picture does)"


class Medium(Enum):
    """The family of decoders that a file needs."""

    STILL = "still"
    RAW = "raw"
    VIDEO = "video"


class Unreadable(AnnotoolError):
    """A file that gives no picture.

    `lasting` is false when another try may succeed although the file is unchanged.
    """

    def __init__(self, reason: str, lasting: bool = True) -> None:
        super().__init__(reason, lasting)
        self.reason = reason
        self.lasting = lasting

    def __str__(self) -> str:
        return self.reason


_EXTENSIONS = {
    Medium.STILL: "jpg jpeg jpe jfif mpo png apng tif tiff webp heic heif hif avif gif bmp jxl "
    "jp2 jpf jpx j2k j2c psd psb pbm pgm ppm pnm",
    Medium.RAW: "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw "
    "rw2 rwl sr2 srf srw x3f",
    Medium.VIDEO: "3g2 3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts ogv webm wmv",
}
_MEDIA = {name: medium for medium, names in _EXTENSIONS.items() for name in names.split()}


def medium_of(name: str) -> Medium | None:
    """Return what a file's extension says that it holds, or None if that is no photo."""
    _, dot, extension = name.rpartition(".")
    return _MEDIA.get(extension.lower()) if dot else None
