import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from annotool.catalog import schema
from annotool.catalog.database import CatalogDamaged
from annotool.errors import AnnotoolError
from annotool.terms import Source
from annotool.workspace.curating import tagging
from annotool.workspace.workspace import Workspace
from tests.folders import listed_workspace


@pytest.fixture
def catalog(tmp_path):
    """The path of a backed-up catalog in which photo 0 has the tag `sea`."""
    with listed_workspace(tmp_path) as workspace:
        tagging.add_tags(workspace, [0], [("sea",)])
        workspace.back_up()
    return workspace.location.catalog


def run_sql(catalog, statement):
    with closing(sqlite3.connect(catalog)) as connection:
        return connection.execute(statement).fetchall()


def yeses(folder):
    with Workspace(folder) as workspace:
        return workspace.labels.yeses()[0].tolist()


def test_catalog_from_a_newer_version_is_refused_untouched(tmp_path, catalog):
    run_sql(catalog, "PRAGMA user_version = 99")
    before = catalog.read_bytes()
    with pytest.raises(AnnotoolError, match="newer annotool"):
        Workspace(tmp_path)
    assert catalog.read_bytes() == before


def test_migration_keeps_the_work_and_takes_a_backup_first(tmp_path, catalog, monkeypatch):
    version = len(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later (a)"))
    with Workspace(tmp_path) as workspace:
        backups = workspace.location.backups.all()
    assert [run_sql(backup.path, "PRAGMA user_version") for backup in backups] == [[(version,)]] * 2
    assert run_sql(catalog, "PRAGMA user_version") == [(version + 1,)]
    assert yeses(tmp_path) == [0]


def test_failed_migration_changes_nothing(tmp_path, catalog, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "DELETE FROM decisions; wrong"))
        with pytest.raises(AnnotoolError):
            Workspace(tmp_path)
    assert yeses(tmp_path) == [0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a catalog" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
    ],
    ids=["emptied", "overwritten", "cut short", "pages lost"],
)
def test_damaged_catalog_is_reported_and_restored(tmp_path, catalog, annotool, damage):
    damaged = damage(catalog.read_bytes())
    catalog.write_bytes(damaged)
    with pytest.raises(CatalogDamaged):
        Workspace(tmp_path)
    assert "annotool restore" in annotool("status", tmp_path, fails=True).stderr
    annotool("restore", tmp_path)
    assert yeses(tmp_path) == [0]
    assert [kept.read_bytes() for kept in catalog.parent.glob("replaced-*")] == [damaged]


def test_full_disk_is_reported_and_nothing_shows_as_saved(tmp_path, catalog):
    with Workspace(tmp_path) as workspace:
        database, before = workspace.catalog.database, workspace.labels
        database.value(f"PRAGMA max_page_count = {database.value('PRAGMA page_count')}")
        with pytest.raises(AnnotoolError, match=r"Nothing was saved.*full"):
            tagging.add_tags(workspace, range(6), [(f"tag {number}",) for number in range(999)])
        assert workspace.labels is before
        tagging.add_tags(workspace, [1], [("sea",)])
    assert yeses(tmp_path) == [0, 1]


def test_catalog_that_cannot_be_written_opens_read_only(tmp_path, catalog, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != catalog)
    with Workspace(tmp_path) as workspace:
        assert "read-only" in workspace.notes[0]
        with pytest.raises(AnnotoolError, match="read-only"):
            tagging.add_tags(workspace, [1], [("sea",)])
    assert yeses(tmp_path) == [0]


def test_undone_decisions_stay_in_the_log(tmp_path, catalog):
    with Workspace(tmp_path) as workspace:
        with workspace.catalog.action("Review") as edit:
            edit.decide([1, 2], 0, [1, 0], Source.REVIEWED, [0.75, 0.5])
        workspace.catalog.undo()
        tagging.set_done(workspace, 0, True)
    assert run_sql(
        catalog,
        """SELECT photo, verdict, confidence, state
           FROM decisions JOIN actions ON action = id WHERE photo > 0""",
    ) == [(1, 1, 0.75, "abandoned"), (2, 0, 0.5, "abandoned")]


def test_saved_decision_shows_although_another_writer_follows_at_once(tmp_path, catalog):
    with Workspace(tmp_path) as workspace, closing(sqlite3.connect(catalog)) as other:
        statements = []

        def lock_after_a_commit(statement):
            if statements[-1:] == ["COMMIT"]:
                other.execute("BEGIN EXCLUSIVE")
            statements.append(statement)

        with workspace.catalog.database.reading() as connection:
            connection.execute("PRAGMA busy_timeout = 0")
        connection.set_trace_callback(lock_after_a_commit)
        tagging.add_tags(workspace, [1], [("sea",)])
        assert workspace.labels.yeses()[0].tolist() == [0, 1]
        with pytest.raises(AnnotoolError, match=r"^The catalog .* another program is writing"):
            workspace.catalog.catch_up()
