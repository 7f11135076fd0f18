import io
import os
import struct
import sys
from datetime import UTC, datetime

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from annotool.errors import AnnotoolError
from annotool.media import decode
from annotool.media.decode import full_picture, open_original
from annotool.media.formats import VIDEO_FRAMES, Unreadable
from annotool.media.thumbnails import Thumbnails
from tests.media.pictures import exif, picture, save_photo, save_raw, save_video, save_with_preview

pillow_heif.register_heif_opener()

FORMATS = ["jpg", "png", "tif", "webp", "heic", "avif"]
TAKEN = "2021:06:05 14:30:00"
SECONDS = datetime(2021, 6, 5, 14, 30, tzinfo=UTC).timestamp()


def identify(path):
    with open_original(path) as original:
        return original.identify()


def difference(first, second):
    assert first.size == second.size
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def stored_as(orientation):
    """Return the pixels that a camera stores for an upright `picture()`, by EXIF's definition."""
    pixels = np.asarray(picture())
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return Image.fromarray(pixels.swapaxes(0, 1) if orientation >= 5 else pixels)


@pytest.mark.parametrize("extension", FORMATS)
def test_all_orientations_come_out_upright(tmp_path, extension):
    for orientation in range(1, 9):
        path = tmp_path / f"{orientation}.{extension.upper()}"
        stored_as(orientation).save(path, exif=exif(orientation))
        assert difference(full_picture(path), picture()) < 6, orientation
        assert identify(path).size == (96, 64)


def test_heic_with_its_rotation_only_in_exif_is_upright(tmp_path):
    data = Image.Exif()
    data[0x8769], data[0x0112] = {0xA002: 64, 0xA003: 96}, 1
    path = tmp_path / "a.heic"
    stored_as(6).save(path, exif=data.tobytes())
    plain, turned = (struct.pack(">HHIH", 0x0112, 3, 1, value) for value in (1, 6))
    path.write_bytes(path.read_bytes().replace(plain, turned))
    assert difference(full_picture(path), picture()) < 6


@pytest.mark.parametrize("extension", FORMATS)
def test_fingerprint_follows_the_picture_and_not_the_metadata(tmp_path, extension):
    plain = identify(save_photo(tmp_path / f"a.{extension}"))
    edited = identify(save_photo(tmp_path / f"b.{extension}", exif=exif(6, TAKEN), xmp=b"<x/>"))
    other = identify(save_photo(tmp_path / f"c.{extension}", seed=1))
    assert plain.fingerprint == edited.fingerprint != other.fingerprint
    assert plain.key != edited.key
    assert (plain.capture.time, edited.capture.time) == (None, SECONDS)


def test_jpeg_fingerprint_ignores_comments_trailers_and_stray_bytes(tmp_path):
    content = save_photo(tmp_path / "a.jpg", comment="hello", progressive=True).read_bytes()
    (tmp_path / "b.jpg").write_bytes(content.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"trailer")
    plain = save_photo(tmp_path / "c.jpg", progressive=True)
    assert identify(tmp_path / "b.jpg").fingerprint == identify(plain).fingerprint


def test_cameras_preview_serves_only_when_it_is_large_whole_and_of_the_same_shape(tmp_path):
    def shown(preview_size, side=64, cut=0):
        path, preview = tmp_path / "a.jpg", picture(1, preview_size)
        save_with_preview(path, picture(0, (600, 400)), preview, exif=exif(3))
        os.truncate(path, path.stat().st_size - cut)
        upright = full_picture(path, side=side).rotate(180)
        return [difference(upright, picture(seed, upright.size)) < 4 for seed in (0, 1)].index(True)

    assert shown((300, 200)) == 1
    assert shown((300, 200), side=150) == shown((300, 170)) == shown((300, 200), cut=500) == 0


def test_png_fingerprint_ignores_text(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "IDAT")
    titled = save_photo(tmp_path / "a.png", pnginfo=text)
    assert identify(titled).key == identify(save_photo(tmp_path / "b.png")).key


@pytest.mark.parametrize(
    ("gps", "place"),
    [
        ({1: "S", 2: (33, 51, 36), 3: "E", 4: (151, 12, 0)}, (-33.86, 151.2)),
        ({1: "N", 2: (0, 0, 0), 3: "E", 4: (0, 0, 0)}, (None, None)),
        ({1: "N", 2: (95, 0, 0), 3: "W", 4: (1, 0, 0)}, (None, None)),
        ({1: "N", 2: (48, 0, 0)}, (None, None)),
    ],
)
def test_place_is_read_unless_it_is_none(tmp_path, gps, place):
    data = exif(taken="0000:00:00 00:00:00", gps=gps)
    capture = identify(save_photo(tmp_path / "a.jpg", exif=data)).capture
    assert (capture.latitude, capture.longitude) == pytest.approx(place)
    assert capture.time is None


@pytest.mark.parametrize(
    ("mode", "name"),
    [("CMYK", "a.jpg"), ("CMYK", "a.tif"), ("P", "a.png"), ("P", "a.gif"), ("RGB", "a.bmp")],
)
def test_other_colour_modes_become_rgb(tmp_path, mode, name):
    (picture().quantize() if mode == "P" else picture().convert(mode)).save(tmp_path / name)
    assert difference(full_picture(tmp_path / name), picture()) < 8


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, name):
    grey = picture().convert("L")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save(tmp_path / name)
    assert difference(full_picture(tmp_path / name), grey.convert("RGB")) == 0


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0})]
)
def test_transparency_shows_as_white(tmp_path, mode, options):
    Image.new(mode, (8, 8)).save(tmp_path / "a.png", **options)
    assert full_picture(tmp_path / "a.png").getpixel((4, 4)) == (255, 255, 255)


def test_large_picture_reduced_in_strips_matches_a_plain_reduction(tmp_path):
    picture(size=(1200, 800)).convert("RGBA").save(tmp_path / "a.tif")
    assert difference(full_picture(tmp_path / "a.tif", side=64), picture()) < 1


def test_first_page_stands_for_a_multi_page_file(tmp_path):
    path = save_photo(tmp_path / "a.tif", save_all=True, append_images=[picture(1, (20, 20))])
    assert difference(full_picture(path), picture()) == 0


def test_icc_profile_is_applied_and_a_damaged_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for profile, colour in ((swapped, (0, 0, 255)), (b"nonsense", (255, 0, 0))):
        Image.new("RGB", (8, 8), "red").save(tmp_path / "a.png", icc_profile=profile)
        assert full_picture(tmp_path / "a.png").getpixel((0, 0)) == pytest.approx(colour, abs=2)


def test_raw_without_a_preview_is_developed_upright(tmp_path):
    name = os.fsdecode(b"\xe9.DNG") if sys.platform == "linux" else "é.DNG"
    path = save_raw(tmp_path / name, orientation=6, taken=TAKEN)
    expected = picture().rotate(-90, expand=True).convert("L")
    developed = full_picture(path).convert("L")
    assert np.corrcoef(np.ravel(developed), np.ravel(expected))[0, 1] > 0.8
    assert identify(path).capture.time == SECONDS
    assert identify(path).fingerprint == identify(save_raw(tmp_path / "b.dng")).fingerprint


@pytest.mark.parametrize("extension", ["mp4", "mkv", "avi"])
def test_video_frames_run_from_start_to_end(tmp_path, extension):
    thumbnails = Thumbnails(tmp_path)
    identity, _ = thumbnails.make(save_video(tmp_path / f"a.{extension}"))
    brightness = [np.mean(frame) for frame in thumbnails.frames(identity.key)]
    assert len(brightness) == VIDEO_FRAMES
    assert np.all(np.diff(brightness) > 0)
    assert brightness[0] < np.mean(thumbnails.load(identity.key))


def test_video_metadata_is_read_and_is_no_part_of_the_fingerprint(tmp_path):
    metadata = {"date": "2021-06-05T14:30:00+02:00", "location": "+48.2000-016.3700/"}
    dated = identify(save_video(tmp_path / "a.mp4", metadata=metadata))
    assert dated.capture.time == SECONDS
    assert (dated.capture.latitude, dated.capture.longitude) == pytest.approx((48.2, -16.37), 1e-4)
    assert dated.fingerprint == identify(save_video(tmp_path / "b.mp4")).fingerprint
    assert dated.fingerprint != identify(save_video(tmp_path / "c.mp4", seed=1)).fingerprint


def test_playlist_named_like_a_video_does_not_open_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "a.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(AnnotoolError, match="not a video"):
        full_picture(tmp_path / "list.mp4")


def test_video_without_the_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "find_spec", lambda name: None)
    with pytest.raises(Unreadable, match="pip install av") as caught:
        identify(save_video(tmp_path / "a.mp4"))
    assert not caught.value.lasting


@pytest.mark.parametrize(
    ("size", "expected"), [((1500, 1000), (384, 256)), ((100, 80),) * 2, ((3000, 1),) * 2]
)
def test_thumbnail_has_a_short_side_of_256_and_is_never_enlarged(tmp_path, size, expected):
    thumbnails = Thumbnails(tmp_path)
    identity, is_new = thumbnails.make(save_photo(tmp_path / "a.jpg", size=size, quality=95))
    assert is_new
    assert difference(thumbnails.load(identity.key), picture(0, expected)) < 2
    assert thumbnails.make(tmp_path / "a.jpg") == (identity, False)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("extension", [*FORMATS, "gif", "bmp"])
def test_truncated_file_is_named_as_such(tmp_path, extension, share):
    path = save_photo(tmp_path / f"a.{extension}", size=(200, 200))
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(Unreadable, match="truncated") as caught:
        Thumbnails(tmp_path).make(path)
    assert caught.value.lasting


@pytest.mark.parametrize(
    ("content", "reason"), [(b"", "empty"), (b"<html></html>", "not a picture"), (None, "no such")]
)
def test_other_failures_name_the_file_and_the_cause(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(AnnotoolError, match=f"a.jpg.*{reason}"):
        full_picture(tmp_path / "a.jpg")


def test_picture_over_the_limit_is_refused_from_its_header(tmp_path):
    content = save_photo(tmp_path / "a.jpg").read_bytes()
    huge = content.replace(struct.pack(">HH", 64, 96), struct.pack(">HH", 60_000, 60_000), 1)
    (tmp_path / "a.jpg").write_bytes(huge)
    with pytest.raises(Unreadable, match="over the limit of 1000 megapixels"):
        identify(tmp_path / "a.jpg")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_damage_gives_a_picture_or_a_reason(tmp_path, kind, recwarn):
    picture(size=(16, 16)).save(sound := io.BytesIO(), kind, exif=exif(6, TAKEN))

    @settings(max_examples=30)
    @given(st.dictionaries(st.integers(0, sound.tell() - 1), st.integers(0, 255), max_size=4))
    def check(damage):
        content = bytes(damage.get(place, byte) for place, byte in enumerate(sound.getvalue()))
        (tmp_path / "a.jpg").write_bytes(content)
        try:
            identity, _ = Thumbnails(tmp_path).make(tmp_path / "a.jpg")
        except Unreadable as error:
            assert error.reason
        else:
            assert Thumbnails(tmp_path).load(identity.key).mode == "RGB"

    check()
