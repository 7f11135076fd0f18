"""The TIFFs of archives and scanners: deep, planar, floating-point or Lab, through tifffile."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PREDICTOR, SAMPLEFORMAT

from annotool.media.capture import exif_capture
from annotool.media.fingerprint import digest, read_span
from annotool.media.formats import TRUNCATED, Unreadable
from annotool.media.original import Identity
from annotool.media.pixels import check_size, finish, reduced_size, turned_size
from annotool.media.samples import Mode, Samples, eight_bit, picture_of

logging.getLogger("tifffile").disabled = True

_MODES: dict[int, Mode] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "RGB",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}
_JPEG_COMPRESSIONS = (6, 7, 33007, 34892)


class Tiff:
    """The first page of a TIFF."""

    frame_count = 1

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(0)
        pages = tifffile.TiffFile(file).pages
        if not pages:  # Its directory lies beyond the end.
            raise Unreadable(TRUNCATED)
        self._page = page = pages.first
        self._size = page.imagewidth, page.imagelength
        check_size(self._size)
        check_size((page.imagewidth, page.size // page.imagewidth // 5))
        if variant := _unsupported(page):
            raise Unreadable(f"it is a TIFF with {variant}, which is not supported")
        stated = page.tags.valueof(Base.Orientation)
        self._orientation = int(stated) if stated in range(1, 9) else 1

    def identify(self) -> Identity:
        exif = Image.Exif()
        with suppress(Exception):
            exif.bigtiff, exif.endian = self._page.parent.is_bigtiff, self._page.parent.byteorder
            exif.load_from_fp(self._file, self._page.offset)
        capture = exif_capture(exif)
        size = turned_size(self._size, self._orientation)
        return Identity(digest(self._image_data()), self._orientation, size, capture)

    def picture(self, side: int, frame: int = 0) -> Image.Image:
        page = self._page
        # The axes are planes, depth, height, width and interleaved samples.
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        if page.predictor == PREDICTOR.FLOATINGPOINT and page.parent.byteorder == ">":
            stored = max(stored, stored.byteswap(), key=_plausibility)  # Writers disagree.
        image = self._interpreted(np.moveaxis(stored, 0, -1).reshape(*stored.shape[1:3], -1))
        image.info["icc_profile"] = page.iccprofile
        return finish(image, reduced_size(self._size, side), self._orientation)

    def _interpreted(self, samples: Samples) -> Image.Image:
        page, mode = self._page, _MODES[self._page.photometric]
        bits = page.bitspersample if isinstance(page.bitspersample, int) else None
        # Cameras keep 10 to 14 bits in 16, and say so by the greatest value.
        top = int(np.max(page.tags.valueof(Base.MaxSampleValue, 0)))
        if bits == 16 and top in (1023, 4095, 16383) and samples.max() <= top:
            bits = top.bit_length()
        count = 1 if page.photometric == PHOTOMETRIC.PALETTE else Image.getmodebands(mode)
        if mode == "LAB" and samples.shape[2] < count:
            mode, count = "L", 1
        colours = samples[..., :count]
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            bands = eight_bit(page.colormap.T, 16 if page.colormap.max() > 255 else 8)[
                colours[..., 0]
            ]
        else:
            bands = eight_bit(colours, bits)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            bands = ~bands
        elif page.photometric == PHOTOMETRIC.CIELAB:
            bands[..., 1:] ^= 128
        elif page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG_COMPRESSIONS:
            bands = np.asarray(Image.frombytes("YCbCr", self._size, bands.tobytes()).convert("RGB"))

        # Any other extra sample is a saved selection, or a scanner's infrared.
        kind = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
        if kind == EXTRASAMPLE.UNSPECIFIED or samples.shape[2] <= count:
            return picture_of(bands, mode)
        alpha = eight_bit(samples[..., count], bits)
        # Some writers call it premultiplied when it is not, and then colours exceed it.
        if kind == EXTRASAMPLE.UNASSALPHA or (mode == "CMYK" and (bands.max(axis=2) > alpha).any()):
            return picture_of(bands, mode, alpha)
        if mode in ("L", "RGB"):  # Premultiplied: adding the rest lays it over white.
            bands = np.minimum(bands, alpha[..., None]) + ~alpha[..., None]
        return picture_of(bands, mode)

    def _image_data(self) -> Iterator[bytes]:
        """The same as `Still` takes from a TIFF."""
        colours = self._page.colormap
        yield repr(
            [self._size[0], None if colours is None else tuple(colours.ravel().tolist())]
        ).encode()
        for offset, length in zip(self._page.dataoffsets, self._page.databytecounts, strict=False):
            yield from read_span(self._file, offset, length)


def _unsupported(page: tifffile.TiffPage) -> str | None:
    """Name what is so rare, or so variously written, that its picture could not be trusted."""
    space, is_whole = page.photometric, page.sampleformat == SAMPLEFORMAT.UINT
    variants = {
        f"the colour space {getattr(space, 'name', space)}": space not in _MODES,
        f"the compression {getattr(page.compression, 'name', page.compression)}": (
            page.compression not in tifffile.TIFF.DECOMPRESSORS
        ),
        "24 bits a sample": page.bitspersample == 24 and page.predictor != PREDICTOR.FLOATINGPOINT,
        "several signed samples": page.sampleformat == SAMPLEFORMAT.INT
        and page.samplesperpixel > 1,
        "a palette and signed or floating-point samples": space == PHOTOMETRIC.PALETTE
        and not is_whole,
        "inverted grey that is transparent or floating-point": (
            space == PHOTOMETRIC.MINISWHITE and (page.samplesperpixel > 1 or not is_whole)
        ),
        "one bit of grey and one of transparency": (page.bitspersample, page.samplesperpixel)
        == (1, 2),
        "Lab colour in JPEG": _MODES.get(space) == "LAB" and page.compression in _JPEG_COMPRESSIONS,
    }
    return next((name for name, applies in variants.items() if applies), None)


def _plausibility(floats: Samples) -> int:
    """Count the values of an everyday size. Floats in the wrong byte order have any size."""
    sizes = np.abs(floats[:, ::8, ::8])
    return int(np.count_nonzero((sizes > 1e-4) & (sizes < 1e4)))
