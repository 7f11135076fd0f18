import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from annotool.errors import Cancelled
from annotool.models import OptimalGraph, SemanticContext
from annotool.models.numerics import blocks, parallel
from annotool.models.numerics.blocks import BLOCK_COST, quiet
from annotool.models.numerics.parallel import fill_rows


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3):
        yield


def thread_counts():
    return [library["num_threads"] for library in threadpool_info()]


def test_rows_are_filled_on_other_threads_and_reported_on_the_callers():
    working, reporting, before = set(), set(), thread_counts()

    def squares(rows):
        working.add(threading.current_thread())
        return np.arange(100)[rows] ** 2

    def report(done, total):
        reporting.add(threading.current_thread())

    result = fill_rows(np.zeros(100), squares, BLOCK_COST // 7, report)
    assert result.tolist() == [row**2 for row in range(100)]
    assert reporting == {threading.current_thread()} and not working & reporting
    assert thread_counts() == before


def test_cancelling_stops_early_and_a_failing_block_is_raised():
    result, before = np.zeros(100), thread_counts()

    def cancel(done, total):
        if done == 10:
            raise Cancelled

    with pytest.raises(Cancelled):
        fill_rows(result, lambda rows: np.ones(1), BLOCK_COST, cancel)
    assert result.sum() == 10
    with pytest.raises(ZeroDivisionError):
        fill_rows(result, lambda rows: np.full(1, 1 / (99 - rows.start)), BLOCK_COST, quiet)
    assert thread_counts() == before


@pytest.mark.parametrize("estimator", [OptimalGraph, SemanticContext])
def test_a_fit_in_many_blocks_equals_one_in_few(estimator, monkeypatch):
    random = np.random.default_rng(0)
    kinds = random.integers(3, size=300)
    views = [random.normal(random.normal(size=(3, width))[kinds]) for width in (20, 50)]
    y = np.where(np.arange(300)[:, None] < 40, kinds[:, None] == np.arange(3), -1)
    whole = estimator().fit(views, y).predict_proba()
    for module in (blocks, parallel):
        monkeypatch.setattr(module, "BLOCK_COST", 2_000_000)
    np.testing.assert_allclose(estimator().fit(views, y).predict_proba(), whole, atol=2e-3)
