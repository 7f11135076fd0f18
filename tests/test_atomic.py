import errno
import os

from annotool.atomic import replacing


def test_file_is_replaced_on_a_share_that_refuses_to_change_modes(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    (path := tmp_path / "a.xmp").write_bytes(b"old")
    monkeypatch.setattr(os, "chmod", refuse)
    with replacing(path) as draft:
        draft.write_bytes(b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]
