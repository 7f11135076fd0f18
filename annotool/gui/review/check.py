"""Check my tags: a wall of the decisions that the model doubts."""

from collections.abc import Callable
from functools import partial

import numpy as np

from annotool.arrays import BoolArray
from annotool.catalog.ledger import pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.wall_page import WallPage
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.text import Label, isolated
from annotool.models.doubts import Doubts, find_doubts
from annotool.workspace.curating import tagging
from annotool.workspace.curating.checking import doubted_decisions


class CheckMyTags(WallPage):
    """Each caption states a verdict. Crossing it out reverses it, and the rest are confirmed."""

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        heading = Label("Check my tags", "heading")
        advice = Label("Cross out the captions that are wrong", "muted")
        super().__init__(collection, browsing, "Doubted decisions", heading, advice)
        self._page = find_doubts([], [])
        self._passed = np.zeros(0, np.int64)
        collection.suggestions_changed.connect(self._fill_if_empty)

    def start(self) -> None:
        self.take_down()
        self._passed = self._passed[:0]
        self.fetch_page()

    def describe_marks(self, kept: int, crossed: int) -> str:
        return f"Keep {kept}, reverse {crossed}"

    def tag_at(self, position: int) -> TagId:
        return int(self._page.tags[position])

    def record(self, decided: BoolArray) -> tuple[Callable[[], object], Callable[[], None]]:
        page, crossed = self._page[decided], self.wall.crossed[decided]
        verdicts = page.photos, page.tags, page.yes ^ crossed, page.confidences
        step = partial(tagging.recheck, self.collection.workspace, *verdicts)
        passed = self._page[decided | self.wall.skipped]
        self._passed = np.append(self._passed, pair_keys(passed.photos, passed.tags))
        return step, partial(self._show, page, crossed)

    def _fill_if_empty(self) -> None:
        if self.isVisible() and not len(self.wall.photos):
            self.fetch_page()

    def fetch_page(self) -> None:
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        self.collection.compute(
            self, lambda _: doubted_decisions(workspace, suggestions), self._put_up
        )

    def _put_up(self, doubts: Doubts) -> None:
        if len(self.wall.photos):
            return
        vocabulary = self.collection.labels.vocabulary
        is_new = ~np.isin(pair_keys(doubts.photos, doubts.tags), self._passed)
        self._show(doubts[is_new & np.isin(doubts.tags, vocabulary.ids)][: self.wall.capacity])

    def _show(self, page: Doubts, crossed: BoolArray | None = None) -> None:
        self._page, vocabulary = page, self.collection.labels.vocabulary
        captions = [
            f"{'is' if yes else 'is not'} {isolated(vocabulary[tag].name)}"
            for tag, yes in zip(page.tags.tolist(), page.yes, strict=True)
        ]
        if self.collection.suggestions.learned is None:
            self.say("Still learning…", "The doubted decisions appear here when that is done.")
        elif not len(page):
            self.say("No decision looks wrong", "Come back when you have tagged more photos.")
        self.wall.put_up(page.photos, captions, crossed)
