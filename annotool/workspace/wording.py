"""Counts and lists in messages."""

from collections.abc import Sequence

MOST_LISTED = 20


def counted(count: int, noun: str) -> str:
    """Return `1 photo` or `2,000 photos`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(items: Sequence[object], most: int | None) -> list[str]:
    """Return the first items, or all for None, and how many more there are."""
    shown = list(map(str, items[:most]))
    return [*shown, f"and {len(items) - len(shown):,} more"] if len(shown) < len(items) else shown


def listed(
    items: Sequence[object], noun: str, what: str, most: int | None = MOST_LISTED
) -> list[str]:
    """Return a heading such as `3 names matched no photo:` and the first items, if any."""
    if not items:
        return []
    lines = shortened(items, most)
    return [f"{counted(len(items), noun)} {what}:", *(f"  {line}" for line in lines)]


def named_or_counted(names: Sequence[str], noun: str) -> str:
    """Return “sea”, or `3 tags`."""
    return f"“{names[0]}”" if len(names) == 1 else counted(len(names), noun)
