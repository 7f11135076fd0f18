"""The pages of review by tag: choosing one, and saving its answers.

Choosing reads snapshots only, so any thread may call.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.edit import Edit
from annotool.catalog.vocabulary import TagId
from annotool.terms import Source, Verdict
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

SPOT_CHECK_SIZE = 20
_COLUMNS = {"photos": int, "confidences": float, "chances": float}


@dataclass(frozen=True, eq=False)
class ReviewPage:
    """Photos to judge for one tag. The arrays have a value for each photo.

    chances: the probability that the photo had of being put on the page; 1 unless it was drawn.
    """

    tag: TagId
    photos: IntArray
    confidences: FloatArray
    chances: FloatArray

    @property
    def marked(self) -> BoolArray:
        """The model's guess: what Enter with no click says yes to."""
        return self.confidences >= 0.5

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, chosen: BoolArray | IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[chosen] for name in _COLUMNS})

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {name: getattr(self, name).tolist() for name in _COLUMNS}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        columns: dict[str, Any] = {
            name: np.array(stored[name], kind) for name, kind in _COLUMNS.items()
        }
        return cls(**stored | columns)


def page_of(
    workspace: Workspace, suggestions: Suggestions, tag: TagId, photos: IntArray
) -> ReviewPage:
    """Return a page of photos that were picked some other way: search results, or guesses."""
    confidences = suggestions.column(tag, workspace.labels)[photos]
    return ReviewPage(tag, photos, confidences, np.ones(len(photos)))


def next_page(
    workspace: Workspace,
    suggestions: Suggestions,
    tag: TagId,
    count: int,
    within: BoolArray | None = None,
) -> ReviewPage:
    """Return up to `count` undecided photos, the likeliest first. None before the first fit."""
    labels, allowed = reachable(workspace, within)
    if tag not in suggestions.by_tag or tag not in labels.vocabulary:
        return page_of(workspace, suggestions, tag, np.zeros(0, int))
    photos = np.flatnonzero(allowed & (labels.column(tag) == Verdict.UNKNOWN))
    order = np.argsort(-suggestions.column(tag, labels)[photos], kind="stable")
    return page_of(workspace, suggestions, tag, photos[order[:count]])


def spot_check(
    workspace: Workspace,
    suggestions: Suggestions,
    tag: TagId,
    photos: IntArray,
    count: int = SPOT_CHECK_SIZE,
) -> ReviewPage:
    """Return a random sample of the photos that a bulk accept would tag, the likeliest first."""
    drawn = np.random.default_rng([tag, len(photos)]).permutation(photos)[:count]
    page = page_of(workspace, suggestions, tag, drawn)
    page = replace(page, chances=page.chances * len(drawn) / max(len(photos), 1))
    return page[np.argsort(-page.confidences, kind="stable")]


def record_page(edit: Edit, page: ReviewPage, yes: ArrayLike) -> None:
    """Add a page's answers, one for each of its photos, to an edit."""
    verdicts = np.where(yes, Verdict.YES, Verdict.NO)
    edit.decide(page.photos, page.tag, verdicts, Source.REVIEWED, page.confidences)
