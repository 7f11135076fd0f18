"""A tag's review pages as evidence of how many of its photos remain. Any thread may call."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from annotool.arrays import BoolArray, FloatArray, IntArray
from annotool.catalog.labels import Labels
from annotool.catalog.shown_pages import ShownPage
from annotool.catalog.vocabulary import TagId
from annotool.models.calibration.recalibration import Recalibration
from annotool.models.calibration.remaining import AnsweredPage, Histogram, PastPage, Remaining
from annotool.models.calibration.thresholds import best_threshold
from annotool.terms import Source, Verdict
from annotool.workspace.learning.suggestions import Learned, RecalibratedTag
from annotool.workspace.workspace import Workspace

_MOST_PAGES = 100
_MOST_AT_ONCE = 8


def _pages_of(labels: Labels, tag: TagId, folder: str) -> list[ShownPage]:
    """Return the latest pages that were chosen for a tag from the whole of the open folder."""
    return [p for p in labels.pages if p.tag == tag and _is_evidence(p, folder)][-_MOST_PAGES:]


def estimate_remaining(
    labels: Labels, tag: TagId, log_odds: FloatArray, present: BoolArray, folder: str
) -> Remaining | None:
    """Estimate the yeses among the present photos that nobody has judged, if there are any.

    log_odds: the model's own, for the first photos. An accept by threshold is no judgement.
    """
    verdicts = labels.confirmed(tags=tag)[:, 0]
    is_open = present & (verdicts == Verdict.UNKNOWN)
    if not (seen := is_open[: len(log_odds)]).any():
        return None
    undecided = Histogram.of(log_odds[seen])
    is_yes = present & (verdicts == Verdict.YES)
    photos, actions, sources = _first_yeses(labels, tag, is_yes)
    pages, hopes = [], None
    for shown in _pages_of(labels, tag, folder):
        answers = verdicts[shown.photos]
        if (answers == Verdict.UNKNOWN).all():
            continue
        since = np.count_nonzero((actions >= shown.action) & (photos < shown.photo_count))
        coverage = 1.0
        if shown.photo_count < len(log_odds):
            if hopes is None:
                hopes = np.cumsum(seen / (1 + np.exp(-log_odds)), dtype=float)
            coverage = hopes[shown.photo_count - 1] / hopes[-1]
        pages.append(PastPage(_answered(shown, answers.tobytes()), int(since), coverage))
    given = int(np.sum(sources != Source.REVIEWED)), _unbiased_noes(labels, tag, verdicts)
    return Remaining.estimate(undecided, pages, int(is_yes.sum()), given)


def recalibrate(
    workspace: Workspace, learned: Learned, updated: Sequence[TagId] | None = None
) -> Learned:
    """Correct the confidences of the tags that have review pages: of all, or of the updated ones.

    Where a step has updated many tags, as a done mark does, those with no new page keep theirs.
    """
    labels, folder = learned.labels, workspace.prefix
    latest = {page.tag: page for page in labels.pages if _is_evidence(page, folder)}
    due = set(latest if updated is None else updated if len(updated) <= _MOST_AT_ONCE else ())
    present, found = workspace.present(workspace.photos)[: labels.photo_count], {}
    for tag in latest.keys() & learned.columns.keys() & labels.vocabulary.keys():
        earlier = learned.recalibrated.get(tag)
        if earlier and earlier.last_page is latest[tag] and tag not in due:
            found[tag] = earlier
            continue
        own = learned.model.confidences_[learned.columns[tag]]
        odds = Recalibration().model_log_odds(own)
        if remaining := estimate_remaining(labels, tag, odds, present, folder):
            line = remaining.recalibration
            found[tag] = RecalibratedTag(line, best_threshold(line.apply(own)), latest[tag])
    return replace(learned, recalibrated=found)


def _is_evidence(page: ShownPage, folder: str) -> bool:
    return page.folder == folder and not page.is_spot_check


def _first_yeses(
    labels: Labels, tag: TagId, is_yes: BoolArray
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the photos with the tag, and the action and source that first gave it to each."""
    standing = labels.without_guesses.standing(tags=tag)
    within = np.isin(standing.tags, labels.vocabulary.subtree(tag))
    yeses = standing[within & (standing.values == Verdict.YES) & is_yes[standing.photos]]
    yeses = yeses[np.lexsort((yeses.actions, yeses.photos))]
    yeses = yeses[np.diff(yeses.photos, prepend=-1) > 0]
    return yeses.photos, yeses.actions, yeses.sources


def _unbiased_noes(labels: Labels, tag: TagId, verdicts: IntArray) -> int:
    """Count the noes that did not answer a suggestion: mostly those of done photos."""
    standing = labels.standing(tags=tag)
    reviewed = np.zeros(len(verdicts), bool)
    reviewed[standing.photos[standing.sources == Source.REVIEWED]] = True
    return int(np.count_nonzero((verdicts == Verdict.NO) & ~reviewed))


@lru_cache(maxsize=2_000)
def _answered(shown: ShownPage, answers: bytes) -> AnsweredPage:
    """Keep a page's likelihood for as long as its answers stand."""
    verdicts = np.frombuffer(answers, np.int8)
    known = verdicts != Verdict.UNKNOWN
    return AnsweredPage(
        Histogram(*shown.histogram), shown.log_odds[known], verdicts[known] == Verdict.YES
    )
