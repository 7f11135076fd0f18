import os
import subprocess
from contextlib import closing

import pytest
from PIL import Image

from annotool import atomic
from annotool.errors import AnnotoolError
from annotool.exchange.embedded import read_embedded
from annotool.exchange.embedding import Unsafe, embed, rehearse
from annotool.exchange.exiftool import ExifTool
from annotool.exchange.keyword_files import keywords_in
from annotool.workspace.curating import tagging
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import (
    HARD_NAMES,
    exiftool_reads,
    needs_exiftool,
    save_with_iptc,
    xmp,
)
from tests.media.pictures import save_photo

pytestmark = needs_exiftool
MOTION = '<c:MotionPhoto xmlns:c="http://ns.google.com/photos/1.0/camera/">1</c:MotionPhoto>'


@pytest.fixture(scope="module")
def exiftool():
    with closing(ExifTool()) as program:
        yield program


def write(exiftool, path, tags, **options):
    embedding = rehearse(exiftool, path, tags, **options)
    embed(exiftool, path, embedding)
    return embedding


def set_fields(path, *assignments):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *assignments, path], check=True)
    return path


@pytest.mark.parametrize("name", ["-a é.jpg", "a.png", "a.tif", "a.webp"])
def test_hard_names_are_embedded_once_and_the_picture_stays(tmp_path, exiftool, name):
    path = save_photo(tmp_path / name)
    with Image.open(path) as image:
        pixels = image.tobytes()
    tags = [*HARD_NAMES, ("True",)]
    assert write(exiftool, path, tags).added == tags
    assert set(keywords_in(read_embedded(path))) == set(tags)
    with Image.open(path) as image:
        assert image.tobytes() == pixels
    assert rehearse(exiftool, path, tags) is None
    assert list(tmp_path.iterdir()) == [path]


def test_date_attributes_and_hard_links_are_kept(tmp_path, exiftool):
    path, link = save_photo(tmp_path / "a.jpg"), tmp_path / "b.jpg"
    link.hardlink_to(path)
    (tmp_path / "a.jpg_exiftool_tmp").write_bytes(b"left by a crash")
    if hasattr(os, "setxattr"):
        os.setxattr(path, "user.origin", b"archive")
    os.utime(path, (1e9, 1e9))
    plans = [rehearse(exiftool, name, [("sea",)]) for name in (path, link)]
    assert "hard links" in plans[0].remarks[0]
    embed(exiftool, path, plans[0])
    embed(exiftool, link, plans[1])
    assert path.samefile(link)
    assert path.stat().st_mtime == 1e9
    assert set(keywords_in(read_embedded(link))) == {("sea",)}
    if hasattr(os, "getxattr"):
        assert os.getxattr(path, "user.origin") == b"archive"


def test_a_write_that_fails_half_way_leaves_a_whole_photo(tmp_path, exiftool, monkeypatch):
    def half(source, target):
        target.write(b"torn")
        raise OSError(5, "Input/output error")

    path = save_photo(tmp_path / "a.jpg")
    embedding = rehearse(exiftool, path, [("sea",)])
    monkeypatch.setattr(atomic.shutil, "copyfileobj", half)
    with pytest.raises(AnnotoolError, match="Input/output"):
        embed(exiftool, path, embedding)
    with Image.open(path) as image:
        image.load()


def test_a_photo_edited_after_the_preview_is_left_alone(tmp_path, exiftool):
    path = save_photo(tmp_path / "a.jpg")
    embedding = rehearse(exiftool, path, [("sea",)])
    theirs = save_photo(path, xmp=xmp(subject=["theirs"])).read_bytes()
    with pytest.raises(AnnotoolError, match="another program"):
        embed(exiftool, path, embedding)
    assert path.read_bytes() == theirs


def test_iptc_turns_to_utf8_for_cyrillic_and_its_digest_follows(tmp_path, exiftool):
    path = set_fields(save_with_iptc(tmp_path / "a.jpg", [b"sea"]), "-IPTCDigest=new")
    embedding = write(exiftool, path, [("sea",), ("Москва",), ("long " * 20 + "word",)])
    now = exiftool_reads(path)[0]
    assert now["IPTC:Keywords"] == ["sea", "Москва"]
    assert now["Photoshop:IPTCDigest"] == now["File:CurrentIPTCDigest"]
    assert embedding.remarks == [f"IPTC cannot hold {'long ' * 20}word"]


def test_iptc_with_a_latin_caption_keeps_its_code_page(tmp_path, exiftool):
    path = set_fields(save_with_iptc(tmp_path / "a.jpg", [b"sea"]), "-Caption-Abstract=Cão")
    embedding = write(exiftool, path, [("sea",), ("Москва",), ("Café",)])
    now = exiftool_reads(path)[0]
    assert (now["IPTC:Keywords"], now["IPTC:Caption-Abstract"]) == (["sea", "Café"], "Cão")
    assert "Москва" in now["XMP-dc:Subject"]
    assert embedding.remarks == ["IPTC cannot hold Москва"]


def test_a_private_word_leaves_every_keyword_field_and_other_words_stay(tmp_path, exiftool):
    path = set_fields(
        save_photo(tmp_path / "a.jpg"),
        "-XMP-pdf:Keywords=theirs, Smith, John, more",
        "-XMP-xmp:Keywords=smith, john",
        "-XMP-expressionmedia:CatalogSets=People|Smith, John",
        "-XMP-expressionmedia:CatalogSets=Other|Set",
        "-IPTC:SupplementalCategories=Smith, John",
        "-XMP-mwg-kw:KeywordInfo={Hierarchy=[{Keyword=People,Children=[{Keyword=Smith|, John}]}]}",
        "-XMP-dc:Description=With Smith, John",
    )
    embedding = write(exiftool, path, [], private=[("People", "Smith, John")])
    now = exiftool_reads(path)[0]
    assert [name for name in now if "john" in str(now[name]).lower()] == ["XMP-dc:Description"]
    assert now["XMP-pdf:Keywords"] == "theirs, more"
    assert now["XMP-expressionmedia:CatalogSets"] == ["Other|Set"]
    assert {"also from XMP-pdf:Keywords", "a private word stays in XMP-dc:Description"} < set(
        embedding.remarks
    )


def test_a_word_that_only_iptc_holds_is_in_the_preview_if_it_goes(tmp_path, exiftool):
    path = save_with_iptc(tmp_path / "a.jpg", [b"only"], xmp=xmp(subject=["sea"]))
    assert write(exiftool, path, [("sea",), ("sky",)]).removed == [("only",)]


@pytest.mark.parametrize(
    ("packet", "reason"),
    [
        (xmp(subject=["a and b"]).replace(b" and ", b" & "), "XMP is damaged|cannot be read"),
        (xmp(MOTION), "motion photo"),
    ],
    ids=["bare ampersand", "motion photo"],
)
def test_what_is_unsafe_is_not_embedded(tmp_path, exiftool, packet, reason):
    with pytest.raises(Unsafe, match=reason):
        rehearse(exiftool, save_photo(tmp_path / "a.jpg", xmp=packet), [("sea",)])


def test_a_rewrite_that_would_change_another_field_is_caught(tmp_path, exiftool, monkeypatch):
    rewrite = exiftool.rewrite
    monkeypatch.setattr(exiftool, "rewrite", lambda p, v: rewrite(p, v | {"XMP-xmp:Rating": []}))
    with pytest.raises(Unsafe, match="Rating would change too"):
        rehearse(exiftool, save_photo(tmp_path / "a.jpg", xmp=xmp()), [("sea",)])


def test_a_photo_that_cannot_be_embedded_gets_the_sidecar_of_its_preview(tmp_path, annotool):
    save_photo(tmp_path / "motion.jpg", 0, xmp=xmp(MOTION))
    save_photo(tmp_path / "named.png", 1, format="JPEG")
    save_photo(tmp_path / "plain.jpg", 2)
    annotool("index", tmp_path)
    with Workspace(tmp_path) as workspace:
        tagging.add_tags(workspace, [0, 1, 2], [("sea",)])
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*g")}

    result = annotool("export", tmp_path, "--format", "embedded", "--yes")

    files = [path for path in tmp_path.iterdir() if path.is_file()]
    changed = sorted(path.name for path in files if path.read_bytes() != before.get(path))
    assert changed == ["motion.jpg.xmp", "named.png.xmp", "plain.jpg"]
    assert result.stdout.splitlines() == [f"{name}: add sea" for name in changed]
    assert all(words in result.stderr for words in ("motion photo", "Wrote 3 files", "digiKam"))
