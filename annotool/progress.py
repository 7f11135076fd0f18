"""How long work reports, pauses and stops."""

from collections.abc import Callable
from typing import TypeAlias

Report: TypeAlias = Callable[[str, int, int], None]
"""Called between blocks of work with (stage, done, total); total is 0 when it is not known.

The stage is in the curator's words. The callback may take a while, which pauses the work, or
raise `Cancelled`, which ends it.
"""


def silent(stage: str, done: int, total: int) -> None:
    """The `Report` for callers who do not watch."""
