"""mAP from bare photos with `--encoder best`, through the commands; and what quantising costs.

python -m tests.benchmarks.encoder_accuracy DATA_FOLDER PHOTO_FOLDER [--seeds 3] [--floats FILE]

PHOTO_FOLDER is a scratch copy of the mirflickr3k photos with no tags: it is indexed in place.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from annotool.features.encoders.download import download
from annotool.features.encoders.photos import squash
from annotool.features.encoders.published import DINOV2, GRAPH_FILE, SIGLIP
from annotool.features.encoders.runtime import Tower, pool
from annotool.features.encoders.towers import write_tower
from annotool.media.thumbnails import Thumbnails
from annotool.models.metrics import mean_average_precision
from annotool.models.splits import random_split
from annotool.workspace.workspace import Workspace
from tests.benchmarks.datasets import photo_set
from tests.benchmarks.results import print_table

SIZES = (20, 50, 200, 1000)
MODELS = (DINOV2, SIGLIP)


def annotool(*arguments):
    command = [sys.executable, "-m", "annotool", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout


def save_quantised(photos, path):
    """Write the encoders' views as a feature file, which brings no tag names with it."""
    with Workspace(photos) as workspace:
        views = workspace.views.current()
        arrays = {m.architecture: views.arrays[views.names.index(m.view)] for m in MODELS}
        np.savez(path, files=workspace.photos.paths.astype(str), **arrays)


def save_floats(photos, path):
    """Write what the same graphs give for the same thumbnails without quantising."""
    with Workspace(photos) as workspace:
        arrays, thumbnails = {}, Thumbnails(workspace.cache)
        for model in MODELS:
            with tempfile.TemporaryDirectory() as scratch:
                write_tower(model.architecture, download(model), Path(scratch), quantised=False)
                tower = Tower(Path(scratch, GRAPH_FILE), threads=1)
                pictures = map(thumbnails.load, workspace.photos.keys)
                arrays[model.architecture] = [pool([tower(squash(each))]) for each in pictures]
        np.savez(path, files=workspace.photos.paths.astype(str), **arrays)


def score(photos, library, dataset, names, size, seed):
    """Import a sample as complete into a fresh catalog, and return the mAP on the other photos."""
    split, catalog = random_split(dataset.labels, size, seed), library / "catalog.sqlite"
    untagged, table = catalog.read_bytes(), library.parent / "tags.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        tags = [";".join(np.array(names)[dataset.labels[row] > 0]) for row in split.train]
        files = np.array(dataset.files)[split.train]
        csv.writer(file).writerows([("file", "tags"), *zip(files, tags, strict=True)])
    annotool("import", photos, table, "--complete", "--library", library)
    lines = annotool("suggest", photos, "--all", "--library", library).splitlines()
    catalog.write_bytes(untagged)
    rows = {file: row for row, file in enumerate(dataset.files)}
    scores = np.zeros(dataset.labels.shape)
    for file, tag, confidence in csv.reader(lines[1:]):
        scores[rows[file], names.index(tag)] = float(confidence)
    pairs = np.ix_(split.test, dataset.labels[split.train].any(axis=0))
    return 100 * mean_average_precision(dataset.labels[pairs], scores[pairs])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--floats", type=Path, help="compare with float features, kept in this .npz"
    )
    arguments = parser.parse_args()
    photos, dataset = arguments.photos, photo_set(arguments.data, "mirflickr3k")
    nonsense = [f"set-{chr(ord('a') + number)}" for number in range(len(dataset.tags))]
    annotool("index", photos, "--encoder", "best")
    with tempfile.TemporaryDirectory() as scratch:
        save_quantised(photos, quantised := Path(scratch, "quantised.npz"))
        cases = {
            "with tag names": (dataset.tags, None),
            "with nonsense names": (nonsense, None),
            "without names": (nonsense, quantised),
        }
        if arguments.floats:
            if not arguments.floats.exists():
                save_floats(photos, arguments.floats)
            cases["without names, float"] = nonsense, arguments.floats
        rows = []
        for case, (names, features) in cases.items():
            library = shutil.copytree(photos / ".annotool", Path(scratch, case))
            if features:
                options = "--encoder", "none", "--features", features, "--library", library
                annotool("index", photos, *options)
            seeds = range(arguments.seeds)
            scores = [[score(photos, library, dataset, names, n, s) for s in seeds] for n in SIZES]
            rows.append([case, *np.mean(scores, axis=1).tolist()])
            print(rows[-1], file=sys.stderr)
    print_table("mAP on mirflickr3k by photos tagged", ["", *SIZES], rows)


if __name__ == "__main__":
    main()
