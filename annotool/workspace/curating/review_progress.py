"""How many photos of a tag are found, how many are left, and how many guesses are wrong."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from annotool.arrays import FloatArray
from annotool.catalog.vocabulary import TagId
from annotool.terms import Verdict
from annotool.workspace.curating.review_pages import ReviewPage
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.curating.spot_checks import Count, count_mistakes
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

PAGE_SIZE = 24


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


def review_progress(
    workspace: Workspace, suggestions: Suggestions, tag: TagId, page_size: int = PAGE_SIZE
) -> ReviewProgress:
    """Any thread may call. With nothing to go by, the range is from none to all undecided."""
    labels, present = reachable(workspace)
    verdicts, confirmed = labels.column(tag), labels.confirmed(tags=tag)[:, 0]
    confidences = suggestions.column(tag, labels)
    undecided = np.sort(confidences[present & (verdicts == Verdict.UNKNOWN)])
    guessed = present & (verdicts == Verdict.YES) & (confirmed != Verdict.YES)
    wrong = count_mistakes(confidences[guessed], np.zeros(0), np.zeros(0, bool))
    next_yield = float(undecided[-page_size:].sum())
    return ReviewProgress(
        found=int(np.sum(present & (confirmed == Verdict.YES))),
        undecided=len(undecided),
        left=float(undecided.sum()),
        left_range=(0, len(undecided)),
        next_yield=next_yield,
        worth_a_page=next_yield >= 1,
        guessed=int(guessed.sum()),
        wrong_guesses=wrong.value,
        wrong_guesses_range=wrong.range,
    )


def mistakes(confidences: FloatArray, check: ReviewPage, yes: ArrayLike) -> Count:
    """Estimate the wrong photos of a bulk accept, from the answers to its spot check.

    confidences: of the photos to accept, without those of the check.
    """
    return count_mistakes(confidences, check.confidences, np.asarray(yes, bool))
