"""The public data that accuracy is measured on, from the folder that the command is given."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from annotool.models.splits import Split


@dataclass(frozen=True, eq=False)
class Dataset:
    """Views, and a yes or a no for every (photo, tag) pair."""

    name: str
    views: list
    labels: np.ndarray
    tags: list
    files: list


def true_tags(data: Path, name: str) -> dict:
    rows = _rows(data / name / "labels.csv")
    return {file: list(filter(None, tags.split(";"))) for file, tags in rows}


@cache
def photo_set(data: Path, name: str) -> Dataset:
    """Read `mirflickr3k` or `corel5k`."""
    with np.load(data / name / "features.npz") as stored:
        files = stored["files"].tolist()
        views = [stored[view].astype(np.float32) for view in ("dinov2", "siglip")]
    given = true_tags(data, name)
    tags = sorted({tag for tags in given.values() for tag in tags})
    labels = np.array([[tag in given[file] for tag in tags] for file in files], dtype=np.int8)
    return Dataset(name, views, labels, tags, files)


@cache
def class_set(data: Path, name: str) -> Dataset:
    """Read `Handwritten` or `MSRC-v5`, with a tag for each class."""
    stored = loadmat(data / "multiview" / f"{name}.mat")
    classes = np.unique(stored["y"])
    views = [view.astype(np.float32) for view in stored["X"].ravel()]
    labels = (stored["y"] == classes).astype(np.int8)
    return Dataset(name, views, labels, [str(value) for value in classes], [])


@cache
def corel_standard(data: Path) -> tuple[Dataset, Split]:
    """Return Corel5k with the 260 words and the split that the literature uses."""
    whole = photo_set(data, "corel5k")
    words = (data / "corel5k" / "words260.txt").read_text(encoding="utf-8").split()
    parts = dict(_rows(data / "corel5k" / "split.csv"))
    train = np.array([parts[file] == "train" for file in whole.files])
    return with_tags(whole, words), Split(np.flatnonzero(train), np.flatnonzero(~train))


def with_tags(dataset: Dataset, tags: list) -> Dataset:
    labels = dataset.labels[:, [dataset.tags.index(tag) for tag in tags]]
    return Dataset(dataset.name, dataset.views, labels, tags, dataset.files)


def _rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]
