"""A model's confidences by tag id, made to agree with the shape of the vocabulary.

A parent is at least as likely as each child, and an exclusive group's tags share at most 1.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from annotool.arrays import FloatArray, IntArray, distinct
from annotool.catalog.rules import with_ancestors
from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.models.calibration.recalibration import Recalibration
from annotool.models.incremental.scores import IncrementalScores

_Subtree: TypeAlias = tuple[FloatArray, FloatArray | float]
_KEPT_COLUMNS = 32
_KEPT_ROWS = 300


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
        self._model, self.columns, self.vocabulary = model, columns, vocabulary
        self.recalibrations = recalibrations
        self._kept: dict[TagId, FloatArray] = {}
        self._kept_rows: dict[int, FloatArray] = {}
        self.photo_count = len(model.features)

    def column(self, tag: TagId) -> FloatArray:
        if (column := self._kept.get(tag)) is None:
            walk = _Walk(self, self._model.__getitem__, self.photo_count, keeps=False)
            column = self._kept[tag] = walk.shared_out(tag)
            for old in list(self._kept)[:-_KEPT_COLUMNS]:
                self._kept.pop(old, None)
        return column

    def rows(self, photos: IntArray, tags: Sequence[TagId]) -> FloatArray:
        everything, vocabulary = self._model_rows(photos), self.vocabulary
        rows = everything[:, [self.columns[tag] for tag in tags]]
        lineages, places = with_ancestors(ids := np.array(tags, int), vocabulary)
        is_changed = np.isin(ids, [*self.children, *self.recalibrations])
        is_changed[places[vocabulary.groups[lineages] >= 0]] = True
        walk = _Walk(self, everything.T.__getitem__, len(photos), keeps=True)
        for place in np.flatnonzero(is_changed).tolist():
            rows[:, place] = walk.shared_out(tags[place])
        return rows

    def _model_rows(self, photos: IntArray) -> FloatArray:
        """Keep a screenful. It is asked for again after each change, and each tag takes a step."""
        if not 0 < len(photos) <= _KEPT_ROWS:
            return self._model.at(photos)
        kept, wanted = self._kept_rows, photos.tolist()
        if not kept.keys() >= set(wanted):
            found = dict(zip(wanted, self._model.at(photos), strict=True))
            kept = self._kept_rows = kept | found if len(kept) < _KEPT_ROWS else found
        return np.array([kept[photo] for photo in wanted])

    @cached_property
    def children(self) -> dict[TagId, list[TagId]]:
        """The branches that lead to a learned tag: of a thesaurus, a small part."""
        vocabulary, children = self.vocabulary, defaultdict(list)
        learned = vocabulary.ids[np.isin(vocabulary.ids, [*self.columns])]
        tags = distinct(with_ancestors(learned, vocabulary)[0])
        for tag in tags[vocabulary.parents[tags] >= 0].tolist():
            children[int(vocabulary.parents[tag])].append(tag)
        return dict(children)


@dataclass
class _Walk:
    """One pass through the tree, for `count` photos.

    It is no recursive closure: that would be a cycle, and keep an outdated model in memory.

    of_column: gives the model's own confidences. keeps: whether to work out each subtree only once.
    """

    source: CoherentConfidences
    of_column: Callable[[int], FloatArray]
    count: int
    keeps: bool
    _kept: dict[TagId, _Subtree] = field(default_factory=dict)

    def shared_out(self, tag: TagId) -> FloatArray:
        vocabulary = self.source.vocabulary
        confidences, above = self._subtree(tag)[0], vocabulary[tag].parent
        while above is not None:
            if vocabulary[above].exclusive:
                confidences = confidences / self._subtree(above)[1]
            above = vocabulary[above].parent
        return confidences

    def _subtree(self, top: TagId) -> _Subtree:
        """Return a tag's confidences, and what those inside it must be divided by."""
        found = self._kept.get(top) or self._worked_out(top)
        if self.keeps:
            self._kept[top] = found
        return found

    def _worked_out(self, top: TagId) -> _Subtree:
        source = self.source
        own = self.of_column(source.columns[top]) if top in source.columns else None
        if own is not None and top in source.recalibrations:
            own = source.recalibrations[top].apply(own)
        children = source.children.get(top, ())
        if own is not None and not children:
            return own, 1.0
        best: FloatArray = np.zeros(self.count, np.float32)
        total = best
        for child in children:
            inside = self._subtree(child)[0]
            best, total = np.maximum(best, inside), total + inside
        excess = np.maximum(total, 1) if source.vocabulary[top].exclusive else 1.0
        return (best / excess if own is None else np.maximum(own, best / excess)), excess
