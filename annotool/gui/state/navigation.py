"""Which page is in the centre of the window, and what the parts ask of each other."""

from PySide6.QtCore import QObject, Signal

from annotool.catalog.vocabulary import TagId
from annotool.gui.state.browsing import Browsing, Picked
from annotool.gui.state.commands import Command


class Navigation(QObject):
    """A page is known by the checkable command that shows it."""

    page_changed = Signal()
    """Also comes when the page on show is asked for again."""
    focus_requested = Signal()
    """The keyboard should go back to the page."""
    review_requested = Signal(object, object)
    new_tag_requested = Signal(str)
    """The curator should be asked for a new tag, beginning with this name."""
    tags_typed = Signal(list)
    """The paths of tags that were typed, once they are saved."""
    removing_tags = Signal()
    """Tags are about to be merged or deleted."""
    leaving = Signal()
    """The window is about to close, and goes back to the photos first."""
    closing = Signal()
    """The last moment at which the collection is open."""

    def __init__(self, browsing: Browsing) -> None:
        super().__init__(browsing)
        self.page = Command.GRID
        self.photo_page = Command.GRID
        """The grid or the loupe, whichever was on show last."""
        self._back_to: Command | None = None
        browsing.query_changed.connect(self._show_what_was_asked_for)

    @property
    def on_photos(self) -> bool:
        return self.page is self.photo_page

    def go(self, page: Command) -> None:
        self.page = page
        if page is not Command.REVIEW_TAG:
            self._back_to = None
        if page in (Command.GRID, Command.LOUPE):
            self.photo_page = page
        self.page_changed.emit()

    def back(self) -> None:
        """Go back to the grid or the loupe, or to the page that began this review."""
        self.go(self._back_to or self.photo_page)

    def review(
        self, tag: TagId | None, picked: Picked | None = None, back_to: Command | None = None
    ) -> None:
        """Review a tag, or the next that needs it: by the model's choice, or among `picked`."""
        self.review_requested.emit(tag, picked)
        self._back_to = back_to or self._back_to

    def _show_what_was_asked_for(self) -> None:
        if not self.on_photos and self.page is not Command.INSPECT:  # It has them beside it.
            self.go(Command.GRID)
