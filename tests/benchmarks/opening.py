"""Public data sets as open collections."""

import csv

import numpy as np

import annotool
from annotool.catalog.files import FileRecord
from annotool.features import basic


def true_tags(dataset):
    """Return the files of each tag in a set's `labels.csv`, the commonest tag first."""
    truth = {}
    with (dataset / "labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for tag in filter(None, row["tags"].split(";")):
                truth.setdefault(tag, set()).add(row["file"])
    return dict(sorted(truth.items(), key=lambda item: (-len(item[1]), item[0])))


def listed_collection(folder, features):
    """Open a collection of the files that a feature file names, with no pictures behind them."""
    collection = annotool.open_collection(folder)
    workspace = collection.workspace
    with workspace.catalog.changing_files() as files:
        for number, name in enumerate(np.load(features)["files"].tolist()):
            files.save(FileRecord(None, files.new_photo(), name, "image", 1, 1, f"{number:032x}"))
    # With blank descriptors on record, nothing asks for the folder to be scanned.
    cache = basic.basic_cache(workspace.cache)
    cache.add(workspace.photos.keys, np.zeros((len(workspace.photos), cache.width), np.float32))
    workspace.views.add_features([features])
    for view in basic.WIDTHS:
        workspace.views.switch(view, on=False)
    return collection
