"""What the commands must never overwrite, and never name."""

import json
import os
from dataclasses import replace

import click
import pytest

from annotool import __main__ as program
from annotool.workspace.curating import organising, tagging
from annotool.workspace.workspace import Workspace
from tests.media.pictures import save_photo


@pytest.mark.parametrize("command", ["export", "suggest", "check"])
def test_output_never_replaces_a_photo_a_sidecar_or_the_catalog(folder, annotool, command):
    photo = next(folder.rglob("*.jpg"))
    (sidecar := photo.with_suffix(".xmp")).write_text("<x:xmpmeta xmlns:x='adobe:ns:meta/'/>")
    (raw := folder.parent / "elsewhere.NEF").write_bytes(b"MM\0*")
    unnamed = save_photo(folder.parent / "scan", format="JPEG")
    for target in (photo, sidecar, raw, unnamed, folder / ".annotool" / "catalog.sqlite"):
        before = target.read_bytes()
        assert "never overwritten" in annotool(command, folder, "-o", target, fails=True).stderr
        assert target.read_bytes() == before
    annotool(command, folder, "-o", folder / ".annotool" / "catalog.sqlite-journal", fails=True)


def test_an_earlier_export_is_replaced(folder, annotool):
    (folder / "tags.csv").write_text("old")
    annotool("export", folder, "-o", folder / "tags.csv")
    assert (folder / "tags.csv").read_text().startswith("file,tags")


def test_a_private_tag_is_written_only_when_it_is_named(folder, annotool, tmp_path):
    with Workspace(folder) as workspace:
        tagging.add_tags(workspace, [1, 9, 17, 33], [("Hidden", "secret")])
        tagging.set_done(workspace, range(1, 64, 4), True)
        vocabulary = workspace.labels.vocabulary
        hidden = vocabulary[vocabulary.find(("Hidden",))]
        organising.change_tag(workspace, replace(hidden, private=True))
    quick = ("--model", "ogl", "--splits", "2", "--by-tag")
    for command in (["suggest", "--all"], ["check"], ["status", "--json"], ["evaluate", *quick]):
        output = annotool(command[0], folder, *command[1:]).output
        assert "secret" not in output
        assert "Hidden" not in output
    assert json.loads(annotool("status", folder, "--json").stdout)["photos_by_tag"]
    rows = annotool("suggest", folder, "--all", "--tag", "Hidden|secret").stdout.splitlines()
    assert {row.split(",")[1] for row in rows[1:]} == {"Hidden|secret"}


def test_brackets_in_a_name_are_no_pattern_on_windows(tmp_path, monkeypatch):
    class Windows:
        name, environ, path = "nt", os.environ, os.path

    for name in ("Trip [2020]", "Trip 2"):
        save_photo(tmp_path / name / "a.jpg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", Windows)
    monkeypatch.setattr("sys.argv", ["annotool", "index", "Trip [2020]"])
    with pytest.raises(SystemExit):
        program.main()
    assert [path.parent.name for path in tmp_path.glob("*/.annotool")] == ["Trip [2020]"]
