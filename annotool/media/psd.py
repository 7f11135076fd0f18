"""Photoshop's PSD and PSB, by the merged picture that they hold, through psd-tools."""

import io
import logging
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import ColorMode, Resource
from psd_tools.psd.color_mode_data import ColorModeData
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResources

from annotool.media.capture import exif_capture
from annotool.media.fingerprint import digest, read_span
from annotool.media.formats import TRUNCATED, Unreadable
from annotool.media.original import Identity
from annotool.media.pixels import check_size, finish, reduced_size
from annotool.media.samples import Mode, eight_bit, picture_of

logging.getLogger("psd_tools").setLevel(logging.CRITICAL)

_MODES: dict[ColorMode, Mode] = {ColorMode.RGB: "RGB", ColorMode.CMYK: "CMYK", ColorMode.LAB: "LAB"}
_TYPES = {8: "u1", 16: ">u2", 32: ">f4"}
_GAMMA = 2.2


class Psd:
    """The layers are skipped. Photoshop, unlike some others, lays the merged picture over white."""

    frame_count = 1

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._header = FileHeader.read(file)
        self._size = self._header.width, self._header.height
        check_size(self._size)
        self._palette = ColorModeData.read(file).value
        self._resources = ImageResources.read(file)
        width = 4 * self._header.version
        layers = int.from_bytes(file.read(width))
        self._start = file.tell() + layers
        # Only a negative number of layers makes the first extra channel the transparency.
        # Otherwise it is a saved selection.
        counted = layers and int.from_bytes(file.read(width))
        self._has_alpha = bool(counted) and int.from_bytes(file.read(2), signed=True) < 0
        self._length = file.seek(0, io.SEEK_END) - self._start
        if self._length <= 2:
            raise Unreadable(TRUNCATED)
        version = self._resources.get_data(Resource.VERSION_INFO)
        self._is_merged = version is None or version.has_composite

    def identify(self) -> Identity:
        exif = Image.Exif()
        with suppress(Exception):
            exif.load(self._resources.get_data(Resource.EXIF_DATA_1))
        capture = exif_capture(exif)
        return Identity(self._fingerprint(), 1, self._size, capture)

    def picture(self, side: int, frame: int = 0) -> Image.Image:
        image = self._merged() if self._is_merged else self._composed()
        if self._header.depth < 32:
            image.info["icc_profile"] = self._resources.get_data(Resource.ICC_PROFILE)
        return finish(image, reduced_size(self._size, side), 1)

    def _merged(self) -> Image.Image:
        header, (width, height) = self._header, self._size
        self._file.seek(self._start)
        data = ImageData.read(self._file).get_data(header, split=False)
        assert isinstance(data, bytes)
        if header.depth == 1:
            return Image.frombytes("1", self._size, data, "raw", "1;I")
        mode = _MODES.get(header.color_mode, "L")
        planes = np.frombuffer(data, _TYPES[header.depth]).reshape(-1, height, width)
        samples = np.moveaxis(planes[: Image.getmodebands(mode)], 0, -1)
        # 32 bits hold linear light, and CMYK holds what the ink leaves.
        bands = eight_bit(samples.clip(0, 1) ** (1 / _GAMMA) if header.depth == 32 else samples)
        alpha = None
        if self._has_alpha and len(planes) > bands.shape[2] and mode != "LAB":
            opacity = eight_bit(planes[bands.shape[2]])
            is_over_white = (bands.min(axis=2) >= ~opacity - np.int16(2)).all()
            alpha = None if is_over_white else opacity
        image = picture_of(~bands if mode == "CMYK" else bands, mode, alpha)
        if header.color_mode == ColorMode.INDEXED:
            image.putpalette(np.frombuffer(self._palette, np.uint8).reshape(3, -1).T.tobytes())
        return image

    def _composed(self) -> Image.Image:
        self._file.seek(0)
        with suppress(ImportError):  # Shapes and effects would need more packages.
            if image := PSDImage.open(self._file).composite(apply_icc=False):
                return image
        raise Unreadable("it holds no merged picture: save it with Maximize Compatibility")

    def _fingerprint(self) -> str:
        """That of the pixels where Pillow reads them, as for a GIF, and else of the stored data."""
        if not self._is_merged:
            return digest([self._composed().tobytes()])
        with suppress(OSError, KeyError, ValueError):
            image = Image.open(self._file, formats=["PSD"])
            return digest([repr([image.size, image.getpalette()]).encode(), image.tobytes()])
        return digest(read_span(self._file, self._start, self._length))
