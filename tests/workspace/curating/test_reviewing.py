import numpy as np
import pytest

from annotool.terms import Verdict
from annotool.workspace.curating import tagging
from annotool.workspace.curating.review_pages import next_page
from annotool.workspace.curating.reviewing import informative_queue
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


def test_page_keeps_to_the_filter_and_to_what_is_still_unknown(workspace):
    stale, tag = fit(workspace), beach(workspace)
    tagging.decide(workspace, np.arange(30, 40), tag, Verdict.NO)
    within = np.arange(100) < 45
    assert sorted(next_page(workspace, stale, tag, 20, within).photos) == list(range(40, 45))
    assert not len(next_page(workspace, stale, tag, 20, np.arange(100) < 40))
    assert not len(next_page(workspace, Suggestions(), tag, 20))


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


def test_queue_is_not_filled_by_one_doubtful_series(tmp_path):
    rows = clustered_rows(900, noise=1.0)
    between = (rows[0::3].mean(axis=0) + rows[1::3].mean(axis=0)) / 2
    random = np.random.default_rng(1)
    rows[750:] = between + random.normal(size=24) + 0.4 * random.normal(size=(150, 24))
    with clustered_workspace(tmp_path, rows, done=12) as workspace:
        assert np.sum(informative_queue(workspace, fit(workspace), 20) >= 750) <= 3
