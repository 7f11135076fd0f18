"""The marks on a page under review, and saving them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, IntArray
from annotool.terms import Source, TagPath, Verdict, path_key
from annotool.workspace.curating.review_pages import ReviewPage, record_page
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Marks:
    """A value for each photo of a page.

    verdicts: unknown is a skip. by_hand: the curator set it, so it is no mere guess of the model.
    others: the second tags that the photo gets, as paths, since they may not exist yet.
    """

    verdicts: IntArray
    by_hand: BoolArray
    others: tuple[tuple[TagPath, ...], ...]

    @classmethod
    def of(cls, yes: BoolArray) -> Self:
        return cls(yes.astype(np.int8), np.zeros(len(yes), bool), ((),) * len(yes))

    @property
    def yes(self) -> BoolArray:
        return np.equal(self.verdicts, Verdict.YES)

    @property
    def no(self) -> BoolArray:
        return np.equal(self.verdicts, Verdict.NO)

    @property
    def decided(self) -> BoolArray:
        return self.yes | self.no

    def marked(self, where: BoolArray, verdict: Verdict) -> Self:
        """Return these marks with a verdict set by hand. A photo that changes loses its others."""
        changed = where & (self.verdicts != verdict)
        others = tuple(() if c else each for c, each in zip(changed, self.others, strict=True))
        return type(self)(np.where(where, verdict, self.verdicts), self.by_hand | where, others)

    def with_others(self, where: BoolArray, paths: Sequence[TagPath], reviewed: TagPath) -> Self:
        """Return these marks with second tags. One that lies within `reviewed` makes it a yes."""
        key = path_key(reviewed)
        implies = any(path_key(path)[: len(key)] == key for path in paths)
        marks = self.marked(where, Verdict.YES) if implies else self
        added = [path for path in paths if path_key(path) != key]
        others = zip(where, marks.others, strict=True)
        return replace(
            marks,
            others=tuple(
                tuple(dict.fromkeys([*each, *added])) if w else each for w, each in others
            ),
        )

    def as_saved(self) -> Self:
        return replace(self, by_hand=np.zeros_like(self.by_hand))

    def to_json(self) -> list[Any]:
        return [self.verdicts.tolist(), self.by_hand.tolist(), self.others]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        verdicts, by_hand, others = stored
        paths = tuple(tuple(map(tuple, each)) for each in others)
        return cls(np.array(verdicts, np.int8), np.array(by_hand, bool), paths)


def save_page(workspace: Workspace, page: ReviewPage, marks: Marks, whole: bool = True) -> None:
    """Save a page's verdicts and second tags as one step.

    whole: false saves only what the curator did by hand. Corrections alone are no fair sample of
    the page, so they are not counted as drawn by chance.
    """
    chosen = marks.decided if whole else marks.decided & marks.by_hand
    title = f"Review “{_name(workspace, page)}” on {counted(int(chosen.sum()), 'photo')}"
    with workspace.catalog.action(title) as edit:
        part = page[chosen]
        if whole:
            record_page(edit, part, marks.yes[chosen])
        else:
            verdicts = marks.verdicts[chosen]
            edit.decide(part.photos, page.tag, verdicts, Source.REVIEWED, part.confidences)
        for photo, paths in zip(page.photos.tolist(), marks.others, strict=True):
            if paths:
                edit.decide(photo, list(map(edit.tag, paths)), Verdict.YES, Source.TYPED)


def accept_in_bulk(
    workspace: Workspace, photos: IntArray, shown: ArrayLike, check: ReviewPage, marks: Marks
) -> None:
    """Save a spot check, and accept as guesses the other photos on which its tag is unknown."""
    title = f"Accept “{_name(workspace, check)}” on {counted(len(photos), 'photo')} in bulk"
    with workspace.catalog.action(title) as edit:
        record_page(edit, check[marks.decided], marks.yes[marks.decided])
        rest = edit.before.verdicts(photos, check.tag)[:, 0] == Verdict.UNKNOWN
        rest &= ~np.isin(photos, check.photos)
        confidences = np.broadcast_to(shown, photos.shape)[rest]
        edit.decide(photos[rest], check.tag, Verdict.YES, Source.THRESHOLD, confidences)


def _name(workspace: Workspace, page: ReviewPage) -> str:
    """A tag that was deleted meanwhile has none, and the step is then refused."""
    tag = workspace.labels.vocabulary.get(page.tag)
    return "" if tag is None else tag.name
