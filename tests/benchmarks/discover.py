"""How well the first 60 proposals of `annotool discover` match the true tags.

python -m tests.benchmarks.discover LABELS.csv PHOTO_FOLDER

PHOTO_FOLDER is indexed with `--encoder best`, and has no tags. Each true tag of 20 photos or more
gets the F1 of its best match. The peer is k-means on the same encoder's two views.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import annotool
from annotool.models.inspection.themes import overlaps
from tests.benchmarks.encoder_accuracy import read_table

PROPOSALS = 60


def main(labels, photos):
    truth = {row["file"]: row["tags"].split(";") for row in read_table(Path(labels))}
    with annotool.open_collection(photos) as collection:
        began = time.process_time()
        found = list(collection.discover().items())[:PROPOSALS]
        seconds = time.process_time() - began
        files = collection.workspace.photos.paths.astype(str)
        regions = collection.workspace.views.region_index().regions
    tags = set().union(*truth.values()) - {""}
    true = np.array([[tag in truth[file] for file in files] for tag in tags])
    true = true[true.sum(axis=1) >= 20]
    views = [normalize(view - view.mean(axis=0)) for view in (regions.wholes(), regions.means())]
    clusters = KMeans(PROPOSALS, random_state=0).fit_predict(np.hstack(views))
    groups = {
        "discover": np.array([np.isin(files, members) for _, members in found]),
        "k-means": clusters == np.arange(PROPOSALS)[:, None],
    }
    print(", ".join(f"{name} {len(members)}" for name, members in found))
    for method, members in groups.items():
        print(f"{method}: mean F1 {100 * overlaps(true, members).max(axis=1).mean():.1f}")
    print(f"{seconds:.1f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
