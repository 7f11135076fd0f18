"""A model's confidences by tag id, made to agree with the shape of the vocabulary.

A parent is at least as likely as each child, and an exclusive group's tags share at most 1.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np

from annotool.arrays import FloatArray, IntArray, distinct
from annotool.catalog.rules import with_ancestors
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.models.calibration.recalibration import Recalibration
from annotool.models.incremental.scores import IncrementalScores

_Subtree: TypeAlias = tuple[FloatArray, FloatArray | float]
_KEPT_COLUMNS = 32


class CoherentConfidences:
    """Works out confidences when they are asked for. Any thread may call.

    columns: the model's column for each tag that it has learned.
    recalibrations: the corrections to those, for the tags that have been reviewed.
    """

    def __init__(
        self,
        model: IncrementalScores,
        columns: Mapping[TagId, int],
        vocabulary: Vocabulary,
        recalibrations: Mapping[TagId, Recalibration],
    ) -> None:
        self._model, self._columns, self._vocabulary = model, columns, vocabulary
        self._recalibrations = recalibrations
        self._kept: dict[TagId, FloatArray] = {}
        self.photo_count = len(model.features)

    def column(self, tag: TagId) -> FloatArray:
        def subtree(top: TagId) -> _Subtree:
            own = self._model[self._columns[top]] if top in self._columns else None
            return self._subtree(top, own, subtree, self.photo_count)

        if (column := self._kept.get(tag)) is None:
            column = self._kept[tag] = self._shared_out(tag, subtree)
            for old in list(self._kept)[:-_KEPT_COLUMNS]:
                self._kept.pop(old, None)
        return column

    def rows(self, photos: IntArray, tags: Sequence[TagId]) -> FloatArray:
        everything = self._model.at(photos)

        @cache
        def subtree(top: TagId) -> _Subtree:
            own = everything[:, self._columns[top]] if top in self._columns else None
            return self._subtree(top, own, subtree, len(photos))

        rows, vocabulary = everything[:, [self._columns[tag] for tag in tags]], self._vocabulary
        lineages, places = with_ancestors(ids := np.array(tags, int), vocabulary)
        is_changed = np.isin(ids, [*self._children, *self._recalibrations])
        is_changed[places[vocabulary.groups[lineages] >= 0]] = True
        for place in np.flatnonzero(is_changed).tolist():
            rows[:, place] = self._shared_out(tags[place], subtree)
        return rows

    @cached_property
    def _children(self) -> dict[TagId, list[TagId]]:
        """The branches that lead to a learned tag: of a thesaurus, a small part."""
        vocabulary, children = self._vocabulary, defaultdict(list)
        learned = vocabulary.ids[np.isin(vocabulary.ids, [*self._columns])]
        tags = distinct(with_ancestors(learned, vocabulary)[0])
        for tag in tags[vocabulary.parents[tags] >= 0].tolist():
            children[int(vocabulary.parents[tag])].append(tag)
        return dict(children)

    def _subtree(
        self, top: TagId, own: FloatArray | None, subtree: Callable[[TagId], _Subtree], count: int
    ) -> _Subtree:
        """Return a tag's confidences, and what those inside it must be divided by."""
        if own is not None and top in self._recalibrations:
            own = self._recalibrations[top].apply(own)
        children = self._children.get(top, ())
        if own is not None and not children:
            return own, 1.0
        best: FloatArray = np.zeros(count, np.float32)
        total = best
        for child in children:
            inside = subtree(child)[0]
            best, total = np.maximum(best, inside), total + inside
        excess = np.maximum(total, 1) if self._vocabulary[top].exclusive else 1.0
        return (best / excess if own is None else np.maximum(own, best / excess)), excess

    def _shared_out(self, tag: TagId, subtree: Callable[[TagId], _Subtree]) -> FloatArray:
        confidences, above = subtree(tag)[0], self._vocabulary[tag].parent
        while above is not None:
            if self._vocabulary[above].exclusive:
                confidences = confidences / subtree(above)[1]
            above = self._vocabulary[above].parent
        return confidences
