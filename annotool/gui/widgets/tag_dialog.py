"""Asking for one tag, old or new."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from annotool.catalog.vocabulary import TagId
from annotool.gui.state.browsing import Picked
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.completion import Completion, as_typed
from annotool.gui.widgets.dialog import TextDialog
from annotool.workspace.curating import tagging


def review_as_tag(
    parent: QWidget,
    collection: LiveCollection,
    picked: Picked,
    review: Callable[[TagId, Picked], object],
) -> None:
    """Ask for a tag, make it if it is new, and `review` the photos for it."""

    def make() -> None:
        if paths := Completion(collection.labels.vocabulary).paths(dialog.text)[:1]:
            arguments = collection.workspace, (), paths
            collection.write(tagging.add_tags, *arguments, then=lambda new: review(new[0], picked))

    advice = "A new tag or one that you have. You then mark the photos that have it."
    text = as_typed((picked.words,))
    dialog = TextDialog(parent, "Review as a tag", "Tag", text, advice=advice, accept="Review")
    dialog.accepted.connect(make)
    dialog.open()
