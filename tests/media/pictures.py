"""Small real photo files for tests."""

import io
import struct

import numpy as np
from PIL import Image, TiffImagePlugin, TiffTags
from PIL.ExifTags import IFD, Base


def picture(seed=0, size=(96, 64)):
    """Return smooth blotches of colour that differ for each seed."""
    blotches = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)


def exif(orientation=None, taken=None, gps=None):
    """Return EXIF data; `taken` is like "2020:01:02 03:04:05", `gps` a dictionary of tags."""
    data = Image.Exif()
    if orientation:
        data[Base.Orientation] = orientation
    if taken:
        data[IFD.Exif] = {Base.DateTimeOriginal: taken}
    if gps:
        data[IFD.GPSInfo] = gps
    return data.tobytes()


def save_photo(path, seed=0, size=(96, 64), **options):
    """Write `picture(seed)` in the format that the name says, and return the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(seed, size).save(path, **options)
    return path


def photo_folder(folder, count=6):
    """Fill a folder with `0.jpg`, `1.jpg`, ..., and return it."""
    for number in range(count):
        save_photo(folder / f"{number}.jpg", number)
    return folder


def save_video(path, seed=0, frames=24, metadata=()):
    """Write a video that brightens from black to `picture(seed)`."""
    import av

    with av.open(str(path), "w") as container:
        container.metadata.update(metadata)
        stream = container.add_stream("mpeg4", rate=24, width=96, height=64)
        for number in range(frames):
            pixels = (np.asarray(picture(seed)) * (number / (frames - 1))).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


def save_raw(path, seed=0, size=(96, 64), orientation=1, taken=None):
    """Write a minimal DNG with no preview, whose sensor saw `picture(seed)`."""
    light = np.asarray(picture(seed, size), np.uint16) * 256
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for tag, kind, value in (
        (Base.Make, TiffTags.ASCII, "Test"),
        (Base.Model, TiffTags.ASCII, "Camera"),
        (Base.Orientation, TiffTags.SHORT, orientation),
        (Base.CFARepeatPatternDim, TiffTags.SHORT, (2, 2)),
        (33422, TiffTags.BYTE, b"\0\1\1\2"),
        (Base.DNGVersion, TiffTags.BYTE, b"\1\4\0\0"),
        (Base.DateTimeOriginal, TiffTags.ASCII, taken or " "),
    ):
        tags.tagtype[tag], tags[tag] = kind, value
    content = io.BytesIO()
    Image.fromarray(mosaic).save(content, "TIFF", tiffinfo=tags)
    grey, colour_filtered = (struct.pack("<HHIH", 262, 3, 1, value) for value in (1, 32803))
    path.write_bytes(content.getvalue().replace(grey, colour_filtered, 1))
    return path


def save_with_preview(path, image, preview, **options):
    """Write a JPEG with a second one appended as its large thumbnail (CIPA DC-007)."""
    image.save(content := io.BytesIO(), "MPO", save_all=True, append_images=[preview], **options)
    data = bytearray(content.getvalue())
    primary = data.index(struct.pack("<I", 0x030000), data.index(b"MPF\0") + 54)
    struct.pack_into("<I", data, primary + 16, 0x010002)
    path.write_bytes(data)
    return path
