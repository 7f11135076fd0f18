import csv
import os

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from tests.clusters import NAMES, clustered_rows

COUNT = 60
FILES = [f"{number:02}.png" for number in range(COUNT)]
CLASSES = np.arange(COUNT) % 3
QUICK = ("--model", "ogl", "--tagged", 20, "--splits", 2)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Features, and labels in another order, in the working directory."""
    monkeypatch.chdir(tmp_path)
    np.savez("features.npz", files=FILES, look=clustered_rows(COUNT))
    rows = [f"{file},{NAMES[n % 3]}\n" for n, file in enumerate(FILES)]
    (tmp_path / "labels.csv").write_text("file,tags\n" + "".join(sorted(rows, key=lambda r: r[1])))
    return "--features", "features.npz", "--labels", "labels.csv"


def table(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def first_map(result):
    return float(result.stdout.splitlines()[1].split()[3])


def test_mat_file_gives_learning_curves_sweeps_tables_and_plots(tmp_path, annotool):
    views = np.empty(2, object)
    views[:] = clustered_rows(COUNT), np.random.default_rng(1).normal(size=(COUNT, 5))
    savemat(tmp_path / "set.mat", {"X": views, "y": CLASSES[:, None] + 1})
    out = tmp_path / "out"
    sizes = "--per-tag", 2, "--per-tag", 8, "--splits", 1
    annotool("evaluate", tmp_path / "set.mat", *sizes, "--sweep", "mu=0.1,10", "-o", out)
    summary = table(out, "summary")
    assert [row["model"] for row in summary] == ["ogl", "context"] * 2
    assert all(float(row["mAP"]) > 95 and row["N+"] == "3" for row in summary[2:])
    assert float(table(out, "weights")[-1]["α X1"]) > 75
    assert [row["value"] for row in table(out, "sweeps")] == ["0.1", "10"] * 2
    assert {row["tag"] for row in table(out, "tags")} == {"class 1", "class 2", "class 3"}
    for name in ("precision-recall", "f-scores", "learning-curve", "sweep-mu"):
        with Image.open(out / f"{name}.png") as plot:
            assert plot.convert("L").getextrema() == (0, 255)


def test_rows_of_labels_are_matched_by_name(files, annotool):
    assert first_map(annotool("evaluate", *files, *QUICK)) > 95


def test_labels_may_come_in_several_tables(files, tmp_path, annotool):
    header, *rows = (tmp_path / "labels.csv").read_text().splitlines(keepends=True)
    options = *QUICK, "--by-tag"
    (tmp_path / "a.txt").write_text("".join([header, *rows[:45]]))
    (tmp_path / "b.csv").write_text("".join([header, *rows[45:]]).upper())
    parts = annotool("evaluate", "features.npz", "--labels", "a.txt", "--labels", "b.csv", *options)
    assert parts.stdout == annotool("evaluate", *files, *options).stdout


def test_folder_without_photos_is_taken_for_features_and_labels(tmp_path, annotool):
    np.save(tmp_path / "look.npy", clustered_rows(COUNT))
    np.savetxt(tmp_path / "y.txt", CLASSES, "%d")
    assert first_map(annotool("evaluate", tmp_path, *QUICK)) > 95


def test_meaningless_labels_score_no_better_than_chance(files, annotool):
    np.save("y.npy", np.random.default_rng(0).permutation(CLASSES))
    assert first_map(annotool("evaluate", "features.npz", "--labels", "y.npy", *QUICK)) < 55


@pytest.mark.parametrize(
    "listing",
    [
        "\n".join(FILES[45:]),
        "File;Split\n" + "".join(f"{f};{'Test' if f >= '45' else 'Train'}\n" for f in FILES),
        "id,file,split\n"
        + "".join(f"{59 - n:02},{f},{'test' * (n >= 45)}\n" for n, f in enumerate(FILES)),
    ],
)
def test_fixed_split_never_learns_from_its_test_photos(files, tmp_path, annotool, listing):
    # The test photos' labels are all wrong, which only an honest split can notice.
    np.save("y.npy", np.eye(3)[np.where(np.arange(COUNT) < 45, CLASSES, (CLASSES + 1) % 3)])
    (tmp_path / "split.txt").write_text(listing)
    (tmp_path / "words.txt").write_text("\n".join(NAMES))
    (tmp_path / "some.txt").write_text("Forest\nbeach\n")
    result = annotool(
        *("evaluate", "features.npz", "--labels", "y.npy", "--model", "ogl", "--by-tag"),
        *("--test", "split.txt", "--tag-names", "words.txt", "--only-tags", "some.txt"),
    )
    by_tag = [line.split()[-3::2] for line in result.stdout.splitlines()[-2:]]
    assert [tag for tag, _ in by_tag] == ["beach", "forest"]
    assert "15 held out" in result.stdout and all(float(f) < 50 for _, f in by_tag)


def test_collection_is_cross_validated_on_its_own_labels(files, tmp_path, annotool):
    (tmp_path / "photos").mkdir()
    for file, pixels in zip(FILES, np.random.default_rng(0).random((60, 32, 32, 3)), strict=True):
        Image.fromarray((255 * pixels).astype(np.uint8)).save(tmp_path / "photos" / file)
    annotool("index", "photos", "--features", "features.npz")
    assert "no photo has a tag" in annotool("evaluate", "photos", fails=True).output
    annotool("import", "photos", "labels.csv")
    (tmp_path / "some.txt").write_text("beach\ncity\n")
    result = annotool(
        "evaluate", "photos", "--model", "ogl", "--splits", 3, "--only-tags", "some.txt"
    )
    assert "3 folds" in result.stdout and first_map(result) > 90


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--model", "forest"), "one of ogl, context"),
        (("--model", "ogl:colour=red"), "no setting “colour”"),
        (("--model", "ogl:graph_rule=star"), "one of distance, lle"),
        (("--sweep", "neighbours=0"), "whole number above 0"),
        (("--model", "ogl:beta=0"), "a number above 0"),
        (("--sweep", "graph_strength=nan"), "a number from 0 up"),
        (("--tagged", 60), "cannot be drawn from 60"),
        (("--per-tag", 30), "no tag has a yes to learn from and both"),
        (("--only-tags", "labels.csv"), "not a tag of the labels"),
        (("--test", "labels.csv"), "neither a list of photos"),
        (("--only-tags", os.devnull), "is empty"),
        (("--tag-names", "labels.csv"), "names its own tags"),
    ],
)
def test_impossible_request_names_its_cause(files, annotool, arguments, cause):
    assert cause in annotool("evaluate", *files, *arguments, fails=True).output


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({}, "no label array"),
        ({"y": CLASSES[:50]}, "60 rows of look"),
        ({"y": CLASSES, "gt": CLASSES}, "several label arrays"),
        ({"y": np.linspace(0, 1, COUNT)}, "neither class numbers"),
        ({"y": CLASSES - 1}, "write NaN for unknown"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, annotool, arrays, cause):
    np.savez(tmp_path / "set.npz", look=clustered_rows(COUNT), **arrays)
    assert cause in annotool("evaluate", tmp_path / "set.npz", fails=True).output
