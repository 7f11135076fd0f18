"""The time of each thing that a user can do, through Python, the commands and the window.

Each function takes a collection from `large`, works on a copy of its library, and returns seconds
by the name of the step.
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

import annotool
from annotool.workspace.curating import organising
from tests.benchmarks.large import copied_library

NEW_TAG, SEARCH = "a snowy owl", "red bus"


def command(*arguments, runs=1):
    """Return the median seconds of a command, from the start of its process to the end."""
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "annotool", *arguments], check=True, capture_output=True
        )
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))


def through_commands(folder):
    with copied_library(folder) as library, copied_library(folder) as other:
        table, backup, out = (library.parent / name for name in ("t.csv", "b.jsonl", "out"))
        with annotool.open_collection(folder, other) as copy:
            copy.add_tags("seen elsewhere", copy.files()[-100:])
        lines = {
            "`index`, nothing new": ["index"],
            "`status`": ["status"],
            "`export`": ["export", "-o", table],
            "`export` as a workbook": ["export", "-o", table.with_suffix(".xlsx")],
            "`export` as a backup": ["export", "-o", backup],
            "`export --format xmp --dry-run`": ["export", "--format", "xmp", "--dry-run"],
            "`suggest`": ["suggest", "-o", os.devnull],
            "`check`": ["check"],
            "`discover`": ["discover"],
            "`report`": ["report", "-o", out],
            "`save-taught`": ["save-taught", "-o", out],
            "`import`": ["import", table, "--complete"],
            "`merge`": ["merge", other / "catalog.sqlite"],
            "`relink`": ["relink"],
            "`restore`": ["restore"],
        }
        return {
            name: command(verb, folder, *rest, "--library", library)
            for name, (verb, *rest) in lines.items()
        }


def through_python(folder):
    seconds = {}

    def timed(name, step, *arguments, **keywords):
        began = time.perf_counter()
        result = step(*arguments, **keywords)
        seconds.setdefault(name, []).append(time.perf_counter() - began)
        return result

    with (
        copied_library(folder) as library,
        timed("`open_collection`", annotool.open_collection, folder, library) as collection,
    ):
        timed("`learn`", collection.learn)
        labels, photo = collection.workspace.labels, collection.files()[-1]
        tag = labels.vocabulary[int(labels.yes_counts.argmax())].name
        page = collection.review(tag)
        for _ in range(5):
            timed("`answer`", collection.answer, page, [item.file for item in page if item.marked])
            page = timed("`review` after it", collection.review, tag)
            timed("`progress`", collection.progress, tag)
        timed("`confidences`", collection.confidences, tag)
        check = timed("`spot_check`", collection.spot_check, tag, 0.1)
        timed("`accept`", collection.accept, check, [item.file for item in check])
        timed("`undo` of that", collection.undo)
        collection.progress(tag)
        timed("`finish`", collection.finish, tag)
        timed("`search` for a text", collection.search, SEARCH)
        timed("`search` for the like", collection.search, like=photo)
        collection.add_tags(NEW_TAG, photo)
        timed("a new tag's first `review`", collection.review, NEW_TAG)
        if collection.workspace.views.encoding.has_regions:
            collection.add_box(NEW_TAG, photo, (0, 0, 0.4, 0.4))
            page = timed("`review` after `add_box`", collection.review, NEW_TAG)
            timed("`where`", collection.where, NEW_TAG, [item.file for item in page])
    return {name: np.median(each) for name, each in seconds.items()}


def through_window(folder):
    """Also return the longest hold of each step. The full fits are kept out of the way."""
    from PySide6.QtCore import QTimer

    from tests.benchmarks.window import run_until, shown, start_application

    with copied_library(folder) as library:
        start_application(library.parent)
        window = shown(folder, library)
        collection, seconds, holds = window.collection, {}, {}
        run_until(lambda: collection.settled)
        collection.worker._rested_at = time.monotonic() + 3_600
        for name, step, is_shown in _steps(window):
            began, clocks = time.perf_counter(), []

            def take(step=step, clocks=clocks):
                clocks.append(time.perf_counter())
                step()

            def is_over(clocks=clocks, is_shown=is_shown):
                is_idle = collection.suggestions_are_current and not collection.writing
                return clocks and is_idle and is_shown() and collection.thumbnails.settled

            QTimer.singleShot(0, take)
            hold = run_until(is_over)
            seconds.setdefault(name, time.perf_counter() - began)
            rested = time.perf_counter() + 0.4
            after = run_until(
                lambda rested=rested: time.perf_counter() > rested and not collection._deliveries
            )
            holds[name] = np.max([holds.get(name, hold), hold, after], axis=0)
        window.close()
    return seconds | {"holds": holds}


def _steps(window):
    """Yield a name, what the curator does, and how to tell that the result is on screen.

    Only the first step of each name is timed. The others count towards its longest hold.
    """
    from annotool.gui.panels.zoomable_chart import ZoomableChart
    from annotool.gui.state.commands import Command
    from tests.gui.driving import press, write

    collection, browsing, navigation = window.collection, window.browsing, window.navigation
    workspace, labels = collection.workspace, collection.labels
    first, second, third = np.argsort(-labels.yes_counts)[:3].tolist()
    last = len(collection.photos) - 1

    def answered():
        return not collection._deliveries

    def search():
        window.bar.focus_search()
        window.bar.search.setText(SEARCH)
        press("Return")

    def typed(text):
        press("T")
        write(text)
        return partial(press, "Return", "Esc")

    def back():
        browsing.show_all()
        browsing.select(last)
        navigation.go(Command.GRID)

    def change(step, *arguments):
        return partial(collection.write, step, workspace, *arguments)

    back()
    yield "entering a new tag", typed(NEW_TAG), answered
    yield "undo", partial(press, "Ctrl+Z"), answered
    yield "the loupe", partial(press, "E"), answered
    back()
    yield "more like this", partial(press, "L"), answered
    back()
    yield "a search", search, answered
    back()
    yield "a tag's suggestions", partial(browsing.show_suggested, first), answered
    back()
    yield "the most informative photos", partial(press, "Q"), answered
    back()
    yield (
        "a first review page",
        partial(navigation.review, first),
        lambda: window.reviews.by_tag.wall.is_seen,
    )
    back()
    yield "Check my tags", partial(press, "C"), answered
    back()
    yield "the overview", partial(press, "Shift+O"), lambda: window.overview.page.overview
    back()
    for title, loader in window.inspector.panels.items():

        def is_drawn(loader=loader):
            return loader.panel and loader.panel.settled and answered()

        def show(loader=loader):
            window.inspector.tabs.setCurrentWidget(loader)
            navigation.go(Command.INSPECT)

        name = f"panel: {title}"
        browsing.set_tag(first)
        yield name, show, is_drawn
        yield name, partial(browsing.select, last - 1), is_drawn
        yield name, partial(browsing.set_tag, second), is_drawn
        yield name, partial(browsing.select, last, browsing.shown), is_drawn
        browsing.select(last)
        for chart in loader.findChildren(ZoomableChart):
            yield name, partial(chart.hover, chart.focus_point() + 20), is_drawn
            yield name, partial(chart.zoom_by, 1.5), is_drawn
    back()
    renamed = replace(labels.vocabulary[third], name="renamed")
    yield "renaming a tag", change(organising.change_tag, renamed), answered
    yield "merging two tags", change(organising.merge_tags, third, second), answered
    press("Ctrl+A")
    yield "tagging every photo", typed("all of them"), answered
    yield "undoing that", partial(press, "Ctrl+Z"), answered
