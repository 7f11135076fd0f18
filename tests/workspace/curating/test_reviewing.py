import numpy as np
import pytest

from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.reviewing import (
    ReviewOrder,
    informative_queue,
    next_page,
    preview_threshold,
)
from annotool.workspace.learning.fitting import fit
from annotool.workspace.learning.suggestions import Suggestions
from tests.clusters import clustered_rows, clustered_workspace

TWINS = np.arange(150, 170)


@pytest.fixture
def workspace(tmp_path):
    """Thirty photos are done. The last twenty are copies of one that is half beach, half city."""
    rows = clustered_rows(170)
    rows[TWINS] = (rows[0:150:3].mean(axis=0) + rows[1:150:3].mean(axis=0)) / 2
    with clustered_workspace(tmp_path, rows, done=30) as workspace:
        yield workspace


def beach(workspace):
    return workspace.labels.vocabulary.find(("beach",))


def test_most_likely_first_shows_undecided_beaches_in_falling_confidence(workspace):
    suggestions = fit(workspace)
    page = next_page(workspace, suggestions, beach(workspace), ReviewOrder.LIKELY, 20)
    assert len(page) == 20 and (page % 3 == 0).all() and (page >= 30).all()
    assert (np.diff(suggestions.column(beach(workspace), workspace.labels)[page]) <= 0).all()


def test_teaching_shows_the_borderline_photo_but_only_one_of_its_copies(workspace):
    page = next_page(workspace, fit(workspace), beach(workspace), ReviewOrder.TEACH, 10)
    assert len(set(page)) == 10
    assert np.isin(page, TWINS).sum() == 1


def test_teaching_passes_over_the_copies_of_a_decided_photo(workspace):
    tagging.decide(workspace, TWINS[3], beach(workspace), Verdict.NO)
    page = next_page(workspace, fit(workspace), beach(workspace), ReviewOrder.TEACH, 30)
    assert not np.isin(page, TWINS).any()


@pytest.mark.parametrize("order", ReviewOrder)
def test_page_keeps_to_the_filter_and_to_what_is_still_unknown(workspace, order):
    stale, tag = fit(workspace), beach(workspace)
    tagging.decide(workspace, np.arange(30, 40), tag, Verdict.NO)
    within = np.arange(100) < 45
    assert sorted(next_page(workspace, stale, tag, order, 20, within)) == list(range(40, 45))
    assert not len(next_page(workspace, stale, tag, order, 20, np.arange(100) < 40))
    assert not len(next_page(workspace, Suggestions(), tag, order, 20))


def test_queue_before_any_tag_has_one_photo_of_each_subject(tmp_path):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(10, 24)).repeat(40, axis=0) + 0.4 * rng.normal(size=(400, 24))
    with clustered_workspace(tmp_path, rows) as workspace:
        assert sorted(informative_queue(workspace, fit(workspace), 10) // 40) == list(range(10))
        assert len(informative_queue(workspace, Suggestions(), 4)) == 4


def test_queue_starts_with_the_borderline_photo_and_skips_done_ones(workspace):
    queue = informative_queue(workspace, fit(workspace), 20)
    assert np.isin(queue[:3], TWINS).any() and np.isin(queue, TWINS).sum() == 1
    assert len(set(queue)) == 20 and (queue >= 30).all()


def test_preview_counts_what_would_be_accepted_and_samples_just_above_the_line(workspace):
    suggestions, tag = fit(workspace), beach(workspace)
    confidences = suggestions.column(tag, workspace.labels)
    line = float(confidences[TWINS].min())
    preview = preview_threshold(workspace, suggestions, tag, line, sample_size=5)
    expected = 30 + np.flatnonzero(confidences[30:] >= line)
    assert sorted(preview.photos) == expected.tolist()
    assert preview.expected_wrong == pytest.approx((1 - confidences[expected]).sum(), rel=1e-4)
    assert preview.sample[0] in TWINS and np.isin(preview.sample, TWINS).sum() == 1
    assert not len(preview_threshold(workspace, suggestions, tag, 1.01).photos)
