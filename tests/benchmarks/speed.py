"""The speed targets beside their peers, and the time that each interface takes at each size.

    python -m tests.benchmarks.speed DATA_FOLDER WORK_FOLDER [--only PART ...]

The large collections are built in WORK_FOLDER on the first run. It needs a Unix system, and
without a display QT_QPA_PLATFORM=offscreen.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np

from annotool.gui.launch import BLAS_THREAD_TIMEOUT
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.learning import fitting
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.workspace import Workspace
from tests.benchmarks import interfaces, large, thumbnails
from tests.benchmarks.interfaces import command
from tests.benchmarks.results import print_table

TAGS, TAGGED = 81, 2_000


def alone(function, *arguments):
    """Run a function in a new process, and return its results with that process's peak GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    results = function(*arguments)
    return results | {"GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}


def collection(
    data, work, photos, tags=TAGS, tagged=TAGGED, width=1_152, kind=ModelKind.OGL, regions=False
):
    folder = work / str(photos)
    if not (folder / "built").exists():
        large.build(data, folder, photos, width)
        (folder / "built").touch()
    large.choose_views(folder / "photos", regions)
    large.retag(data, folder / "photos", tags, min(tagged, photos * 6 // 10))
    with Workspace(folder / "photos") as workspace:
        ModelSettings(kind).save(workspace.catalog.settings)
    return folder / "photos"


def through_python(folder):
    """Time a fit with no cached geometry, and then updates, which are undone again."""
    with Workspace(folder) as workspace:
        shutil.rmtree(workspace.cache / "geometry", ignore_errors=True)
        began, first = time.perf_counter(), []
        suggestions = fitting.fit(workspace, early=lambda _: first.append(time.perf_counter()))
        results = {"cold fit": time.perf_counter() - began, "first": first[0] - began}
        tag, seconds = workspace.labels.yes_counts.argmax(), []
        for photo in range(len(workspace.photos) - 9, len(workspace.photos)):
            began = time.perf_counter()
            tagging.decide(workspace, photo, tag, Verdict.YES)
            suggestions = fitting.update(workspace, suggestions)
            seconds.append(time.perf_counter() - began)
        for _ in seconds:
            workspace.catalog.undo()
    return results | {"update": np.median(seconds)}


def in_window(function, folder):
    """Measure the window in a process of its own, set up as `launch` sets up the program's."""
    with patch.dict(os.environ, OPENBLAS_THREAD_TIMEOUT=BLAS_THREAD_TIMEOUT):
        return alone(function, folder)


def _through_window(folder):
    from tests.benchmarks import window

    results = window.measure(folder)
    holds = [np.ravel(hold)[0] for name, hold in results.items() if name.startswith("hold ")]
    return results | {"hold": max(holds)}


def through_peers(data, photos):
    from tests.benchmarks import speed_peers

    views, labels = large.Mixture(data, photos).views(), large.Mixture(data, TAGGED).labels()[1]
    return speed_peers.measure(views, labels)


def duration(seconds):
    return f"{seconds * 1000:,.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def targets(data, work):
    peers, rows = alone(through_peers, data, 100_000), {}

    def beside(what, ours, peer, target):
        row = rows.setdefault(what, [what, f"{peer}: {duration(peers[peer])}", f"{target}×"])
        row.append(f"{duration(ours)}, {peers[peer] / ours:.1f}×")

    def under(what, ours, target):
        rows.setdefault(what, [what, "", f"under {target}"]).append(ours)

    for kind in ModelKind:
        tenth = alone(through_python, collection(data, work, 10_000, kind=kind))
        folder = collection(data, work, 100_000, kind=kind)
        python, window = alone(through_python, folder), in_window(_through_window, folder)
        decision = "a decision, to the new ranking on screen"
        beside(decision, window["decision to new ranking: median"], "logistic, one tag", 2)
        slowest = window["decision to new ranking: 95th percentile"]
        under("the same, 95th percentile", duration(slowest), "100 ms")
        hurried = window["hurried decision to new ranking: median"]
        beside("a decision that was not prepared for", hurried, "logistic, one tag", 2)
        page = window["Enter to next page: median"]
        decisions = page / window["decision to new ranking: median"]
        under(
            "Enter on a review page, to the next with its pictures",
            f"{duration(page)}, {decisions:.1f} decisions",
            "2 decisions",
        )
        beside("marking a photo done", window["done to new ranking: median"], "ridge", 3)
        beside("cold fit", python["cold fit"], "graphlearning", 20)
        beside("first suggestions", python["first"], "logistic, all tags", 2)
        under("reopening", duration(window["reopening, from the start of the process"]), "2 s")
        under("longest hold of the event loop", duration(window["hold"]), "50 ms")
        under(
            "closing mid-fit", duration(window["closing mid-fit, to the end of the process"]), "1 s"
        )
        under("`annotool --help`", duration(command("--help", runs=5)), "300 ms")
        under("`annotool status`", duration(command("status", folder, runs=5)), "1 s")
        under("peak memory of the window", f"{window['GB']:.2f} GB", "2 GB")
        growth = [python[measure] / tenth[measure] for measure in ("cold fit", "GB")]
        under(
            "time and memory of a fit, over 10,000 photos'",
            "{:.1f}×, {:.1f}×".format(*growth),
            "12×",
        )
        window = in_window(_through_window, collection(data, work, 100_000, 1_000, kind=kind))
        done = duration(window["done to new ranking: median"])
        under("with 1,000 tags: marking a photo done", done, "170 ms")
        under("with 1,000 tags: longest hold", duration(window["hold"]), "50 ms")
        under("with 1,000 tags: peak memory", f"{window['GB']:.2f} GB", "2 GB")
    header = ["what", "peer", "target", "OGL", "context"]
    print_table("100,000 photos, 2,000 tagged, 81 tags", header, rows.values())
    print_table(
        "The peers", ["peer", "time"], [[p, duration(peers[p])] for p in peers if p != "GB"]
    )


def sizes(data, work):
    columns = {}
    cases = [(photos, tags, False) for photos in (1_000, 100_000) for tags in (20, 1_000)]
    for photos, tags, regions in [*cases, (100_000, TAGS, True)]:
        folder = collection(data, work, photos, tags, regions=regions)
        cold, looped = alone(through_python, folder), in_window(_through_window, folder)
        steps = in_window(interfaces.through_window, folder)
        title = f"{photos:,} × {tags:,}" + ", `best`" * regions
        holds = {what: hold[0] for what, hold in steps.pop("holds").items()}
        holds["opening, tagging, reviewing, fitting and indexing"] = looped["hold"]
        columns[title] = {
            "Window": {
                "reopening": looped["reopening, from the start of the process"],
                "a decision": looped["decision to new ranking: median"],
                "one not prepared for": looped["hurried decision to new ranking: median"],
                "a done mark": looped["done to new ranking: median"],
                "the next review page": looped["Enter to next page: median"],
                **steps,
                "GB": looped["GB"],
            },
            "Commands": interfaces.through_commands(folder),
            "Python": {"a cold fit": cold["cold fit"]} | alone(interfaces.through_python, folder),
            "The longest holds of the window": holds,
        }
    for part, longest in columns[title].items():
        rows = [
            [what, *(_cell(what, each[part].get(what)) for each in columns.values())]
            for what in longest
        ]
        print_table(f"{part}: photos × tags, with OGL", ["what", *columns], rows)


def _cell(what, value):
    return "" if value is None else f"{value:.2f}" if what == "GB" else duration(value)


def largest(data, work):
    rows = []
    for kind in ModelKind:
        python = alone(through_python, collection(data, work, 269_648, TAGS, 161_789, 1_536, kind))
        seconds = [duration(python[what]) for what in ("cold fit", "first", "update")]
        rows.append([kind.caption, *seconds, f"{python['GB']:.2f} GB"])
    title = "269,648 photos, 161,789 tagged, 81 tags, 1,536 numbers"
    print_table(title, ["model", "cold fit", "first suggestions", "update", "memory"], rows)
    window = in_window(_through_window, collection(data, work, 269_648, TAGS, 161_789, 1_536))
    rows = [[what, duration(np.ravel(each)[0])] for what, each in window.items() if " " in what]
    print_table("The window there", ["what", "time"], [*rows, ["memory", f"{window['GB']:.2f} GB"]])


def approximations(data, work):
    from tests.benchmarks.approximations import cost, search_recall

    cost(data)
    print(f"\nRecall of the neighbour search at 100,000 photos: {search_recall(data):.3f}")


def thumbnail_rates(data, work):
    source, count, rows = work / "corel5k", 160, []
    shutil.unpack_archive(data / "corel5k" / "photos.tar", source, filter="data")
    for previews in (False, True):
        clocks = {way: both[0] for way, both in thumbnails.measure(source, count, previews).items()}
        peer, ours = clocks["Pillow, one core"], clocks["annotool, indexing"]
        kind = "with an embedded preview" if previews else "plain"
        rows.append([kind, count / peer, count / ours, f"{peer / ours:.1f}×"])
    header = ["JPEGs", "Pillow, one core", "indexing", "ratio (target 2×)"]
    print_table("Thumbnails a second, from 12 to 24 megapixels", header, rows)


PARTS = {
    "targets": targets,
    "approximations": approximations,
    "thumbnails": thumbnail_rates,
    "sizes": sizes,
    "largest": largest,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="where the large collections are kept")
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    arguments = parser.parse_args()
    os.environ["XDG_DATA_HOME"] = str(arguments.work.resolve() / "user")
    for part in arguments.only:
        PARTS[part](arguments.data, arguments.work)
