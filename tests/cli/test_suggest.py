import csv
import io
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from sklearn.metrics import average_precision_score

from annotool.workspace.curating import organising, tagging
from annotool.workspace.sample.scenes import draw_scene
from annotool.workspace.workspace import Workspace


def pairs(result):
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["file", "tag", "confidence"]
    return {(file, tag): float(confidence) for file, tag, confidence in rows}


@pytest.mark.parametrize("model", ["ogl", "context"])
def test_all_writes_every_unknown_pair_in_a_useful_order(annotool, folder, model):
    everything = pairs(annotool("suggest", folder, "--all", "--model", model))
    untagged = [number for number in range(64) if number % 8 != 1]
    assert len(everything) == len(untagged) * len({tag for _, tag in everything})
    truth = ["night" in draw_scene(number)[1] for number in untagged]
    scores = [everything[f"sample-{number + 1:03}.jpg", "night"] for number in untagged]
    assert average_precision_score(truth, scores) > 0.8


def test_rejected_pair_is_never_suggested_again(annotool, folder, tmp_path):
    before = pairs(annotool("suggest", folder))
    file, tag = best = max(before, key=before.get)
    (tmp_path / "no.csv").write_text(f"file,tag,verdict\n{file},{tag},no\n")
    annotool("import", folder, tmp_path / "no.csv")
    assert best not in pairs(annotool("suggest", folder, "--all"))


def test_suggestions_do_not_depend_on_the_order_of_the_decisions(annotool, folder, tmp_path):
    twin = shutil.copytree(folder, tmp_path / "twin")
    decisions = [(0, "b"), (2, "a"), (3, "b")]
    for place, order in ((folder, decisions), (twin, decisions[1:] + decisions[:1])):
        with Workspace(place) as workspace:
            for photo, name in order:
                tagging.add_tags(workspace, [photo], [(name,)])
    assert annotool("suggest", folder, "--all").stdout == annotool("suggest", twin, "--all").stdout


def test_deleted_cache_is_rebuilt_with_the_same_result(annotool, folder):
    before = pairs(annotool("suggest", folder, "--all"))
    shutil.rmtree(folder / ".annotool" / "cache")
    assert pairs(annotool("suggest", folder, "--all")) == pytest.approx(before, abs=1e-4)


def test_vocabulary_switches_are_honoured(annotool, folder):
    with Workspace(folder) as workspace:
        (light,) = tagging.add_tags(workspace, [], [("light",)])
        by_name = {tag.name: tag for tag in workspace.labels.vocabulary.values()}
        for name in ("night", "sunset"):
            organising.change_tag(workspace, replace(by_name[name], parent=light))
        organising.change_tag(workspace, replace(by_name["light"], exclusive=True))
        organising.change_tag(workspace, replace(by_name["sea"], suggested=False))
    found = pairs(annotool("suggest", folder, "--all"))
    assert "sea" not in {tag for _, tag in found}
    for file in {file for file, tag in found if tag == "light|night"}:
        night, sunset = found[file, "light|night"], found[file, "light|sunset"]
        assert night + sunset <= 1 + 1e-6
        assert found[file, "light"] >= max(night, sunset)


def test_parent_with_only_implied_yeses_follows_its_children(annotool, folder):
    with Workspace(folder) as workspace:
        for number in range(24):
            tagging.add_tags(workspace, [number], [("group", "ab"[number % 2])])
    found = pairs(annotool("suggest", folder, "--all"))
    for file in (f"sample-{number:03}.jpg" for number in range(25, 65)):
        assert found[file, "group"] == max(found[file, "group|a"], found[file, "group|b"])


def test_commands_run_without_qt(folder, tmp_path):
    program = (
        "import sys; sys.modules['PySide6'] = None; from annotool.__main__ import main; main()"
    )
    command = [sys.executable, "-c", program, "suggest", folder, "-o", tmp_path / "out.csv"]
    assert subprocess.run(command, check=True, capture_output=True).stdout == b""
    assert (tmp_path / "out.csv").read_text().startswith("file,tag,confidence\nsample-")
