"""The time to merge two large catalogs, whose photos are listed but are not on disk.

python -m tests.benchmarks.merging [PHOTOS] [DECISIONS]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from annotool import open_collection
from annotool.terms import Source
from tests.folders import listed_workspace

_TAGS, _PAGE = 81, 24


def review(workspaces, photos, decisions):
    """The copies take turns, a page at a time, so that their histories interleave."""
    random, tags = np.random.default_rng(0), []
    for workspace in workspaces:
        workspace.catalog.database.value("PRAGMA synchronous = OFF")
        with workspace.catalog.action("Add tags") as edit:
            tags = [edit.tag((f"tag {number}",)) for number in range(_TAGS)]
    for _ in range(decisions // _PAGE):
        tag = int(random.choice(tags))
        for workspace in workspaces:
            page = np.unique(random.integers(photos, size=_PAGE)).tolist()
            with workspace.catalog.database.writing() as connection:
                action = workspace.catalog.begin_action(connection, "Review")
                connection.executemany(
                    "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, 0.5)",
                    [(action, p, tag, int(random.integers(2)), Source.REVIEWED) for p in page],
                )


def main(photos=100_000, decisions=500_000):
    with tempfile.TemporaryDirectory() as scratch:
        (first := Path(scratch, "first")).mkdir()
        listed_workspace(first, int(photos)).close()
        second = shutil.copytree(first, first.with_name("second"))
        with open_collection(first) as one, open_collection(second) as other:
            review([one.workspace, other.workspace], int(photos), int(decisions))
        for name in ("merge", "the same again"):
            wall, cpu = time.perf_counter(), time.process_time()
            with open_collection(first) as collection:
                merged = collection.merge(second)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{name}: {wall:.1f} s ({cpu:.1f} s of CPU). {merged.summary} {merged.warning}")


if __name__ == "__main__":
    main(*sys.argv[1:])
