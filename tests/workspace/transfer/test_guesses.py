import csv
import io
import shutil
from datetime import UTC, datetime

import pytest

from annotool.terms import Source, Verdict
from annotool.workspace.workspace import Workspace


@pytest.fixture
def guessed(folder):
    """`kite` is typed on photo 2, reviewed on 3 and 4, and guessed on 5."""
    with Workspace(folder) as workspace:
        workspace.catalog.author = "=desk 2"
        with workspace.catalog.action("First") as edit:
            edit.decide(2, edit.tag(("kite",)), Verdict.NO, Source.REVIEWED, 0.25)
        with workspace.catalog.action("Second") as edit:
            sources = [Source.TYPED, Source.REVIEWED, Source.REVIEWED, Source.THRESHOLD]
            shown = [float("nan"), 0.75, 0.125, 0.5]
            edit.decide([2, 3, 4, 5], edit.tag(("kite",)), [1, 1, 0, 1], sources, shown)
        return [workspace.name(photo) for photo in (2, 3, 4, 5)]


def kites(result):
    return [row for row in csv.DictReader(io.StringIO(result.stdout)) if row["tag"] == "kite"]


def test_table_of_decisions_has_source_date_and_the_confidence_shown(annotool, folder, guessed):
    rows = {row["file"]: row for row in kites(annotool("export", folder, "--format", "decisions"))}
    assert [[rows[file][c] for c in ("verdict", "source", "confidence")] for file in guessed] == [
        ["yes", "typed", ""],
        ["yes", "reviewed", "0.75"],
        ["no", "reviewed", "0.125"],
        ["yes", "threshold", "0.5"],
    ]
    last = rows[guessed[3]]
    assert 0 <= (datetime.now(UTC) - datetime.fromisoformat(last["date"])).total_seconds() < 170
    assert last["author"] == "'=desk 2"


@pytest.mark.parametrize("form", ["pairs", "decisions"])
def test_guess_stays_a_guess_in_another_collection(annotool, folder, guessed, drawn_sample, form):
    other, table = shutil.copytree(drawn_sample, folder.with_name("other")), folder.parent / "t.csv"
    annotool("export", folder, "--format", form, "-o", table)
    annotool("import", other, table)
    rows = kites(annotool("export", other, "--format", "pairs"))
    assert {row["file"]: row["source"] for row in rows} == dict(
        zip(guessed, ["imported"] * 3 + ["threshold"], strict=True)
    )


@pytest.mark.parametrize("form", ["csv", "pairs", "decisions", "jsonl"])
def test_guesses_can_be_left_out(annotool, folder, guessed, form):
    def has_kite(file, *options):
        lines = annotool("export", folder, "--format", form, *options).stdout.splitlines()
        return any(file in line and "kite" in line for line in lines)

    assert has_kite(guessed[3])
    assert has_kite(guessed[1], "--no-guesses")
    assert not has_kite(guessed[3], "--no-guesses")
