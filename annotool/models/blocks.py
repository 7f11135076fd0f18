"""Long array work in short pieces, so that it can report, pause and stop."""

from collections.abc import Iterator

from annotool.progress import Report, silent

# Multiplications in one block: some tens of milliseconds on one core.
BLOCK_COST = 1 << 30


def blocks(count: int, cost: int, report: Report = silent, stage: str = "") -> Iterator[slice]:
    """Yield slices that cover `count` items, each of which takes about `cost` multiplications."""
    step = max(1, BLOCK_COST // max(cost, 1))
    for first in range(0, count, step):
        report(stage, first, count)
        yield slice(first, min(first + step, count))
