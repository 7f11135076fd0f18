"""Leading the curator from a new tag to the photos that it may fit."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from annotool.catalog.vocabulary import TagId
from annotool.gui.look.controls import button
from annotool.gui.look.empty_state import Symbol
from annotool.gui.look.text import isolated
from annotool.gui.window.banners import Banner
from annotool.gui.window.main_window import MainWindow
from annotool.gui.window.preferences import recall, remember
from annotool.terms import TagPath

_KNOWN = "knows_reviewing"


class ReviewOffer(Banner):
    def __init__(self, name: str, review: Callable[[], None]) -> None:
        self.accept = button("Review", review, "view-grid-plus-outline", primary=True)
        text = f"Next, find more of “{name}”: cross out the wrong photos on a page of likely ones."
        super().__init__(Symbol("lightbulb-on-outline", 18, "accent"), text, self.accept)


class NextStep(QObject):
    """A newcomer gets a banner. Whoever has reviewed, or dismissed it, gets a passing note."""

    def __init__(self, window: MainWindow, review: Callable[[TagId], None]) -> None:
        super().__init__(window)
        self._window = window
        self._review = review

    def after_typing(self, paths: list[TagPath]) -> None:
        """Make the tag typed last the one that R reviews, and say so if it is a first use."""
        window = self._window
        labels = window.collection.labels
        if (tag := labels.vocabulary.find(paths[-1])) is None:
            return
        window.browsing.set_tag(tag)
        if labels.yes_counts[tag] > len(window.browsing.targets):
            return
        name = isolated(labels.vocabulary[tag].name)
        if recall(_KNOWN, False):
            window.collection.noted.emit(f"Review by tag (R) finds more of “{name}”.")
            return
        self._withdraw()
        offer = ReviewOffer(name, lambda: self._review(tag))
        offer.dismissed.connect(self.taken)
        window.banners.add(offer)

    def taken(self) -> None:
        remember(_KNOWN, True)
        self._withdraw()

    def _withdraw(self) -> None:
        for offer in self._window.findChildren(ReviewOffer):
            offer.withdraw()
