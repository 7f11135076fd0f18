"""How many photos of a tag are found, how many are left, and how many guesses are wrong."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.shown_pages import shown_confidences
from annotool.catalog.vocabulary import TagId
from annotool.models.calibration.remaining import Count, Histogram
from annotool.models.calibration.spot_checks import count_mistakes
from annotool.terms import Verdict
from annotool.workspace.curating.review_pages import ReviewPage, model_log_odds, plan_page
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.learning.page_evidence import estimate_remaining
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

PAGE_SIZE = 24
_WORTHWHILE_SHARE = 0.05
_WORTHWHILE_YIELDS = (0.3, 1.0)
"""A page is worth a look if it should add a twentieth to the tag, or else one photo."""


@dataclass(frozen=True)
class ReviewProgress:
    """One tag in the open folder. Each range holds the truth nine times in ten."""

    found: int
    """Yeses that someone has looked at, implied ones included."""
    undecided: int
    left: float
    """How many of the undecided photos have the tag."""
    left_range: tuple[int, int]
    next_yield: float
    """The yeses to expect on the next page."""
    worth_a_page: bool
    guessed: int
    """Yeses that rest on a bulk accept."""
    wrong_guesses: float
    wrong_guesses_range: tuple[int, int]

    @property
    def tagged(self) -> int:
        """All the yeses, whether looked at or not."""
        return self.found + self.guessed


def review_progress(
    workspace: Workspace, suggestions: Suggestions, tag: TagId, page_size: int = PAGE_SIZE
) -> ReviewProgress:
    """Any thread may call. With nothing to go by, the range is from none to all undecided."""
    labels, present = reachable(workspace)
    verdicts, confirmed = labels.column(tag), labels.confirmed(tags=tag)[:, 0]
    undecided = present & (verdicts == Verdict.UNKNOWN)
    guessed = present & (verdicts == Verdict.YES) & (confirmed != Verdict.YES)
    found = int(np.sum(present & (confirmed == Verdict.YES)))
    confidences = suggestions.column(tag, labels)[undecided]
    next_yield = float(confidences[plan_page(tag, confidences, page_size)[0]].sum())
    left = _left(workspace, suggestions, labels, tag, present, undecided)
    wrong = _wrong_guesses(workspace, labels, tag, guessed, confirmed)
    return ReviewProgress(
        found=found,
        undecided=len(confidences),
        left=left.value,
        left_range=left.range,
        next_yield=next_yield,
        worth_a_page=next_yield >= np.clip(_WORTHWHILE_SHARE * found, *_WORTHWHILE_YIELDS).item(),
        guessed=int(guessed.sum()),
        wrong_guesses=wrong.value,
        wrong_guesses_range=wrong.range,
    )


def has_ranking(suggestions: Suggestions, tag: TagId) -> bool:
    """Whether the model has a name or an example to go by."""
    return tag in suggestions.by_tag and bool(np.isfinite(suggestions.by_tag[tag].threshold))


def _left(
    workspace: Workspace,
    suggestions: Suggestions,
    labels: Labels,
    tag: TagId,
    present: BoolArray,
    undecided: BoolArray,
) -> Count:
    count, learned = int(undecided.sum()), suggestions.learned
    seen = undecided[: learned.photo_count if learned else 0]
    if not (seen.any() and has_ranking(suggestions, tag)):
        return Count(float(suggestions.column(tag, labels)[undecided].sum()), 0, count)
    log_odds = model_log_odds(suggestions, tag, suggestions.column(tag, labels)[: len(seen)])
    remaining = estimate_remaining(labels, tag, log_odds, present, workspace.prefix)
    assert remaining is not None
    # The estimate also covers the photos that a bulk accept has decided.
    is_part = seen.sum() < remaining.undecided.size
    left = remaining.count(Histogram.of(log_odds[seen]) if is_part else None)
    return left._replace(high=left.high + count - int(seen.sum()))


def _wrong_guesses(
    workspace: Workspace, labels: Labels, tag: TagId, guessed: BoolArray, confirmed: IntArray
) -> Count:
    """Go by the confidences at the time of each accept, and all of it that has been looked at."""
    if not guessed.any():
        return Count(0.0, 0, 0)
    guesses = labels.guesses()
    guesses = guesses[
        np.isin(guesses.tags, labels.vocabulary.subtree(tag)) & guessed[guesses.photos]
    ]
    with workspace.catalog.database.reading() as connection:
        photos, confidences = shown_confidences(connection, guesses.actions, guesses.tags)
    checked = confirmed[photos] != Verdict.UNKNOWN
    yes = confirmed[photos[checked]] == Verdict.YES
    return count_mistakes(confidences[guessed[photos]], confidences[checked], yes)


def mistakes(confidences: FloatArray, check: ReviewPage, yes: ArrayLike) -> Count:
    """Estimate the wrong photos of a bulk accept, from the answers to its spot check.

    confidences: of the photos to accept, without those of the check.
    """
    return count_mistakes(confidences, check.confidences, np.asarray(yes, bool))
