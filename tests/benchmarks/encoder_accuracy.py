"""mAP from bare photos with `--encoder best`, through the commands.

python -m tests.benchmarks.encoder_accuracy DATA_FOLDER SET PHOTO_FOLDER [--seeds 3] [--program P]

SET is coco1600 or mirflickr3k. PHOTO_FOLDER is a scratch copy of its photos with no tags, which is
indexed in place. Each split has one set of test photos for all sizes, and every tag is scored.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from annotool.models.metrics import mean_average_precision
from tests.benchmarks.results import print_table

SIZES = {"coco1600": (0, 50, 200, 800), "mirflickr3k": (0, 20, 200, 1000)}


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run(program, *arguments):
    result = subprocess.run([*program, *map(str, arguments)], capture_output=True, encoding="utf-8")
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout


def confidences(program, photos, library, files, names, labels, tagged):
    """Import the names and some photos' tags into an untagged catalog; return its suggestions."""
    catalog = library / "catalog.sqlite"
    untagged, table, vocabulary = catalog.read_bytes(), library / "tags.csv", library / "tags.txt"
    vocabulary.write_text("\n".join(names), encoding="utf-8")
    run(program, "import", photos, vocabulary, "--library", library)
    if len(tagged):
        with table.open("w", encoding="utf-8", newline="") as file:
            rows = [(files[row], ";".join(np.array(names)[labels[row]])) for row in tagged]
            csv.writer(file).writerows([("file", "tags"), *rows])
        run(program, "import", photos, table, "--complete", "--library", library)
    lines = run(program, "suggest", photos, "--all", "--library", library).splitlines()
    catalog.write_bytes(untagged)
    places, scores = {file: row for row, file in enumerate(files)}, np.zeros(labels.shape)
    for file, tag, confidence, *_ in csv.reader(lines[1:]):
        scores[places[file], names.index(tag)] = float(confidence)
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("set", choices=SIZES)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--program", help="another annotool to measure")
    parser.add_argument("--only", nargs="+", help="the rows to measure")
    arguments = parser.parse_args()
    program = [arguments.program] if arguments.program else [sys.executable, "-m", "annotool"]
    photos, folder, sizes = arguments.photos, arguments.data / arguments.set, SIZES[arguments.set]
    truth = {row["file"]: row["tags"].split(";") for row in read_table(folder / "labels.csv")}
    files, tags = list(truth), sorted(set().union(*truth.values()) - {""})
    labels = np.array([[tag in truth[file] for tag in tags] for file in files])
    orders = [np.random.default_rng(s).permutation(len(files)) for s in range(arguments.seeds)]

    cases = {
        "names": (tags, sizes),
        "meaningless": ([f"set-{number:02}" for number in range(len(tags))], sizes[1:]),
    }
    if (folder / "names.csv").exists():
        translated = {row.pop("en"): row for row in read_table(folder / "names.csv")}
        for language in translated[tags[0]]:
            cases[language] = [translated[tag][language] for tag in tags], (0,)

    run(program, "index", photos, "--encoder", "best")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(photos / ".annotool", Path(scratch, "library"))
        for case in arguments.only or cases:
            (names, own_sizes), results = cases[case], dict.fromkeys(sizes, "")
            for size in own_sizes:
                found, scores = [], None
                for order in orders:
                    if size or scores is None:
                        given = files, names, labels, order[:size]
                        scores = confidences(program, photos, library, *given)
                    test = order[sizes[-1] :]
                    found.append(100 * mean_average_precision(labels[test], scores[test]))
                results[size] = float(np.mean(found))
            rows.append([case, *results.values()])
            print(rows[-1], file=sys.stderr)
    print_table(f"mAP on {arguments.set} by photos tagged", ["", *sizes], rows)


if __name__ == "__main__":
    main()
