import os

import pytest

from annotool.errors import AnnotoolError
from annotool.media.scan import scan


def touch(root, *names, content=b""):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def test_finds_photos_and_skips_hidden_and_housekeeping_files(tmp_path):
    photos = {"a.JPG", "b/c.Nef", "b/d/Cão 写真.heic", "e.MOV", "f.jpg/g.png"}
    touch(tmp_path, *photos, "a.JPG.xmp", "._a.JPG", "README", "jpg", "x Previews.lrdata/a.jpg")
    touch(tmp_path, "Photos Library.photoslibrary/resources/derivatives/0/a.jpeg")
    touch(tmp_path, ".hidden/a.jpg", "b/@eaDir/a.jpg", "#recycle/a.jpg", "$RECYCLE.BIN/a.jpg")
    touch(tmp_path, "no extension", content=b"\xff\xd8\xff\xe0")
    assert set(scan(tmp_path).stamps) == photos | {"no extension"}


@pytest.mark.skipif(os.name != "posix", reason="links need privileges")
def test_follows_links_but_lists_each_folder_once(tmp_path):
    touch(tmp_path, "root/real/a.jpg", "elsewhere/b.jpg", "outside.jpg")
    root = tmp_path / "root"
    links = {"alias": "real", "real/loop": "..", "up": "..", "out": "../elsewhere"}
    for name, target in (links | {"self.jpg": "self.jpg", "broken.jpg": "nowhere"}).items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.jpg")
    assert set(scan(root).stamps) == {"real/a.jpg", "out/b.jpg"}


def test_missing_folder_is_an_error_and_not_an_empty_listing(tmp_path):
    with pytest.raises(AnnotoolError, match="gone"):
        scan(tmp_path / "gone")
