import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from operator import call

import pytest
from filelock import FileLock, Timeout

from annotool.errors import Cancelled
from annotool.media.formats import Unreadable
from annotool.media.pool import run_isolated

HANG_IN_NATIVE_CODE = partial(re.match, "(a+)+b", "a" * 60)


def test_crash_or_hang_costs_that_job_only():
    jobs = [
        partial(int, "1"),
        partial(os._exit, 9),
        HANG_IN_NATIVE_CODE,
        partial(os.write, 1, b"xy"),
    ]
    first, crashed, hung, last = run_isolated(call, jobs, processes=1, seconds=1)
    assert (first, last) == (1, 2)
    assert isinstance(crashed, Unreadable)
    assert "crashed" in crashed.reason
    assert "took over" in hung.reason


def test_results_keep_their_order_and_other_errors_are_raised():
    results = run_isolated(int, [*map(str, range(600)), "x"], processes=2)
    assert [next(results) for _ in range(600)] == list(range(600))
    with pytest.raises(ValueError, match="'x'"):
        next(results)


@pytest.mark.skipif(os.name != "posix", reason="uses signals and nice")
def test_cancel_kills_a_busy_process_of_low_priority():
    def waiting():
        if seen:
            raise Cancelled

    seen = []
    jobs = [os.getpid, partial(os.nice, 0), HANG_IN_NATIVE_CODE]
    results = run_isolated(call, jobs, waiting, processes=1)
    seen += [next(results), next(results)]
    with pytest.raises(Cancelled):
        next(results)
    assert seen[1] >= min(19, os.nice(0) + 10)
    with pytest.raises(ProcessLookupError):
        os.kill(seen[0], 0)


def test_cancel_ends_the_work_however_early_it_comes(monkeypatch):
    def waiting():
        raise Cancelled

    for milliseconds in range(0, 60, 2):
        monkeypatch.setattr("annotool.media.pool._TICK", milliseconds / 1000)
        with pytest.raises(Cancelled):
            next(run_isolated(time.sleep, [600, 600], waiting, processes=2))


def test_killed_parent_leaves_no_process_behind(tmp_path):
    lock = FileLock(tmp_path / "held")
    job = f"import filelock, time\nwith filelock.FileLock({lock.lock_file!r}): time.sleep(60)"
    script = f"from annotool.media.pool import run_isolated as run; list(run(exec, [{job!r}]))"
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        with suppress(Timeout):
            while parent.poll() is None:
                with lock.acquire(timeout=0):
                    pass
                time.sleep(0.02)
        assert parent.poll() is None
        parent.kill()
    with lock.acquire(timeout=10):
        assert lock.is_locked
