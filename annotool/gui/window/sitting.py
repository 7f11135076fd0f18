"""Coming back to where the curator was: the layout, the filter and the photo."""

from dataclasses import asdict

import numpy as np
from PySide6.QtCore import Qt

from annotool.gui.actions import Command
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.preferences import recall, recall_folder, remember, remember_folder
from annotool.workspace.curating.finding import Query


def resume_sitting(window: MainWindow) -> None:
    """Show the window as it was left, and remember it again when it closes."""
    window.docks.restore()
    window.photos.grid.set_cell_width(recall("cell_width", window.photos.grid.cell_width))
    window.commands[Command.AUTO_ADVANCE].setChecked(recall("auto_advance", False))
    window.show()
    window.show_photos()
    _restore_position(window)
    window.closing.connect(lambda: _remember(window))


def _remember(window: MainWindow) -> None:
    browsing, photo = window.browsing, window.browsing.current
    window.docks.remember()
    remember("cell_width", window.photos.grid.cell_width)
    remember("auto_advance", window.tagger.auto_advance)
    remember_folder(
        window.collection.workspace.folder,
        query=asdict(browsing.query),
        photo=None if photo is None else window.collection.photos.paths[photo],
        tag=browsing.tag,
        loupe=window.photos.in_loupe,
    )


def _restore_position(window: MainWindow) -> None:
    collection, browsing, page = window.collection, window.browsing, window.photos
    stored = recall_folder(collection.workspace.folder)
    try:
        query = Query.from_json(stored["query"])
    except (KeyError, TypeError, ValueError):  # Never opened, or by another version.
        return
    if stored["tag"] in collection.labels.vocabulary:
        browsing.set_tag(stored["tag"])
    if query != browsing.query:
        browsing.show(query)

    def go_to_photo() -> None:
        found = np.flatnonzero(collection.photos.paths[browsing.shown] == stored["photo"])
        if len(found):
            browsing.select(browsing.shown[found[0]])
            if stored["loupe"]:
                page.show_loupe()

    if query.suggested is not None and not len(browsing.shown):
        # The last sitting's suggestions are still being read.
        collection.suggestions_changed.connect(go_to_photo, Qt.ConnectionType.SingleShotConnection)
    else:
        go_to_photo()
