"""The pages of review by tag: choosing one, and saving its answers.

Choosing reads snapshots only, so any thread may call.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.edit import Edit
from annotool.catalog.vocabulary import TagId
from annotool.models.calibration.recalibration import Recalibration
from annotool.models.calibration.remaining import Histogram
from annotool.models.inspection.page_choice import choose_page
from annotool.terms import Source, Verdict
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

SPOT_CHECK_SIZE = 20
_LEAST_SHARE_OFFERED = 0.8
_COLUMNS = {"photos": int, "confidences": float, "chances": float, "log_odds": float}


@dataclass(frozen=True, eq=False)
class ReviewPage:
    """Photos to judge for one tag. The arrays have a value for each photo.

    chances: the probability that the photo had of being put on the page; 1 unless it was drawn.
    log_odds: the model's own, before the tag's earlier pages corrected them.
    origin: what the page was chosen from, as a row of the catalog's `pages`. Without it, as under
        a filter, the answers say nothing of the photos that were not shown.
    """

    tag: TagId
    photos: IntArray
    confidences: FloatArray
    chances: FloatArray
    log_odds: FloatArray
    origin: dict[str, Any] | None = None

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
    log_odds = model_log_odds(suggestions, tag, confidences)
    return ReviewPage(tag, photos, confidences, np.ones(len(photos)), log_odds)


def next_page(
    workspace: Workspace,
    suggestions: Suggestions,
    tag: TagId,
    count: int,
    within: BoolArray | None = None,
) -> ReviewPage:
    """Return up to `count` undecided photos, the likeliest first. None before the first fit."""
    labels, present = reachable(workspace)
    if tag not in suggestions.by_tag or tag not in labels.vocabulary:
        return page_of(workspace, suggestions, tag, np.zeros(0, int))
    undecided = present & (labels.column(tag) == Verdict.UNKNOWN)
    photos = np.flatnonzero(undecided & reachable(workspace, within)[1])
    confidences, learned = suggestions.column(tag, labels), suggestions.learned

    def rows_of(some: IntArray) -> FloatArray:
        assert learned is not None
        return learned.features(np.minimum(photos[some], learned.photo_count - 1))

    chosen, chances = plan_page(tag, confidences[photos], count, rows_of if learned else None)
    page = replace(page_of(workspace, suggestions, tag, photos[chosen]), chances=chances)
    # A few skipped photos do no harm, but a filter may know what the model does not.
    if learned and len(photos) >= _LEAST_SHARE_OFFERED * undecided.sum():
        unjudged = present & (labels.confirmed(tags=tag)[:, 0] == Verdict.UNKNOWN)
        if len(seen := np.flatnonzero(unjudged[: learned.photo_count])):
            bins = Histogram.of(model_log_odds(suggestions, tag, confidences[seen]))
            histogram = [bins.levels.round(3).tolist(), bins.counts.astype(int).tolist()]
            page = replace(page, origin=_origin(workspace, learned.photo_count, histogram))
    return page[np.argsort(-page.confidences, kind="stable")]


def plan_page(
    tag: TagId,
    confidences: FloatArray,
    count: int,
    rows_of: Callable[[IntArray], FloatArray] | None = None,
) -> tuple[IntArray, FloatArray]:
    """Run `choose_page`, so that asking twice gives the same page."""
    random = np.random.default_rng([tag, len(confidences)])
    return choose_page(confidences, count, rows_of, random)


def model_log_odds(suggestions: Suggestions, tag: TagId, confidences: FloatArray) -> FloatArray:
    """Return the log-odds that some of a tag's confidences had before its pages corrected them."""
    own = suggestions.learned.recalibrated.get(tag) if suggestions.learned else None
    return (own.recalibration if own else Recalibration()).model_log_odds(confidences)


def _origin(workspace: Workspace, photo_count: int, histogram: object = None) -> dict[str, Any]:
    return {
        "spot_check": histogram is None,
        "folder": workspace.prefix,
        "photo_count": photo_count,
        "histogram": json.dumps(histogram or []),
    }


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
    chances = page.chances * len(drawn) / max(len(photos), 1)
    page = replace(page, chances=chances, origin=_origin(workspace, len(workspace.photos)))
    return page[np.argsort(-page.confidences, kind="stable")]


def record_page(edit: Edit, page: ReviewPage, yes: ArrayLike) -> None:
    """Add a page's answers, one for each of its photos, to an edit."""
    verdicts = np.where(yes, Verdict.YES, Verdict.NO)
    edit.decide(page.photos, page.tag, verdicts, Source.REVIEWED, page.confidences)
    # A second answer to a photo corrects the first, and is no new evidence.
    page = page[edit.before.verdicts(page.photos, page.tag)[:, 0] == Verdict.UNKNOWN]
    if page.origin is not None and len(page):
        edit.append("pages", [page.origin | {"tag": page.tag}])
        rows = zip(page.photos.tolist(), page.log_odds.tolist(), page.chances.tolist(), strict=True)
        edit.append(
            "page_photos",
            [
                {"photo": photo, "tag": page.tag, "log_odds": log_odds, "chance": chance}
                for photo, log_odds, chance in rows
            ],
        )
