"""Blocks of rows on all cores at once.

BLAS's own threads speed up only the products, which are half of the work in most blocks.
"""

import importlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from annotool.models.numerics.blocks import BLOCK_COST, StageReport, blocks

Rows = TypeVar("Rows", bound=NDArray[Any])


class _SerialBlas:
    """Holds BLAS to one thread while any caller asks. Its count is one for the whole process."""

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(threading_layer="pthreads")
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._callers:
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._limit.close()


_serial_blas = _SerialBlas()


def fill_rows(
    result: Rows, rows_of: Callable[[slice], NDArray[Any]], cost: int, report: StageReport
) -> Rows:
    """Set `result[rows] = rows_of(rows)` for all its rows, each of `cost` multiplications.

    `rows_of` runs on as many threads as OpenMP is allowed, and `report` on the caller's.
    """

    def fill(rows: slice) -> None:
        result[rows] = rows_of(rows)

    threads = importlib.import_module("faiss").omp_get_max_threads()
    if threads == 1 or len(result) * cost <= BLOCK_COST:
        for rows in blocks(len(result), cost, report):
            fill(rows)
        return result
    begun: deque[Future[None]] = deque()
    with _serial_blas(), ThreadPoolExecutor(threads, "annotool-blocks", _give_way) as pool:
        for rows in blocks(len(result), cost, report):
            begun.append(pool.submit(fill, rows))
            if len(begun) > threads:
                begun.popleft().result()
        for block in begun:
            block.result()
    return result


def _give_way() -> None:
    """Let the window and quick updates go first. Only on Linux has each thread its own niceness."""
    if sys.platform == "linux":
        os.nice(10)
