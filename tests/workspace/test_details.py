import os
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

from annotool import open_collection
from annotool.exchange.embedded import read_contents
from annotool.media.capture import camera_time
from annotool.workspace.curating.finding import Query, matches_files
from annotool.workspace.learning import tag_selection
from tests.exchange.keyworded import needs_exiftool, save_with_iptc, xmp
from tests.media.pictures import save_photo, save_video

NAMESPACES = (
    'xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" '
    'xmlns:exif="http://ns.adobe.com/exif/1.0/"'
)


def saying(**properties):
    """Return a packet with properties such as `dc_title="Dawn"`."""
    named = {name.replace("_", ":"): text for name, text in properties.items()}
    return xmp("".join(f"<{name} {NAMESPACES}>{text}</{name}>" for name, text in named.items()))


def exif(taken=None, **tags):
    data = Image.Exif()
    data.update({Image.ExifTags.Base[name]: value for name, value in tags.items()})
    if taken:
        data.get_ifd(0x8769)[0x9003] = taken
    return data


def test_details_come_from_the_sidecar_then_xmp_then_exif_and_are_searched(tmp_path):
    camera = exif("2020:06:05 14:30:00", Make="NIKON CORPORATION", Model="NIKON D70", Artist="Ana")
    packet = saying(dc_title="Old", dc_description="Grey herons at the Café", photoshop_City="Wien")
    save_photo(tmp_path / "0018.jpg", 0, exif=camera, xmp=packet)
    (tmp_path / "0018.jpg.xmp").write_bytes(
        saying(
            dc_title="Dawn",
            photoshop_DateCreated="2020-06-05",
            exif_GPSLatitude="48,12.0N",
            exif_GPSLongitude="16,22,12W",
        )
    )
    save_photo(tmp_path / "heron.jpg", 1, exif=exif(ImageDescription="OLYMPUS DIGITAL CAMERA   "))
    scan = saying(xmp_CreateDate="2021-01-02T03:04:05", photoshop_DateCreated="1975")
    save_photo(tmp_path / "scan.jpg", 2, exif=exif("2021:01:02 03:04:05"), xmp=scan)
    told = []
    with open_collection(tmp_path, tell=told.append) as collection:
        details = collection.details("0018.jpg")
        assert details.pop("size").endswith(" kB")
        assert details == {
            "title": "Dawn",
            "caption": "Grey herons at the Café",
            "place": "Wien\n48.20000, -16.37000",
            "taken": "2020-06-05 14:30",
            "rating": "★★★★☆",
            "creator": "Ana",
            "camera": "NIKON D70",
        }
        assert list(collection.details("heron.jpg")) == ["size"]
        assert collection.details("scan.jpg")["taken"] == "1975-01-01"

        assert collection.search("heron") == ["heron.jpg", "0018.jpg"]
        assert told[-1] == "“heron”: 1 by file name, then 1 by caption or other fields."
        assert collection.search("0018.jpg") == collection.search("wien CAFE") == ["0018.jpg"]
        assert collection.search("heron", by="fields") == ["0018.jpg"]
        photos = collection.workspace.photos
        rated = photos.paths[matches_files(Query(min_rating=4), photos)]
        assert sorted(rated) == ["0018.jpg", "scan.jpg"]

        (tmp_path / "0018.jpg.xmp").unlink()
        collection.index()
        assert collection.search("old") == ["0018.jpg"]
        assert np.isnan(collection.workspace.photos.latitudes).all()


def test_cyrillic_iptc_is_read_again_once_its_code_page_is_named(tmp_path, annotool):
    save_with_iptc(tmp_path / "a.jpg", ["кот".encode("cp1251"), b"sea"])
    annotool("index", tmp_path)
    assert (
        "no code page" in annotool("index", tmp_path, "--iptc-code-page", "hex", fails=True).stderr
    )
    annotool("index", tmp_path, "--iptc-code-page", "1251")
    assert annotool("export", tmp_path).stdout == 'file,tags\na.jpg,"sea;кот"\n'


def test_a_video_whose_title_is_not_utf8_is_read(tmp_path):
    path = save_video(tmp_path / "a.avi", metadata={"title": "Cr?me"})
    path.write_bytes(path.read_bytes().replace(b"Cr?me", "Crème".encode("latin-1")))
    assert read_contents(path).details.title == "Cr\N{REPLACEMENT CHARACTER}me"


@needs_exiftool
def test_keywords_are_read_wherever_a_video_holds_them(tmp_path):
    fields = ["XMP-dc:Subject", "Keys:Keywords", "ItemList:Keyword", "Microsoft:Category"]
    for seed, field in enumerate(fields):
        path = save_video(tmp_path / f"{seed}.{'mov' if seed % 2 else 'mp4'}", seed=seed)
        words = ["sea,Crème"] if "Keyword" in field else ["sea", "Crème"]
        values = [f"-{field}={word}" for word in words]
        subprocess.run(["exiftool", "-q", "-overwrite_original", *values, path], check=True)
    save_video(tmp_path / "4.mkv", seed=4, metadata={"KEYWORDS": "sea, Crème", "title": "Tide"})
    with open_collection(tmp_path) as collection:
        assert collection.files("sea") == collection.files("Crème") == collection.files()
        assert collection.details("4.mkv")["title"] == "Tide"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")
@pytest.mark.parametrize(
    ("place", "taken"), [({}, "16:30"), ({"location": "+35.6800+139.6900/"}, "23:30")]
)
def test_a_videos_utc_time_becomes_local(tmp_path, place, taken):
    save_video(tmp_path / "a.mp4", metadata={"creation_time": "2021-06-05T14:30:00Z", **place})
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", "HOME-2")
        time.tzset()
        details = read_contents(tmp_path / "a.mp4").details
    time.tzset()
    assert camera_time(details.taken).strftime("%H:%M") == taken


def test_sidecars_that_are_not_read_are_named(tmp_path, annotool):
    save_photo(tmp_path / "a.jpg")
    for name in ("A.xmp", "a.jpg.xmp", "a_01.jpg.xmp", "b.xmp"):
        (tmp_path / name).write_bytes(xmp())
    for name in ("a.jpg.supplemental-metadata.json", "settings.json"):
        (tmp_path / name).write_text("{}")
    assert (
        "3 sidecars not read:\n"
        "  a.jpg.supplemental-metadata.json: JSON, as from Google Takeout\n"
        "  a_01.jpg.xmp: a duplicate in darktable\n"
        "  b.xmp: of no photo\n"
    ) in annotool("index", tmp_path).stderr


def test_a_caption_that_names_a_term_proposes_it_even_in_a_thesaurus(tmp_path, monkeypatch):
    monkeypatch.setattr(tag_selection, "MOST_TAGS", 4)
    monkeypatch.setattr(tag_selection, "MOST_UNUSED_TAGS", 1)
    herons = {f"{number}.jpg" for number in range(0, 24, 6)}
    for number in range(24):
        what = "Two grey herons" if number % 6 == 0 else f"A boat at pier {number % 5}"
        save_photo(tmp_path / f"{number}.jpg", number, xmp=saying(dc_description=what))
    with open_collection(tmp_path) as collection:
        collection.add_tags(["Birds|Grey heron", *"abcde"])
        collection.learn()
        assert "caption words" in collection.workspace.views.current().names
        confidences = collection.confidences("Grey heron")
        assert set(sorted(confidences, key=confidences.get)[-4:]) == herons
        collection.suggest(tmp_path / "out.csv", everything=True, tags=["a", "Grey heron"])
        assert len((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()) == 1 + 2 * 24
