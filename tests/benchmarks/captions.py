"""What captions add to the ranking, on a labelled collection whose captions are simulated.

Each caption names each of its photo's tags with some chance, and a wrong one now and then.
"""

import argparse
import csv
import shutil
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import annotool
from annotool.features.captions import VIEW
from tests.exchange.keyworded import xmp

NAMED, WRONG, FILLERS = 0.4, 0.3, 6


def write_captions(folder, truth, tags, random):
    for file, own in truth.items():
        words = [tag for tag in sorted(own) if random.random() < NAMED]
        words += [random.choice(tags)] * (random.random() < WRONG)
        words += [f"word{number}" for number in random.zipf(1.3, FILLERS) % 2000]
        caption = f"<dc:description>{', '.join(words)}</dc:description>"
        (folder / f"{file}.xmp").write_bytes(xmp(caption))


def mean_average_precision(collection, truth, tags, hidden):
    collection.learn()
    precisions = []
    for tag in tags:
        confidences = collection.confidences(tag)
        has_tag = [tag in truth[file] for file in hidden]
        precisions.append(average_precision_score(has_tag, [confidences[f] for f in hidden]))
    return 100 * np.mean(precisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder, which is copied with its catalog")
    parser.add_argument("labels", type=Path, help="file,tags")
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    with arguments.labels.open(encoding="utf-8") as file:
        truth = {row["file"]: set(row["tags"].split(";")) - {""} for row in csv.DictReader(file)}
    tags, files = sorted(set().union(*truth.values())), random.permutation(list(truth)).tolist()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(arguments.photos, Path(scratch, "photos")))
        write_captions(folder, truth, tags, random)
        with annotool.open_collection(folder) as collection:
            collection.index()
            collection.add_tags(tags)
            for tagged in (0, 100):
                if tagged:
                    rows = [(file, ";".join(truth[file])) for file in files[:tagged]]
                    with (table := Path(scratch, "tags.csv")).open("w", newline="") as out:
                        csv.writer(out).writerows([("file", "tags"), *rows])
                    collection.import_tags(table, complete=True)
                for is_on in (False, True):
                    collection.workspace.views.switch(VIEW, is_on)
                    found = mean_average_precision(collection, truth, tags, files[100:])
                    print(f"{tagged} tagged, captions {'on' if is_on else 'off'}: {found:.1f} mAP")


if __name__ == "__main__":
    main()
