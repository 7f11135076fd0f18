"""Does Tidy find tags that were split in two?    python -m tests.benchmarks.tidying DATA"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

from annotool.workspace.curating.tidying import Relation, propose_tidying
from annotool.workspace.learning.fitting import fit
from tests.benchmarks.opening import listed_collection, true_tags


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corel5k/")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--least", type=int, default=30, help="photos that a split tag has")
    parser.add_argument("--tagged", type=int, default=4999)
    options = parser.parse_args()
    truth = true_tags(options.data / "corel5k")
    files = sorted(set().union(*truth.values()))
    for seed in range(options.splits):
        random = np.random.default_rng(seed)
        common = [tag for tag in truth if len(truth[tag]) >= options.least]
        split = set(random.choice(common, 10, replace=False))
        tagged = set(random.permutation(files)[: options.tagged])
        with (
            tempfile.TemporaryDirectory() as folder,
            listed_collection(Path(folder), options.data / "corel5k/features.npz") as collection,
        ):
            with (table := Path(folder, "tags.csv")).open("w", newline="") as file:
                rows = [
                    (name, tag + "-2" * (tag in split and random.random() < 0.5))
                    for tag in truth
                    for name in sorted(truth[tag] & tagged)
                ]
                csv.writer(file).writerows([("file", "tags"), *rows])
            collection.import_tags(table, complete=True)
            workspace = collection.workspace
            proposals = propose_tidying(workspace, fit(workspace).learned)
            vocabulary = workspace.labels.vocabulary
        merges, nestings, groups = (
            [
                [vocabulary[tag].name for tag in each.tags]
                for each in proposals
                if each.relation is kind
            ]
            for kind in Relation
        )
        right = sum(a.removesuffix("-2") == b.removesuffix("-2") for a, b in merges[:10])
        print(f"{right} of the first ten merges: {merges[:12]}", flush=True)
    print(f"Nestings: {nestings}\nGroups: {groups}")


if __name__ == "__main__":
    main()
