"""JPEG, PNG, TIFF, WebP, HEIC, AVIF and the other formats that Pillow decodes."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from annotool.media import fingerprint, jxl
from annotool.media.capture import exif_capture, exif_size
from annotool.media.colour import coded_profile, exif_profile
from annotool.media.formats import Unreadable
from annotool.media.heif import colour_codes, heif_data, is_turned
from annotool.media.original import Identity
from annotool.media.pixels import (
    MAX_BASELINE_JPEG_PIXELS,
    MAX_PIXELS,
    check_size,
    finish,
    reduced_size,
    turned_size,
)
from annotool.media.samples import eight_bit

# Pillow's own limit is below real panoramas; `check_size` takes its place.
Image.MAX_IMAGE_PIXELS = None

# Other plugins stay unused whatever a file contains: some of them run outside programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "JPEG2000", "PPM")
_IMAGE_DATA = {
    "JPEG": fingerprint.jpeg_data,
    "MPO": fingerprint.jpeg_data,
    "PNG": fingerprint.png_data,
    "WEBP": fingerprint.webp_data,
    "HEIF": heif_data,
    "AVIF": heif_data,
    "JXL": jxl.jxl_data,
}
_SIGNATURES = {
    b"\xff\xd8": "JPEG",
    b"\x89PNG": "PNG",
    b"RIFF": "WEBP",
    b"\0\0\0\x0cjP  ": "JPEG 2000",
}
_MPF_ENTRIES = 0xB002
_PLAIN_TIFFS = {(0, 1), (1, 1), (2, 3), (2, 4), (3, 1), (5, 4), (6, 3)}
"""The photometric interpretations that Pillow gets right, each with its number of samples."""


class Still:
    """A still image; of several pages or animation frames, the first."""

    frame_count = 1

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._image = image = _open(file)
        self.size = image.size
        baseline = isinstance(image, JpegImagePlugin.JpegImageFile) and not image.info.get(
            "progressive"
        )
        check_size(self.size, MAX_BASELINE_JPEG_PIXELS if baseline else MAX_PIXELS)
        self._exif = Image.Exif()
        with suppress(Exception):
            # The PNG plugin's own method would decode the picture to look behind it.
            self._exif = Image.Image.getexif(image)
        stated = image.info.get("original_orientation") or self._exif.get(Base.Orientation)
        self._orientation = stated if isinstance(stated, int) and 1 <= stated <= 8 else 1

    @property
    def is_plain_tiff(self) -> bool:
        """Tell whether it is one of the everyday TIFFs. Pillow misreads many of the others."""
        tags = getattr(self._image, "tag_v2", {})
        kind = tags.get(Base.PhotometricInterpretation, 0), tags.get(Base.SamplesPerPixel, 1)
        return (
            kind in _PLAIN_TIFFS
            and set(tags.get(Base.BitsPerSample, [1])) <= ({8} if kind[1] > 1 else {1, 2, 4, 8})
            and set(tags.get(Base.SampleFormat, [1])) == {1}
            and (kind != (2, 4) or tags.get(Base.ExtraSamples) == (2,))
            and tags.get(Base.PlanarConfiguration, 1) == 1
            and not (kind[0] == 6 and tags.get(Base.Compression, 1) == 1)
        )

    def identify(self) -> Identity:
        capture = exif_capture(self._exif)
        size = turned_size(self.size, self._turn())
        return Identity(fingerprint.digest(self._image_data()), self._orientation, size, capture)

    def picture(self, side: int, frame: int = 0) -> Image.Image:
        return self.turned_picture(side, self._turn())

    def turned_picture(self, side: int, orientation: int) -> Image.Image:
        """Decode with an orientation that is known from elsewhere."""
        self._image.info["icc_profile"] = (
            self._image.info.get("icc_profile") or self._named_profile()
        )
        if preview := self._preview(side):
            return finish(preview, reduced_size(self.size, side), orientation)
        self._image.draft(None, reduced_size(self.size, side))
        drafted = self._image.size != self.size
        self._image.load()
        size = reduced_size(self.size if drafted else self._image.size, side)
        return finish(self._image, size, orientation)

    def _named_profile(self) -> bytes | None:
        if self._image.format in ("HEIF", "AVIF") and (codes := colour_codes(self._file)):
            return coded_profile(*codes)
        return exif_profile(self._exif)

    def _preview(self, side: int) -> Image.Image | None:
        """Decode the screen-sized copy that many cameras append to a JPEG, if it will do.

        It lies behind the picture, so an editor that rewrites that leaves no stale copy in place.
        """
        entries = getattr(self._image, "mpinfo", {}).get(_MPF_ENTRIES, [])
        shape = self.size[0] / self.size[1]
        for number, entry in enumerate(entries):
            if entry["Attribute"]["MPType"].startswith("Large Thumbnail"):
                with suppress(OSError, ValueError, SyntaxError, EOFError, IndexError):
                    copy = Image.open(self._file, formats=["JPEG"])
                    copy.seek(number)
                    alike = abs(copy.width / copy.height / shape - 1) < 0.01
                    if alike and 2 * side <= min(copy.size) < min(self.size):
                        check_size(copy.size)
                        copy.draft(None, reduced_size(copy.size, side))
                        copy.load()
                        copy.info["icc_profile"] = self._image.info.get("icc_profile")
                        return copy
        return None

    def _turn(self) -> int:
        """Return the orientation that the decoder leaves to us."""
        if self._image.format == "HEIF":
            # The container's rotation is the one that counts, but some apps state only EXIF's.
            # If EXIF's size is no longer the picture's, a converter has turned the pixels.
            untouched = self._orientation >= 5 and exif_size(self._exif) == self.size
            return self._orientation if untouched and not is_turned(self._file) else 1
        if self._image.format == "JXL" and not getattr(self._image, "jpeg", False):
            return 1
        return 1 if self._image.format == "TIFF" else self._orientation

    def _image_data(self) -> Iterator[bytes]:
        image = self._image
        if image.format in _IMAGE_DATA:
            yield from _IMAGE_DATA[image.format](self._file)
        elif isinstance(image, TiffImagePlugin.TiffImageFile):
            tags = image.tag_v2
            yield repr([tags[Base.ImageWidth], tags.get(Base.ColorMap)]).encode()
            offsets = tags.get(Base.StripOffsets) or tags.get(Base.TileOffsets, ())
            lengths = tags.get(Base.StripByteCounts) or tags.get(Base.TileByteCounts)
            if not lengths:
                yield image.tobytes()
            for offset, length in zip(offsets, lengths or (), strict=False):
                yield from fingerprint.read_span(self._file, offset, length)
        else:
            yield repr([image.size, image.getpalette()]).encode()
            yield image.tobytes()


def _open(file: BinaryIO) -> Image.Image:
    head = file.read(12)
    formats: tuple[str, ...] = _FORMATS
    if head[4:8] == b"ftyp":
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats = ("AVIF", "HEIF")
    elif head.startswith(jxl.SIGNATURES):
        import pillow_jxl  # noqa: F401  Importing registers it.

        check_size(jxl.jxl_size(file))
        formats = ("JXL",)
    try:
        image = Image.open(file, formats=formats)
        if (image.format, image.mode) == ("JXL", "LA"):  # The plugin garbles these at 16 bits.
            from imagecodecs import jpegxl_decode

            file.seek(0)
            image.load()
            image.frombytes(eight_bit(jpegxl_decode(file.read(), index=0)).tobytes())
        return _deep_netpbm(image, file) if image.format == "PPM" else image
    except UnidentifiedImageError as error:
        raise Unreadable(_why_unopened(file, head)) from error
    except OSError:
        _check_complete(file, head)
        raise


def _deep_netpbm(image: ImageFile.ImageFile, file: BinaryIO) -> Image.Image:
    """Pillow decodes colour of over 8 bits pixel by pixel in Python, and leaves grey unscaled."""
    check_size(image.size)
    codec, _, offset, arguments = image.tile[0]
    if codec == "ppm" and image.mode == "RGB" and isinstance(arguments, tuple):
        kind = np.dtype(">u2" if arguments[-1] > 255 else "u1")
        shape = image.height, image.width, 3
        data = b"".join(fingerprint.read_span(file, offset, kind.itemsize * math.prod(shape)))
        samples = np.frombuffer(data, kind).reshape(shape)
        return Image.fromarray(eight_bit(samples, math.log2(arguments[-1] + 1)))
    return image.convert("I;16") if image.mode == "I" else image


def _format_of(head: bytes) -> str | None:
    if head[4:8] == b"ftyp":
        return "HEIF"
    return next((name for start, name in _SIGNATURES.items() if head.startswith(start)), None)


def _check_complete(file: BinaryIO, head: bytes) -> None:
    """Raise if the file is cut short, which decoders tend to report as any other damage."""
    with suppress(KeyError):
        fingerprint.digest(_IMAGE_DATA[_format_of(head) or ""](file))


def _why_unopened(file: BinaryIO, head: bytes) -> str:
    _check_complete(file, head)
    if name := _format_of(head):
        return f"its {name} header is damaged, or describes a variant that is not supported"
    return "its content is not a picture in any supported format"
