"""Decoding in other processes, so that a file that crashes or hangs a decoder costs only itself.

The pools of the standard library and of loky give up all their work when one process dies, and
cannot stop a single job. Pebble's gives up too if it sees a death before it has heard that the job
began, as it often does beside a busy thread. Both libraries take at least twice as long to start.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from queue import LifoQueue
from typing import Any, TypeVar

from annotool.errors import AnnotoolError
from annotool.media.formats import Unreadable

Job = TypeVar("Job")
Result = TypeVar("Result")

SECONDS_PER_FILE = 120.0

_MOST_PROCESSES = 8
_JOBS_AHEAD = 256
_TICK = 0.05
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_isolated(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    waiting: Callable[[], None] = lambda: None,
    *,
    processes: int | None = None,
    seconds: float = SECONDS_PER_FILE,
    ahead: int = _JOBS_AHEAD,
) -> Generator[Result | Unreadable, None, None]:
    """Yield `function(job)` for each job in order, or the `Unreadable` that ended it.

    Other exceptions are raised here. `waiting` is called 20 times a second while a result is
    awaited, and may raise. Closing the generator kills the processes at once. At most `ahead`
    jobs are taken from `jobs` before their results are asked for.
    """
    workers = [_Worker(seconds) for _ in range(processes or min(usable_cores(), _MOST_PROCESSES))]
    idle: LifoQueue[_Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    def call(job: Job) -> Any:
        worker = idle.get()
        try:
            return worker.call(function, job)
        finally:
            idle.put(worker)

    remaining = iter(jobs)
    pending: deque[Future[Any]] = deque()
    threads = ThreadPoolExecutor(len(workers), "decoder")
    try:
        while True:
            pending += [threads.submit(call, j) for j in islice(remaining, ahead - len(pending))]
            if not pending:
                return
            while not wait([pending[0]], _TICK).done:
                waiting()
            yield pending.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.retire()
        threads.shutdown()
        for worker in workers:
            worker.reap()


def usable_cores() -> int:
    """Return how many processors this process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Worker:
    """One process of `annotool.media.worker`, started when needed and again after it dies."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._retired = False
        self._starting = threading.Lock()

    def call(self, function: Callable[[Job], Any], job: Job) -> Any:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        started = time.monotonic()
        try:
            # Wrapped twice, so that a failed import is an answer and not a broken pipe.
            pickle.dump(pickle.dumps((function, job, self._seconds)), process.stdin)
            process.stdin.flush()
            result = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.reap()
            if time.monotonic() - started >= self._seconds:
                return Unreadable(f"decoding it took over {self._seconds:g} seconds", lasting=False)
            return Unreadable("it crashed the decoder", lasting=False)
        if isinstance(result, Exception) and not isinstance(result, Unreadable):
            raise result
        return result

    def retire(self) -> None:
        """Kill the process for good. Unlike the other methods, any thread may call this."""
        with self._starting:
            self._retired = True
            if process := self._process:
                process.kill()

    def reap(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        # Killed before it is ready, it can leave its console's host behind, holding the pipes open.
        with self._starting:
            if self._retired:
                raise AnnotoolError("The decoders were stopped.")
            self._process = process = _spawn()
            assert process.stdout
            is_ready = process.stdout.read(1)
        if not is_ready:
            raise AnnotoolError(f"Cannot start a process to decode photos with {sys.executable}.")
        return process


def _spawn() -> subprocess.Popen[bytes]:
    """Start a process in a group of its own: Ctrl+C would otherwise look like a crash."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "annotool.media.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        process_group=0,
        creationflags=flags,
    )
