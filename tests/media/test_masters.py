"""The files of archives: deep and planar TIFFs, Photoshop's, JPEG XL, and named colour spaces."""

import json
import os
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

from annotool.errors import AnnotoolError
from annotool.exchange.embedded import read_embedded
from annotool.exchange.keyword_fields import Field
from annotool.features.basic import basic_cache
from annotool.media.decode import full_picture, open_original
from annotool.media.still import Still
from annotool.media.thumbnails import Thumbnails
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import xmp
from tests.media.pictures import picture, save_photo

pillow_heif.register_heif_opener()
RGB = np.asarray(picture())
GREY = np.asarray(picture().convert("L"))
DEEP = RGB.astype(np.uint16) * 257
LAB = np.dstack(picture().convert("LAB").split())
SELECTION = np.where(np.arange(96) < 48, 255, 0).astype(np.uint8) * np.ones((64, 1), np.uint8)


def error(path, expected=RGB):
    expected = np.atleast_3d(expected).astype(float)
    return np.abs(np.asarray(full_picture(path), float) - expected).mean()


def save_psd(path, bands, mode, version=1, packet=b""):
    """Write a Photoshop file with no layers."""
    header = struct.pack(
        ">4sH6xHIIHH", b"8BPS", version, bands.shape[2], 64, 96, 8 * bands.itemsize, mode
    )
    planes = np.moveaxis(bands, 2, 0).astype(bands.dtype.newbyteorder(">")).tobytes()
    block = b"8BIM\4\x24\0\0" + len(packet).to_bytes(4) + packet + bytes(len(packet) % 2)
    resources = len(block).to_bytes(4) + block
    path.write_bytes(header + bytes(4) + resources + bytes(4 * version + 2) + planes)
    return path


@pytest.mark.parametrize(
    ("samples", "options", "expected"),
    [
        (GREY.astype(np.uint16) * 16, {"bitspersample": 12}, GREY),
        (GREY.astype(np.uint16) * 16, {"extratags": [(281, "H", 1, 4095)]}, GREY),
        (np.moveaxis(DEEP, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (
            DEEP,
            {"photometric": "rgb", "bigtiff": True, "byteorder": ">", "compression": "lzw"},
            RGB,
        ),
        (RGB / np.float32(255), {"photometric": "rgb", "compression": "zlib", "predictor": 3}, RGB),
        (GREY * np.float32(40), {}, GREY * (255 / GREY.max())),
        (~(GREY.astype(np.uint16) * 257), {"photometric": "miniswhite"}, GREY),
        (LAB ^ np.uint8([0, 128, 128]), {"photometric": "cielab"}, RGB),
        (LAB.astype(np.uint16) * 257, {"photometric": "icclab"}, RGB),
        (np.dstack([RGB, SELECTION]), {"photometric": "rgb", "extrasamples": [0]}, RGB),
    ],
    ids=[
        "12",
        "12 in 16",
        "planar",
        "big",
        "float",
        "measured",
        "inverted",
        "Lab",
        "ICC Lab",
        "selection",
    ],
)
def test_a_tiff_shows_its_picture(tmp_path, samples, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    assert error(tmp_path / "a.tif", expected) < 2


def test_a_deep_tiff_keeps_the_fingerprint_that_catalogs_have_for_it(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", DEEP, extratags=[(274, "H", 1, 6)])
    with open_original(path) as original, path.open("rb") as file:
        assert original.identify() == Still(file).identify()
    assert error(path, np.rot90(RGB, -1)) < 1


@pytest.mark.parametrize(
    ("name", "bands", "mode"),
    [
        ("a.psd", np.dstack([RGB, SELECTION]), 3),
        ("a.psd", DEEP, 3),
        ("a.psb", DEEP, 3),
        ("a.psd", LAB, 9),
        ("a.psd", ~np.asarray(picture().convert("CMYK")), 4),
        ("a.psd", (RGB / np.float32(255)) ** 2.2, 3),
    ],
    ids=["selection", "16", "PSB", "Lab", "CMYK", "32"],
)
def test_a_photoshop_file_shows_its_picture(tmp_path, name, bands, mode):
    path = save_psd(tmp_path / name, bands, mode, version=1 + name.endswith("b"))
    assert error(path) < 2
    assert Thumbnails(tmp_path).make(path)[0].size == (96, 64)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jxl", lambda: imagecodecs.jpegxl_encode(RGB, lossless=True)),
        ("a.jxl", lambda: imagecodecs.jpegxl_encode(RGB, distance=0.5, usecontainer=True)),
        ("a.jpf", lambda: imagecodecs.jpeg2k_encode(DEEP)),
        ("a.ppm", lambda: b"P6 96 64 65535\n" + DEEP.astype(">u2").tobytes()),
        ("a.ppm", lambda: b"P6 96 64 4095\n" + (DEEP >> 4).astype(">u2").tobytes()),
    ],
)
def test_other_masters_are_read_and_say_when_they_are_cut_short(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content())
    assert error(path) < 3
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(AnnotoolError, match=r"truncated|damaged"):
        full_picture(path)


def test_a_deep_grey_jpeg_xl_with_transparency_is_read(tmp_path):
    light = 255 * ((GREY / 255 + 0.055) / 1.055) ** 2.4  # The encoder takes 16 bits as linear.
    path, bands = tmp_path / "a.jxl", (np.dstack([light, SELECTION]) * 257).astype(np.uint16)
    path.write_bytes(imagecodecs.jpegxl_encode(bands, lossless=True))
    assert error(path, np.where(SELECTION, GREY, 255)) < 2


def test_the_keywords_in_the_large_formats_are_read(tmp_path):
    packet = xmp(subject=["sea"])
    save_psd(tmp_path / "a.psb", RGB, 3, version=2, packet=packet)
    tifffile.imwrite(tmp_path / "a.tif", RGB, bigtiff=True, extratags=[(700, "B", None, packet)])
    for path in tmp_path.iterdir():
        assert read_embedded(path) == {Field.SUBJECT: ["sea"]}


def test_a_jpeg_xl_over_the_limit_is_refused_from_its_header(tmp_path):
    header = 0b100 | 59_999 << 3 | 1 << 21
    (tmp_path / "a.jxl").write_bytes(b"\xff\x0a" + header.to_bytes(12, "little"))
    with pytest.raises(AnnotoolError, match="60000 × 60000"):
        full_picture(tmp_path / "a.jxl")


def test_adobe_rgb_that_only_exif_names_is_honoured(tmp_path):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    # sRGB's green in Adobe RGB (1998).
    Image.new("RGB", (8, 8), (144, 255, 60)).save(tmp_path / "a.jpg", exif=exif, quality=100)
    assert full_picture(tmp_path / "a.jpg").getpixel((4, 4)) == pytest.approx((0, 255, 0), abs=25)


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "shown"),
    [(12, 13, (200, 80, 60), (216, 69, 50)), (9, 16, (108,) * 3, (120,) * 3)],
    ids=["Display P3", "PQ"],
)
def test_colour_that_only_heifs_box_names_is_honoured(tmp_path, primaries, transfer, stored, shown):
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    image = Image.new("RGB", (64, 64), stored)
    image.save(tmp_path / "a.heic", quality=-1, matrix_coefficients=6, full_range_flag=1, **codes)
    assert full_picture(tmp_path / "a.heic").getpixel((4, 4)) == pytest.approx(shown, abs=6)


def test_index_and_status_count_what_was_passed_over(tmp_path, annotool):
    for name in ("IMG_10.jpg", "IMG_2.jpg"):
        save_photo(tmp_path / name, len(name))
    for name in ("a.PDF", "b.pdf", "c.eps", "notes", "IMG_2.jpg.xmp"):
        (tmp_path / name).touch()
    counts = "4 files: 2 .pdf, 1 with no extension, 1 .eps"
    assert counts in annotool("index", tmp_path).stderr
    assert counts in annotool("status", tmp_path).stdout
    assert json.loads(annotool("status", tmp_path, "--json").stdout)["passed_over"][".pdf"] == 2
    assert annotool("export", tmp_path).stdout == "file,tags\nIMG_2.jpg,\nIMG_10.jpg,\n"


def test_what_older_decoders_drew_or_refused_is_read_again(tmp_path, annotool):
    tifffile.imwrite(tmp_path / "a.tif", DEEP)
    save_photo(tmp_path / "b.jpg", 1)
    annotool("index", tmp_path)
    with Workspace(tmp_path) as workspace:
        key, features = workspace.photos.key(0), basic_cache(workspace.cache)
        thumbnail, right = Thumbnails(workspace.cache).path(key), features.rows([key])
        Image.new("RGB", (96, 64)).save(thumbnail)
        for piece in workspace.cache.glob("features/*/*.rows"):
            piece.unlink()
        features.add([key], np.zeros_like(right))
        with workspace.catalog.changing_files() as files:
            refused = next(file for file in workspace.catalog.files.each() if file.path == "b.jpg")
            files.save(refused._replace(problem="JPEG XL is not supported"))
        workspace.catalog.settings.set("version of the decoders", None)
    assert "not supported" not in annotool("index", tmp_path).stderr
    assert error(thumbnail) < 3
    assert np.array_equal(features.rows([key]), right)
