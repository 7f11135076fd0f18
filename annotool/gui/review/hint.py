"""Leading the curator from a new tag to the photos that it may fit."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.navigation import Navigation
from annotool.gui.state.preferences import recall, remember
from annotool.gui.widgets.banners import Banner, Banners
from annotool.gui.widgets.controls import button
from annotool.gui.widgets.text import isolated
from annotool.terms import TagPath

_KNOWN = "knows_reviewing"


class ReviewOffer(Banner):
    def __init__(self, name: str, review: Callable[[], None]) -> None:
        self.accept = button("Review", review, "view-grid-plus-outline", primary=True)
        text = f"Next, find more of “{name}”: the model marks a page of photos, and you correct it."
        super().__init__("lightbulb-on-outline", text, self.accept)


class ReviewHint(QObject):
    """A newcomer gets a banner. Whoever has reviewed, or dismissed it, gets a passing note."""

    def __init__(
        self,
        collection: LiveCollection,
        browsing: Browsing,
        navigation: Navigation,
        banners: Banners,
    ) -> None:
        super().__init__(collection)
        self._collection = collection
        self._browsing = browsing
        self._navigation = navigation
        self._banners = banners

    def after_typing(self, paths: list[TagPath]) -> None:
        """Make the tag typed last the one that R reviews, and say so if it is a first use."""
        labels = self._collection.labels
        if (tag := labels.vocabulary.find(paths[-1])) is None:
            return
        self._browsing.set_tag(tag)
        if labels.yes_counts[tag] > len(self._browsing.targets):
            return
        name = isolated(labels.vocabulary[tag].name)
        if recall(_KNOWN, False):
            self._collection.noted.emit(f"Review by tag (R) finds more of “{name}”.")
            return
        offer = ReviewOffer(name, lambda: self._navigation.review(tag))
        offer.dismissed.connect(self.taken)
        self._banners.add(offer)

    def taken(self) -> None:
        remember(_KNOWN, True)
        self._banners.withdraw(ReviewOffer)
