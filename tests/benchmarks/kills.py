"""Kill annotool at random moments of its work, and see that nothing acknowledged is lost.

Each run is a child forked from this process, on a collection drawn in a temporary folder.
"""

import argparse
import os
import select
import shutil
import signal
import sqlite3
import tempfile
import time
import traceback
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.exchange.keyword_fields import Field
from annotool.exchange.sidecar import Sidecar
from annotool.features.basic import basic_cache
from annotool.terms import Source, Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.indexing import stages
from annotool.workspace.transfer import sidecars
from annotool.workspace.transfer.importing import ImportOptions, import_file
from annotool.workspace.transfer.keywords import read_keywords
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import xmp
from tests.media.pictures import save_photo

PHOTOS = 40
TAGS = [f"tag {number}" for number in range(8)]
STEPS = 12


class Trial:
    """One run. `prepare` and `check` are the parent's; `work` is the child's, and yields an
    acknowledgement after each step. `states[n]` is what the verdicts must be after n of them.
    """

    def __init__(self, folder, random):
        self.folder, self.random = folder, random
        with Workspace(folder) as workspace:
            self.prepare(workspace)
            self.states = [workspace.labels.verdicts()]

    def prepare(self, workspace):
        pass

    def check(self, workspace, acknowledged):
        """The step under way may have been saved, but only whole."""
        verdicts = workspace.labels.verdicts()
        allowed = self.states[acknowledged : acknowledged + 2]
        assert any(np.array_equal(verdicts, state) for state in allowed), "decisions were lost"


class Tagging(Trial):
    def __init__(self, folder, random):
        super().__init__(folder, random)
        self.steps = []
        for _ in range(STEPS):
            photos, tag = random.choice(PHOTOS, 5), random.integers(len(TAGS))
            verdict = Verdict(int(self.states[-1][photos[0], tag] != Verdict.YES))
            self.steps.append((photos, tag, verdict))
            self.states.append(self.states[-1].copy())
            self.states[-1][photos, tag] = verdict

    def work(self, workspace):
        for photos, tag, verdict in self.steps:
            yield tagging.decide(workspace, photos, tag, verdict)


class Importing(Trial):
    def __init__(self, folder, random):
        super().__init__(folder, random)
        self.states += list(random.integers(0, 2, (STEPS, PHOTOS, len(TAGS))))

    def work(self, workspace):
        for state in self.states[1:]:
            rows = [["file", *TAGS]]
            rows += [[workspace.name(photo), *map(str, row)] for photo, row in enumerate(state)]
            table = self.folder.parent / "table.csv"
            table.write_text("\n".join(map(",".join, rows)))
            yield import_file(workspace, table, ImportOptions(overwrite=True))


class Indexing(Trial):
    """Half of the photos have moved, and the cache is gone."""

    def prepare(self, workspace):
        shutil.rmtree(workspace.cache)
        self.paths = workspace.photos.paths.tolist()
        for photo in self.random.choice(PHOTOS, PHOTOS // 2, replace=False):
            old = self.folder / self.paths[photo]
            self.paths[photo] = f"{self.random.integers(1 << 60)}.jpg"
            old.rename(self.folder / self.paths[photo])
            Path(f"{old}.xmp").rename(self.folder / f"{self.paths[photo]}.xmp")

    def work(self, workspace):
        stages.index(workspace)
        yield from ()

    def check(self, workspace, acknowledged):
        super().check(workspace, 0)
        for thumbnail in workspace.cache.rglob("[!.]*.jpg"):
            with Image.open(thumbnail) as image:
                image.load()
        stages.index(workspace)
        super().check(workspace, 0)
        assert workspace.photos.paths.tolist() == self.paths, "a photo lost track of its file"
        assert np.isfinite(basic_cache(workspace.cache).rows(workspace.photos.keys)).all()


class WritingSidecars(Trial):
    def prepare(self, workspace):
        verdicts = self.random.integers(0, 2, (PHOTOS, len(TAGS)))
        with workspace.catalog.action("Change everything") as edit:
            edit.decide(np.arange(PHOTOS)[:, None], np.arange(len(TAGS)), verdicts, Source.TYPED)
        self.before = [Path(f"{workspace.path(p)}.xmp").read_bytes() for p in range(PHOTOS)]

    def work(self, workspace):
        sidecars.write_keywords(workspace, sidecars.plan_writing(workspace))
        yield from ()

    def check(self, workspace, acknowledged):
        for photo, before in enumerate(self.before):
            path = Path(f"{workspace.path(photo)}.xmp")
            if (now := path.read_bytes()) != before:
                wanted = [TAGS[tag] for tag in np.flatnonzero(self.states[0][photo])]
                assert Sidecar(path).fields()[Field.SUBJECT] == wanted, f"{path} is half-written"
                assert b'xmp:Rating="4"' in now
        assert not read_keywords(workspace)
        super().check(workspace, 0)


def run_and_kill(trial, seconds):
    """Return the steps acknowledged, and how long the work took if it ended before the kill."""
    acknowledgements, acknowledge = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with Workspace(trial.folder) as workspace:
                for _ in trial.work(workspace):
                    os.write(acknowledge, b".")
        except BaseException:  # noqa: BLE001 (the child must never return into the parent's code)
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(acknowledge)
    started, received = time.monotonic(), b""
    with os.fdopen(acknowledgements, "rb", buffering=0) as pipe:
        while select.select([pipe], [], [], max(0, started + seconds - time.monotonic()))[0]:
            if not (byte := pipe.read(1)):
                break
            received += byte
        os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        received += pipe.read()
    assert status in (0, -signal.SIGKILL), "the work itself failed"
    return len(received), None if status else time.monotonic() - started


def make_collection(folder):
    for number in range(PHOTOS):
        Path(f"{save_photo(folder / f'{number}.jpg', number)}.xmp").write_bytes(xmp())
    with Workspace(folder) as workspace:
        stages.index(workspace)
        tagging.add_tags(workspace, [0], [(tag,) for tag in TAGS])


def drafts_in(folder):
    return list(folder.rglob(".annotool-*"))


def measure(kind, folder, random, kills):
    """Return how many of the kills came in a transaction, and how many left a hidden draft."""
    seconds, killed, journals, drafts = None, 0, 0, 0
    while killed < kills:
        trial = kind(folder, random)
        acknowledged, took = run_and_kill(trial, random.uniform(0, seconds) if seconds else 600)
        seconds = took or seconds
        if took is None:
            killed += 1
            journals += (folder / ".annotool" / "catalog.sqlite-journal").exists()
            drafts += bool(drafts_in(folder))
        with Workspace(folder) as workspace:
            trial.check(workspace, acknowledged)
        with closing(sqlite3.connect(workspace.location.catalog)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not drafts_in(folder), f"{drafts_in(folder)} outlived the next indexing"
    return journals, drafts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    kinds = (Tagging, Importing, WritingSidecars, Indexing)
    random, kills = np.random.default_rng(arguments.seed), arguments.kills // len(kinds)
    print("| work | kills survived | in a transaction | left a hidden draft |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        make_collection(folder := Path(scratch, "photos"))
        for kind in kinds:
            journals, drafts = measure(kind, folder, random, kills)
            print(f"| {kind.__name__} | {kills} | {journals} | {drafts} |", flush=True)


if __name__ == "__main__":
    main()
