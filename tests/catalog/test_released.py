"""Each file in `released/` was written by the version that released its format.

`1-desk` and `1-laptop` are two copies of one catalog, edited apart. `make.py` writes the newest.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from annotool.catalog import schema
from annotool.catalog.files import FileRecord
from annotool.catalog.merging.tables import work_tables
from annotool.terms import Source
from annotool.workspace.curating.finding import saved_queries
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.location import locate
from annotool.workspace.workspace import Workspace

RELEASED = Path(__file__).with_name("released")


def install(name, folder):
    (folder / ".annotool").mkdir(parents=True)
    return shutil.copyfile(RELEASED / f"{name}.sqlite", folder / ".annotool" / "catalog.sqlite")


def assert_holds(exported, backup):
    """Each line of the backup, but for the header and history, is in the export."""
    lines = [map(json.loads, text.splitlines()[1:]) for text in (exported, backup.read_text())]
    for new, old in zip(*lines, strict=False):
        if "table" not in old and "checksum" not in old:
            assert old == {name: new[name] for name in old}


@pytest.mark.parametrize("name", ["1-desk", "2"])
@pytest.mark.parametrize("read_only", [False, True])
def test_catalog_exports_what_its_own_version_did(tmp_path, annotool, monkeypatch, name, read_only):
    catalog = install(name, tmp_path)
    monkeypatch.setattr(os, "access", lambda path, mode: not read_only)
    exported = annotool("export", tmp_path, "--format", "jsonl").stdout
    if name.startswith("1"):  # It called keywords imported.
        exported = exported.replace('"source": "file"', '"source": "imported"')
    assert_holds(exported, RELEASED / f"{name}.jsonl")
    is_untouched = read_only or name == str(len(schema.MIGRATIONS))
    assert (catalog.read_bytes() == (RELEASED / f"{name}.sqlite").read_bytes()) == is_untouched


@pytest.mark.parametrize("name", ["1-desk", "2"])
def test_full_backup_comes_back_whole(tmp_path, annotool, name):
    lines = list(map(json.loads, (backup := RELEASED / f"{name}.jsonl").read_text().splitlines()))
    with Workspace(tmp_path) as workspace, workspace.catalog.changing_files() as files:
        for line in (line for line in lines if "file" in line):
            record = None, files.new_photo(), line["file"], "still", 1, 1, line["fingerprint"]
            files.save(FileRecord(*record))
    annotool("import", tmp_path, backup)
    assert_holds(annotool("export", tmp_path, "--format", "jsonl").stdout, backup)
    with Workspace(tmp_path) as workspace, workspace.catalog.database.reading() as connection:
        filled = {t.name for t in work_tables(connection) if next(t.rows(connection), None)}
    assert filled >= {line["table"] for line in lines if "action" in line.get("columns", ())}


def test_automatic_backup_of_format_1_is_restored(tmp_path, annotool):
    (backups := locate(tmp_path).backups.folder).mkdir(parents=True)
    shutil.copyfile(RELEASED / "1-desk.sqlite", backups / "20250101-120000-000000.sqlite")
    annotool("restore", tmp_path)
    assert "0.jpg,cat;ocean;Season|winter" in annotool("export", tmp_path).stdout.replace('"', "")


@pytest.mark.parametrize(("into", "other"), [("desk", "laptop"), ("laptop", "desk")])
def test_two_copies_of_format_1_merge(tmp_path, annotool, into, other):
    install(f"1-{into}", tmp_path / into)
    catalog = install(f"1-{other}", tmp_path / other)
    assert "1 disagreement:" in annotool("merge", tmp_path / into, tmp_path / other).stderr
    assert annotool("export", tmp_path / into).stdout.replace('"', "").splitlines()[1:] == [
        "0.jpg,cat;ocean;Season|winter",
        "1.jpg,both;cat;laptop",
        "2.jpg,both;cat;ocean",
        "3.jpg,cat;Season|summer",
    ]
    assert catalog.read_bytes() == (RELEASED / f"1-{other}.sqlite").read_bytes()


def test_catalog_of_format_1_keeps_its_settings_and_redo_step(tmp_path):
    install("1", tmp_path)
    with Workspace(tmp_path) as workspace:
        labels, settings = workspace.labels, workspace.catalog.settings
        later, me, _, vienna, sea = labels.vocabulary.values()
        assert workspace.photos.paths.tolist() == ["0.jpg", "1.jpg", "2.jpg", "3.jpg"]
        assert labels.vocabulary.path(vienna.id) == ("Places", "Vienna")
        assert (vienna.synonyms, vienna.description) == (("Wien",), "a city")
        assert (me.private, me.suggested) == (True, False)
        assert labels.verdicts().tolist() == [
            [-1, 1, 1, 1, 0],
            [-1, -1, -1, -1, 1],
            [-1, -1, -1, -1, 0],
            [-1, -1, -1, -1, 1],
        ]
        assert labels.sources(3, sea.id) == Source.THRESHOLD
        assert ModelSettings.load(settings) == ModelSettings(ModelKind.CONTEXT, trust_labels=True)
        assert saved_queries(settings)["coast"].all_of == (sea.id,)
        workspace.catalog.redo()
        assert workspace.labels.verdicts(2, later.id) == 1
