"""Updates that are made while the curator still looks at a suggestion, one for each answer."""

from collections import deque
from dataclasses import replace

import numpy as np

from annotool.catalog.labels import Labels
from annotool.catalog.ledger import Ledger
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.terms import Source, Verdict
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

_NEWEST = np.iinfo(np.int32).max
_ANSWERS = Verdict.YES, Verdict.NO


class Foresight:
    """Any thread may call `expect`; the rest is the worker's."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.waiting: deque[Ledger] = deque(maxlen=len(_ANSWERS))
        self._made: deque[Suggestions] = deque(maxlen=len(_ANSWERS))

    def expect(self, photo: PhotoId, tag: TagId) -> None:
        self.waiting.extend(Ledger.of(photo, tag, v, Source.REVIEWED, _NEWEST) for v in _ANSWERS)

    def make_next(self, suggestions: Suggestions) -> None:
        from annotool.workspace.learning.fitting import update

        answer = self.waiting.popleft()
        if suggestions.learned is not None:
            labels = suggestions.learned.labels
            answered = replace(labels, decisions=labels.decisions.joined(answer))
            self._made.append(update(self._workspace, suggestions, answered))

    def forget(self) -> None:
        """Call this when the suggestions that were built on are replaced."""
        self._made.clear()

    def take(self, labels: Labels) -> Suggestions | None:
        """Return the suggestions for these labels, if they were foreseen."""
        for made in self._made:
            if made.learned is not None and _are_alike(made.learned.labels, labels):
                return replace(made, learned=replace(made.learned, labels=labels))
        return None


def _are_alike(one: Labels, other: Labels) -> bool:
    """Tell whether they differ in nothing but the numbers of their decisions' actions."""
    shared = ("vocabulary", "done_marks", "box_log", "pages", "focus")
    return (
        one.photo_count == other.photo_count
        and all(getattr(one, name) is getattr(other, name) for name in shared)
        and all(
            np.array_equal(getattr(one.decisions, name), getattr(other.decisions, name))
            for name in ("keys", "values", "sources")
        )
    )
