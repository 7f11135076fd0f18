"""Run by the Python of a fresh install: its window must open on the sample, and suggest."""

import os
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as home:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        os.environ[name] = home

    from PySide6.QtCore import QTimer

    import annotool
    from annotool.gui.launch import launch
    from annotool.gui.window import windows
    from annotool.workspace.sample.making import make_sample

    assert "site-packages" in annotool.__file__, annotool.__file__
    open_window, suggested = windows.open_window, []

    def open_and_watch(*arguments):
        window = open_window(*arguments)
        collection, browsing = window.state.collection, window.state.browsing

        def look():
            table = collection.suggestions.table(browsing.shown, collection.labels)
            if table.proposed.any() and collection.settled:
                suggested.append(int(table.proposed.sum()))
                window.close()

        timer = QTimer(window, interval=200)
        timer.timeout.connect(look)
        timer.start()
        QTimer.singleShot(120_000, lambda: os._exit(1))
        return window

    windows.open_window = open_and_watch
    launch(make_sample(folder=Path(home, "sample"), count=48), [], None)
    print(f"The installed window shows {suggested[0]} suggestions.")
