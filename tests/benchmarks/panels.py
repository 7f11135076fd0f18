"""The longest that each inspecting panel holds the event loop, while it is used.

FOLDER is a collection from `tests.benchmarks.large`. Its decisions are undone afterwards.
"Held" is by the clock and needs a quiet machine; "own" is the window's thread's processor time.

    python -m tests.benchmarks.panels FOLDER
"""

import time
from functools import partial
from pathlib import Path

import click
import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QTabWidget

from annotool.gui.panels.loader import PanelLoader
from annotool.gui.panels.part import PANELS
from annotool.gui.panels.zoomable_chart import ZoomableChart
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.theme import theme
from annotool.gui.window.responsiveness import keep_responsive
from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.workspace import Workspace


def longest_gaps(action, is_over):
    """Return the longest gaps in ms, by clock and processor, from an action until it is over."""
    loop, marks = QEventLoop(), []

    def mark():
        marks.append((time.perf_counter(), time.thread_time()))
        if len(marks) == 1:
            action()
        elif len(marks) > 10 and is_over():
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(mark)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * np.diff(marks, axis=0).max(axis=0)


def uses(tabs, loader, collection, browsing):
    """Yield what a curator does with a panel on show."""
    tags = collection.labels.vocabulary.ids.tolist()
    photo = len(collection.photos) - 1
    yield "open", partial(tabs.setCurrentWidget, loader)
    yield "move", partial(browsing.select, photo)
    yield "choose a tag", partial(browsing.set_tag, tags[len(tags) // 2])
    yield "select all", partial(browsing.select, photo, browsing.shown)
    browsing.select(photo)
    workspace = collection.workspace
    yield (
        "decide",
        partial(collection.write, tagging.decide, workspace, photo, tags[0], Verdict.YES),
    )
    yield "undo", partial(collection.write, workspace.catalog.undo)
    for plane in loader.findChildren(ZoomableChart):
        yield "point", partial(plane.hover, plane.focus_point() + 20)
        yield "step", partial(plane.step, np.array([1.0, 0.0]))
        yield "zoom", partial(plane.zoom_by, 1.5)
        yield "zoom out", plane.reset_zoom
    browsing.set_tag(None)


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option(
    "--size", nargs=2, type=int, default=(1200, 700), help="The panel's width and height."
)
def main(folder, size):
    application = QApplication([])
    theme()
    keep_responsive(application)
    collection = LiveCollection(Workspace(folder))
    browsing, window, worker = Browsing(collection), QMainWindow(), collection.worker
    longest_gaps(lambda: None, lambda: collection.settled)
    worker._fit_if_outdated = lambda: (
        False
    )  # Updates only: the window's benchmark covers full fits.
    window.setCentralWidget(tabs := QTabWidget())
    window.resize(*size)
    loaders = {title: PanelLoader(source, collection, browsing) for source, title in PANELS.items()}
    for title, loader in loaders.items():
        tabs.addTab(loader, title)
    window.show()
    print(f"{len(collection.photos):,} photos, {len(collection.labels.vocabulary):,} tags")
    print(
        "| panel | held, ms | own, ms | slowest use | until first drawn, s |\n" + "|---" * 5 + "|"
    )
    for title, loader in loaders.items():

        def is_over(loader=loader):
            is_updated = collection.suggestions.learned.labels is collection.workspace.labels
            return (
                is_updated and loader.panel and loader.panel.settled and not collection._deliveries
            )

        gaps, seconds = {}, {}
        for name, use in uses(tabs, loader, collection, browsing):
            began = time.perf_counter()
            gaps[name], seconds[name] = longest_gaps(use, is_over), time.perf_counter() - began
        held, own = np.max(list(gaps.values()), axis=0)
        slowest = max(gaps, key=lambda name: gaps[name][1])
        print(f"| {title} | {held:.0f} | {own:.0f} | {slowest} | {seconds['open']:.1f} |")
    collection.close()
    application.quit()


if __name__ == "__main__":
    main()
