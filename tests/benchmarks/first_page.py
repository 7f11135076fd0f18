"""Seconds from opening a new folder in the window to a first page for a typed name.

python -m tests.benchmarks.first_page PHOTO_FOLDER NAME

The model of `best` must be built already. The folder is not changed. Without a display, set
QT_QPA_PLATFORM=offscreen.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from annotool.gui.widgets.theme import theme
from annotool.gui.window.parts import open_window
from annotool.gui.window.responsiveness import keep_responsive
from annotool.workspace.curating import tagging
from annotool.workspace.workspace import Workspace
from tests.benchmarks.window import run_until
from tests.gui.driving import within_reach


def main(folder, name, picture=None):
    began, application = time.perf_counter(), QApplication([])
    theme()
    keep_responsive(application)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        workspace = Workspace(Path(folder), Path(scratch, "library"))
        workspace.views.encoding.choose("best")
        window = within_reach(open_window(workspace))
        tagging.add_tags(workspace, [], [(name,)])
        (tag,), collection = workspace.labels.vocabulary, window.collection

        def name_has_spoken():
            learned = collection.suggestions.learned
            return learned is not None and "SigLIP 2" in learned.views and tag in learned.columns

        run_until(name_has_spoken)
        window.navigation.review(tag)
        run_until(lambda: window.reviews.by_tag.wall.is_seen)
        seconds, regions = time.perf_counter() - began, workspace.views.region_index().regions
        print(f"{seconds:.1f} s; {len(regions):,} photos read, {regions.encoded.sum():,} encoded")
        if picture:
            window.grab().save(picture)
        window.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
