"""How promptly the window answers: `python -m tests.benchmarks.window FOLDER`.

FOLDER is an indexed collection with some tags. It is not changed: the window works on a copy of
its library. Without a display, set QT_QPA_PLATFORM=offscreen.

A hold is the time between two ticks of a 1 ms timer on the GUI thread, so it includes waiting for
the interpreter lock and for a core. Beside it stands the most CPU time that the GUI thread itself
spent between two ticks, which other load on the machine barely changes.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from annotool.gui.launch import launch
from annotool.gui.widgets.theme import theme
from annotool.gui.window import windows
from annotool.gui.window.parts import open_window
from annotool.gui.window.responsiveness import keep_responsive
from annotool.workspace.curating.finding import Query, Sort, State
from annotool.workspace.workspace import Workspace
from tests.benchmarks.large import copied_library
from tests.gui.driving import press, within_reach, write

SECONDS_FOR_EACH = 4
DECISIONS = 40
PAGES = 20
PATIENCE = 900


def run_until(condition, step=None, milliseconds_between_steps=40):
    """Run the event loop, and return its longest hold and the GUI thread's most CPU in one."""
    loop, began = QEventLoop(), time.perf_counter()
    clocks = [(began, time.thread_time())]

    def tick():
        clocks.append((time.perf_counter(), time.thread_time()))
        if condition() or clocks[-1][0] - began > PATIENCE:
            loop.quit()

    ticking = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    ticking.timeout.connect(tick)
    ticking.start()
    stepping = QTimer(interval=milliseconds_between_steps)
    if step is not None:
        stepping.timeout.connect(step)
        stepping.start()
    loop.exec()
    ticking.stop()
    stepping.stop()
    if clocks[-1][0] - began > PATIENCE:
        raise TimeoutError
    return np.diff(clocks, axis=0).max(axis=0)


def activities(window):
    """Return one step of each thing that a curator does."""
    browsing, bar = window.browsing, window.photos.grid.verticalScrollBar()
    tags = window.collection.labels.vocabulary.ids[:1].tolist()
    queries = [Query(state=State.UNTAGGED), Query(name="1"), Query(sort=Sort.NEWEST)]
    queries += [Query(suggested=tag, sort=Sort.CONFIDENCE) for tag in tags]
    queries = cycle([*queries, Query(all_of=tuple(tags)), Query()])
    selections, letters = cycle(["Ctrl+A", "Ctrl+D"]), cycle("tbench\n\x1b>")

    def type_on():
        letter = next(letters)
        key = {"t": "T", "\n": "Return", "\x1b": "Esc", ">": "Right"}.get(letter)
        press(key) if key else write(letter)

    return {
        "scrolling": lambda: bar.setValue((bar.value() + 300) % (bar.maximum() + 1)),
        "filtering": lambda: browsing.show(next(queries)),
        "selecting all": lambda: press(next(selections)),
        "typing": type_on,
    }


def holds(window, keep_busy):
    """Do each activity for a while, and return the holds by its name."""
    found = {}
    for name, activity in activities(window).items():
        window.browsing.show(Query())
        window.pages.setFocus()
        end = time.perf_counter() + SECONDS_FOR_EACH

        def step(activity=activity):
            keep_busy()
            activity()

        pause = 30 if name == "scrolling" else 120
        found[name] = run_until(lambda end=end: time.perf_counter() > end, step, pause)
    return found


def shown(folder, library):
    window = within_reach(open_window(Workspace(folder, library)))
    window.showNormal()
    window.resize(1366, 740)
    run_until(lambda: len(window.browsing.shown))
    window.activateWindow()
    run_until(window.isActiveWindow)
    return window


def seconds_to_new_ranking(window, keys, rest=0.3):
    """Press the keys in turn, and time each until the commonest tag's new ranking is painted.

    rest: the seconds from one key to the next.
    """
    collection, browsing = window.collection, window.browsing
    tag = int(np.argmax(collection.labels.yes_counts))
    browsing.show(Query(suggested=tag, min_confidence=0, sort=Sort.CONFIDENCE))
    window.pages.setFocus()
    seconds = []
    for number in range(DECISIONS):
        before = collection.labels
        # Where done would say no to a likely tag, the first press only points that out.
        for _ in range(2):
            began = time.perf_counter()
            press(keys[number % len(keys)])
            if collection.labels is not before:
                break
        assert collection.labels is not before
        run_until(lambda: collection.suggestions_are_current)
        window.repaint()
        seconds.append(time.perf_counter() - began)
        run_until(lambda began=began: time.perf_counter() > began + rest)
    return np.array(seconds)


def seconds_to_next_page(window):
    """Time Enter on each review page, until the next one is painted with all its pictures.

    Return those times, and the longest hold between them.
    """
    window.browsing.show(Query())
    window.navigation.review(int(np.argmax(window.collection.labels.yes_counts)))
    wall, seconds, held = window.reviews.by_tag.wall, [], []
    # A small collection runs out of pages.
    for _ in range(min(PAGES, len(window.collection.photos) // 200)):
        ready = time.perf_counter() + 0.5
        held.append(run_until(lambda ready=ready: wall.is_seen and time.perf_counter() > ready))
        began, photos = time.perf_counter(), wall.photos
        QTimer.singleShot(0, lambda: press("Return"))
        held.append(run_until(lambda photos=photos: wall.photos is not photos and wall.is_seen))
        seconds.append(time.perf_counter() - began)
    press("Esc")
    return np.array(seconds), np.max(held[1:], axis=0)


def reopen_then_close_mid_fit(folder, library):
    """Be the program itself, and print when it can be used and when it is told to close."""

    def watch(window):
        run_until(lambda: window.collection.suggestions.by_tag and len(window.browsing.shown))
        window.repaint()
        print(time.time(), flush=True)
        worker = window.collection.worker
        run_until(lambda: window.collection.suggestions.learned)
        worker.refit()
        run_until(lambda: (meter := worker.meter) and meter.progress.done)
        print(time.time(), flush=True)
        window.close()

    def open_and_watch(*arguments):
        window = within_reach(open_window(*arguments))
        QTimer.singleShot(0, lambda: watch(window))
        return window

    windows.open_window = open_and_watch
    launch(folder, [], library)


def start_application(scratch):
    os.environ["XDG_DATA_HOME"] = str(scratch / "data")
    application = QApplication([])
    theme()
    keep_responsive(application)


def measure(folder):
    """Return seconds by the name of each measure; holds are pairs, with the CPU time second."""
    with copied_library(folder) as library:
        start_application(library.parent)
        return _measure(folder, library)


def _measure(folder, library):
    window = shown(folder, library)
    collection, worker = window.collection, window.collection.worker
    results = {"hold while opening": run_until(lambda: collection.settled)}
    during_fit = holds(window, lambda: worker.meter or worker.refit())
    results |= {f"hold during a fit: {name}": hold for name, hold in during_fit.items()}
    worker.refit()
    run_until(lambda: collection.settled)
    # A hurried decision comes before the worker has prepared for it.
    for name, keys in {"decision": ["PX"], "hurried decision": ["PX", 0.09], "done": ["D"]}.items():
        seconds = seconds_to_new_ranking(window, *keys)
        results[f"{name} to new ranking: median"] = np.median(seconds)
        results[f"{name} to new ranking: 95th percentile"] = np.percentile(seconds, 95)
    seconds, results["hold during a review"] = seconds_to_next_page(window)
    results["Enter to next page: median"] = np.median(seconds)
    results["Enter to next page: 95th percentile"] = np.percentile(seconds, 95)
    window.browsing.show(Query())
    window.close()

    command = [sys.executable, "-m", __spec__.name, str(folder), "--reopen", str(library)]
    began = time.time()
    child = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=PATIENCE)
    ended = time.time()
    usable, closing = map(float, child.stdout.split())
    results["reopening, from the start of the process"] = usable - began
    results["closing mid-fit, to the end of the process"] = ended - closing

    window = shown(folder, library.with_name("empty library"))
    during_indexing = holds(window, lambda: window.collection.jobs or window.indexing.index())
    results |= {f"hold during indexing: {name}": hold for name, hold in during_indexing.items()}
    window.close()
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reopen", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.reopen:
        reopen_then_close_mid_fit(arguments.folder, arguments.reopen)
        return
    results = measure(arguments.folder)
    print(f"{'':44}{'ms':>8}{'own CPU':>9}")
    for name, seconds in results.items():
        print(f"{name:44}" + " ".join(f"{each * 1000:8,.0f}" for each in np.ravel(seconds)))


if __name__ == "__main__":
    main()
