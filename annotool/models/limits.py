"""Every approximation that the models make for the sake of speed."""

import sys
from dataclasses import dataclass
from typing import Self

LARGE = 20_000
_ALL = sys.maxsize


@dataclass(frozen=True)
class Limits:
    """How much detail a fit keeps.

    view_width: a wider view is reduced to this many principal axes.
    embedding_width: the axes of all views together that the fitting model works with.
    update_width: how many of those a quick update works with.
    search_width: how many of those the neighbour search compares.
    exact_search: with more photos than this, the search looks only in nearby clusters.
    landmarks: with more labelled photos than this, the kernel is a Nyström approximation.
    rounds: the most rounds of OGL's alternation.
    probes: how many nearby clusters the search looks in.
    """

    view_width: int = 384
    embedding_width: int = 512
    update_width: int = 384
    search_width: int = 128
    exact_search: int = 8_000
    landmarks: int = 5_000
    rounds: int = 3
    probes: int = 10

    @classmethod
    def for_size(cls, photos: int) -> Self:
        """Return the default for a collection of this many photos."""
        if photos <= cls.exact_search:
            return cls()
        if photos <= LARGE:
            return cls(landmarks=2_500)
        return cls(landmarks=2_500, embedding_width=384, update_width=192, rounds=1, probes=5)


EXACT = Limits(_ALL, _ALL, _ALL, _ALL, _ALL, _ALL, rounds=10)
"""No approximation at all, to measure what the others cost."""
