"""Teach tags on half of a set, and rank the other half as a collection of its own.

    python -m tests.benchmarks.taught INDEXED LABELS WORK [--names]

INDEXED is a folder indexed with `--encoder best`, whose cache is reused. LABELS is `file,tags`.
"""

import argparse
import csv
import shutil
from pathlib import Path

import numpy as np

import annotool
from annotool.models.metrics import calibration_bands, mean_average_precision
from tests.benchmarks.results import print_table


def collection_of(indexed, files, folder):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(indexed / ".annotool" / "cache", folder / ".annotool" / "cache")
    for file in files:
        shutil.copy2(indexed / file, folder / file)
    collection = annotool.open_collection(folder)
    collection.index(encoder="best")
    return collection


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("indexed", "labels", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--names", action="store_true", help="use the tags' real names")
    arguments = parser.parse_args()
    with arguments.labels.open(encoding="utf-8", newline="") as file:
        given = {name: set(tags.split(";")) - {""} for name, tags in list(csv.reader(file))[1:]}
    shuffled = np.random.default_rng(0).permutation(sorted(given)).tolist()
    first, second = shuffled[: len(given) // 2], shuffled[len(given) // 2 :]
    words = sorted(set().union(*(given[file] for file in first)))
    names = {word: word if arguments.names else f"tag {n:03}" for n, word in enumerate(words)}
    truth = np.array([[word in given[file] for word in words] for file in second], np.int8)
    work, rows = arguments.work, []
    work.mkdir(parents=True, exist_ok=True)

    def tag(collection, files):
        with (work / "tags.csv").open("w", encoding="utf-8", newline="") as out:
            lines = ([f, ";".join(names[w] for w in given[f] & names.keys())] for f in files)
            csv.writer(out).writerows([["file", "tags"], *lines])
        collection.import_tags(work / "tags.csv", complete=True)

    def measure(caption, collection, skipped=0):
        collection.learn()
        columns = [collection.confidences(name) for name in names.values()]
        found = np.array([[column[file] for column in columns] for file in second[skipped:]])
        bands = calibration_bands(truth[skipped:], found)
        cells = [f"{band.confidence:.2f} / {band.right:.2f}" for band in bands]
        rows.append([caption, 100 * mean_average_precision(truth[skipped:], found), *cells])

    with collection_of(arguments.indexed, shuffled, work / "joint") as joint:
        tag(joint, first)
        measure("one joint collection", joint)
        measure("the same, on all but 100", joint, 100)
    with collection_of(arguments.indexed, first, work / "first") as teacher:
        tag(teacher, first)
        teacher.save_taught(work / "tags.annotags")
    with collection_of(arguments.indexed, second, work / "second") as pupil:
        pupil.use_taught(work / "tags.annotags")
        measure("taught", pupil)
        measure("taught, on all but 100", pupil, 100)
        tag(pupil, second[:100])
        measure("taught, with those 100 tagged", pupil, 100)
    print_table("Taught tags", ["", "mAP", "0.5 to 0.7", "0.7 to 0.9", "above 0.9"], rows)


if __name__ == "__main__":
    main()
