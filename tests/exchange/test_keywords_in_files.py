import subprocess

import imagecodecs
import pillow_heif
import pillow_jxl  # noqa: F401  Importing registers it.
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from annotool.errors import AnnotoolError
from annotool.exchange.embedded import read_embedded
from annotool.exchange.keyword_fields import Field, spell_fields
from annotool.exchange.keyword_files import keywords_in
from annotool.exchange.sidecar import Sidecar
from annotool.exchange.spelling import clean_path
from tests.exchange.keyworded import (
    HARD_NAMES,
    exiftool_reads,
    needs_exiftool,
    save_with_iptc,
    xmp,
)
from tests.media.pictures import save_photo

FACES_AND_HISTORY = """<!-- kept -->
<mwg-rs:Regions xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/"
 rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag><rdf:li>
 <rdf:Description mwg-rs:Name="Tom" mwg-rs:Type="Face"><mwg-rs:Extensions rdf:parseType="Resource">
 <dc:subject><rdf:Bag><rdf:li>of the face</rdf:li></rdf:Bag></dc:subject></mwg-rs:Extensions>
 </rdf:Description></rdf:li></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>
<darktable:history xmlns:darktable="http://darktable.sf.net/"><rdf:Seq>
 <rdf:li darktable:operation="exposure" darktable:params="0000803f"/></rdf:Seq></darktable:history>
"""


@pytest.mark.parametrize(
    ("fields", "tags"),
    [
        (
            {Field.SUBJECT: ["places", "Rome", "sea"], Field.LIGHTROOM: ["Places|Rome"]},
            {("Places", "Rome"), ("sea",)},
        ),
        ({Field.LIGHTROOM: ["Family|Tom", "Cats|Tom"]}, {("Family", "Tom"), ("Cats", "Tom")}),
        ({Field.LIGHTROOM: ["Music|AC/DC"], Field.DIGIKAM: ["Music/AC/DC"]}, {("Music", "AC/DC")}),
        ({Field.SUBJECT: ["Places/Rome"], Field.MICROSOFT: ["Places/Rome"]}, {("Places", "Rome")}),
        ({Field.SUBJECT: ["jpg", "sea"], Field.LIGHTROOM: ["darktable|format|jpg"]}, {("sea",)}),
        (
            {Field.SUBJECT: ["new"], Field.IPTC: ["stale"], Field.WINDOWS: ["old"]},
            {("new",), ("stale",), ("old",)},
        ),
        (
            {
                Field.SUBJECT: ["Крым", "Cão", "x" * 70],
                Field.IPTC: ["????", "CÃ£o", "x" * 64, "пёс"],
            },
            {("Крым",), ("Cão",), ("x" * 70,), ("пёс",)},
        ),
        ({Field.SUBJECT: ["Animals|Birds|Heron", "Heron"]}, {("Animals", "Birds", "Heron")}),
        ({Field.IPTC: ["holiday; summer;sand"]}, {("holiday",), ("summer",), ("sand",)}),
        ({Field.SUBJECT: ["a;b"], Field.IPTC: ["a;b"]}, {("a;b",)}),
        ({Field.IPTC: ["a"], Field.WINDOWS: ["A;b"]}, {("A",), ("b",)}),
        (
            {
                Field.ACDSEE: [
                    '<Categories><Category>A<Category Assigned="1">b</Category></Category>'
                    "</Categories>"
                ]
            },
            {("A", "b")},
        ),
    ],
)
def test_fields_are_read_as_their_programs_mean_them(fields, tags):
    assert set(keywords_in(fields)) == tags


names = st.text("ab/|;,<& \N{DIVISION SLASH}", min_size=1, max_size=4)
paths = st.lists(names, min_size=1, max_size=3).map(clean_path).filter(bool)


@given(
    st.lists(paths, max_size=4, unique_by=lambda path: str(path).replace("\u2215", "/")).map(set)
)
def test_tags_read_back_from_every_field(tags):
    assert set(keywords_in(spell_fields(tags, dict.fromkeys(Field, ())), tags)) == tags


@given(st.sets(paths.filter(lambda path: "\u2215" not in str(path)), max_size=4))
def test_tags_read_back_in_a_new_catalog(tags):
    assert set(keywords_in(spell_fields(tags, dict.fromkeys(Field, ())))) == tags


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic", "avif", "gif"])
@needs_exiftool
def test_xmp_is_read_in_every_container(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    Image.new("RGB", (64, 64)).save(path := tmp_path / f"a.{suffix}")
    subprocess.run(["exiftool", "-q", "-XMP-dc:Subject=sea", path], check=True)
    assert read_embedded(path) == {Field.SUBJECT: ["sea"]}


@pytest.mark.parametrize("is_recompressed", [False, True])
def test_jpeg_xl_has_its_keywords_in_plain_or_compressed_boxes(tmp_path, is_recompressed):
    exif, path = Image.Exif(), tmp_path / "a.jxl"
    exif[0x9C9E] = "犬\0".encode("utf-16-le")
    metadata = {"xmp": xmp(subject=["sea"]), "exif": exif.tobytes()}
    if is_recompressed:
        jpeg = save_photo(tmp_path / "a.jpg", **metadata).read_bytes()
        path.write_bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))
    else:
        Image.new("RGB", (64, 64)).save(path, **metadata)
    assert (b"brob" in path.read_bytes()) == is_recompressed
    assert read_embedded(path) == {Field.SUBJECT: ["sea"], Field.WINDOWS: ["犬"]}
    Image.new("RGB", (64, 64)).save(path)
    assert read_embedded(path) is None


def test_a_packet_is_mended_or_refused_but_never_taken_for_empty(tmp_path):
    packet = xmp(subject=["Black & White"])
    path = save_photo(tmp_path / "a.jpg", xmp=packet.replace(b"&amp;", b"&"))
    assert read_embedded(path) == {Field.SUBJECT: ["Black & White"]}
    with pytest.raises(AnnotoolError, match="XMP that cannot be read"):
        read_embedded(save_photo(path, xmp=packet.replace(b"</rdf:Bag>", b"")))


def test_digikams_field_alone_gives_a_slash_back():
    written = spell_fields([("Music", "AC/DC")], {})[Field.DIGIKAM]
    assert written[0].count("/") == 1
    assert set(keywords_in({Field.DIGIKAM: written})) == {("Music", "AC/DC")}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_iptc_with_no_charset_marker_has_its_accents(tmp_path, encoding):
    path = save_with_iptc(tmp_path / "a.jpg", ["Cão".encode(encoding), b"sea"])
    assert read_embedded(path) == {Field.IPTC: ["Cão", "sea"]}


def test_windows_keywords_are_read(tmp_path):
    exif = Image.Exif()
    exif[0x9C9E] = "犬;sea\0".encode("utf-16-le")
    path = save_photo(tmp_path / "a.jpg", exif=exif)
    assert set(keywords_in(read_embedded(path))) == {("犬",), ("sea",)}


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n " + data + b"\n\0\0",
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.replace(b"dc:", b"d:").replace(b":dc=", b":d="),
        lambda data: data.replace(b'begin=""', b'begin="\x1a"'),
        lambda data: data.replace(b">sea<", b"><rdf:value>sea</rdf:value><dc:type>x</dc:type><"),
    ],
)
def test_a_sidecar_reads_the_same_however_it_was_saved(tmp_path, resave):
    (tmp_path / "a.xmp").write_bytes(resave(xmp(FACES_AND_HISTORY, subject=["sea"])))
    assert Sidecar(tmp_path / "a.xmp").fields() == {Field.SUBJECT: ["sea"]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>', "DOCTYPE"),
        (xmp(subject=["sea"])[:-60], "not well-formed"),
        (b"<a>" * 5000 + b"</a>" * 5000, "depth"),
        (b"<html/>", "not XMP"),
    ],
    ids=["entities", "truncated", "deep", "other"],
)
def test_a_sidecar_that_is_not_xmp_is_refused(tmp_path, data, cause):
    (tmp_path / "a.xmp").write_bytes(data)
    with pytest.raises(AnnotoolError, match=cause):
        Sidecar(tmp_path / "a.xmp")


def test_a_new_sidecar_is_read_by_exiv2_as_digikam_and_darktable_do(tmp_path):
    fields = spell_fields(HARD_NAMES, {})
    Sidecar(tmp_path / "a.xmp").write(fields)
    assert read_embedded(tmp_path / "a.xmp").items() >= fields.items()


def without_keywords(metadata):
    ours = {field.value for field in Field} | {"SourceFile", "IFD0:XPKeywords"}
    return {name: value for name, value in metadata.items() if name not in ours}


@needs_exiftool
def test_face_regions_and_edit_history_survive_a_write(tmp_path):
    before, after = tmp_path / "before.xmp", tmp_path / "after.xmp"
    old = {"subject": ["old", "jpg"], "lightroom": ["darktable|format|jpg"], "microsoft": ["old"]}
    for path in (before, after):
        path.write_bytes(xmp(FACES_AND_HISTORY, **old))
    sidecar = Sidecar(after)
    sidecar.write(spell_fields([("Places", "Rome"), ("007",)], sidecar.fields()))

    was, now = exiftool_reads(before, after)
    assert "XMP-mwg-rs:RegionInfo" in was
    assert without_keywords(now) == without_keywords(was)
    assert b"<!-- kept -->" in after.read_bytes()
    assert now["XMP-dc:Subject"] == ["Places", "Rome", "007", "jpg"]
    assert now["XMP-lr:HierarchicalSubject"] == ["Places|Rome", "007", "darktable|format|jpg"]
    assert now["XMP-digiKam:TagsList"] == ["Places/Rome", "007"]
    assert now["XMP-microsoft:LastKeywordXMP"] == ["Places/Rome", "007"]
