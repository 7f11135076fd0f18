"""Check my tags: a wall of the decisions that the model doubts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from annotool.catalog.ledger import pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.gui.review.wall import WallGroup
from annotool.gui.review.wall_page import WallPage
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.state.commands import Command
from annotool.gui.widgets.text import Label, isolated
from annotool.models.inspection.label_errors import LabelErrors, find_label_errors
from annotool.workspace.curating import tagging
from annotool.workspace.curating.checking import doubted_decisions
from annotool.workspace.curating.page_marks import Marks


class CheckMyTags(WallPage):
    """Each photo comes marked as the curator decided it, for the tag in its caption."""

    command = Command.CHECK
    keys = "Click to change a decision. U skips, E looks closely"

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing, "Doubted decisions")
        self.header.addWidget(Label("Check my tags", "heading"))
        self.header.addWidget(Label("The model doubts these decisions", "muted"), 1)
        self._page = find_label_errors([], [])
        self._passed = np.zeros(0, np.int64)
        collection.suggestions_changed.connect(self._fill_if_empty)

    def start(self) -> None:
        self.take_down()
        self._passed = self._passed[:0]
        self.fetch_page()

    def tag_at(self, position: int) -> TagId:
        return int(self._page.tags[position])

    def saving(self, marks: Marks, whole: bool) -> Callable[[], object]:
        passed = marks.by_hand | whole
        keys = pair_keys(self._page.photos, self._page.tags)
        self._passed = np.append(self._passed, keys[passed])
        chosen = passed & marks.decided
        page = self._page[chosen]
        verdicts = page.photos, page.tags, marks.yes[chosen], page.confidences
        return partial(tagging.recheck, self.collection.workspace, *verdicts)

    def content(self) -> dict[str, Any]:
        return {name: column.tolist() for name, column in vars(self._page).items()}

    def put_back(self, content: dict[str, Any], marks: Marks) -> None:
        page = LabelErrors(**{name: np.array(column) for name, column in content.items()})
        if np.isin(page.tags, self.collection.labels.vocabulary.ids).all():
            self._put_up(page, marks)
        else:
            self.clear()
            self.fetch_page()

    def fetch_page(self) -> None:
        workspace, suggestions = self.collection.workspace, self.collection.suggestions
        self.collection.compute(
            self, lambda _: doubted_decisions(workspace, suggestions), self._offer
        )

    def _fill_if_empty(self) -> None:
        if self.isVisible() and not len(self.wall.photos):
            self.fetch_page()

    def _offer(self, errors: LabelErrors) -> None:
        if len(self.wall.photos) or not self.isVisible():
            return
        is_new = ~np.isin(pair_keys(errors.photos, errors.tags), self._passed)
        is_new &= np.isin(errors.tags, self.collection.labels.vocabulary.ids)
        page = errors[is_new][: self.page_size]
        if self.collection.suggestions.learned is None:
            self.say("Still learning…", "The doubted decisions appear here when that is done.")
        elif not len(page):
            self.say("No decision looks wrong", "Come back when you have tagged more photos.")
        else:
            page = page[np.argsort(~page.yes, kind="stable")]
            self._put_up(page, Marks.of(page.yes))

    def _put_up(self, page: LabelErrors, marks: Marks) -> None:
        self._page, vocabulary = page, self.collection.labels.vocabulary
        captions = [f"{isolated(vocabulary[tag].name)}?" for tag in page.tags.tolist()]
        groups = [
            WallGroup(int(page.yes.sum()), True, "You said yes", "Click any that lacks its tag"),
            WallGroup(int((~page.yes).sum()), False, "You said no", "Click any that has its tag"),
        ]
        self.wall.put_up(page.photos, captions, marks, groups)
