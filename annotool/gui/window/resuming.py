"""Coming back to where the curator was: the filter and the photo."""

from dataclasses import asdict

import numpy as np
from PySide6.QtCore import Qt

from annotool.gui.state.commands import Command
from annotool.gui.state.preferences import recall_folder, remember_folder
from annotool.gui.state.window_state import WindowState
from annotool.workspace.curating.finding import Query


def _remember(state: WindowState) -> None:
    browsing, photo = state.browsing, state.browsing.current
    remember_folder(
        state.collection.workspace.folder,
        query=asdict(browsing.query),
        photo=None if photo is None else state.collection.photos.paths[photo],
        tag=browsing.tag,
        loupe=state.navigation.photo_page is Command.LOUPE,
    )


def resume(state: WindowState) -> None:
    """Go to where the curator left off, and remember that again when the window closes."""
    collection, browsing = state.collection, state.browsing
    state.navigation.closing.connect(lambda: _remember(state))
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
                state.navigation.go(Command.LOUPE)

    if query.suggested is not None and not len(browsing.shown):
        # The last sitting's suggestions are still being read.
        collection.suggestions_changed.connect(go_to_photo, Qt.ConnectionType.SingleShotConnection)
    else:
        go_to_photo()
